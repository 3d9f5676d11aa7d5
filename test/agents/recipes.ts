// How each program is pointed at a model on loopback, with a dummy key and nothing that calls home.
import { join } from "node:path";
import { stringify as toml } from "smol-toml";

interface Call {
  name: string;
  args: object;
}

export interface SetUp {
  env: (url: string, home: string) => Record<string, string>;
  /** Files under the home folder. */
  files: (url: string) => Record<string, string>;
}

interface Recipe extends SetUp {
  /** With its vendor's own provider, and neither a key nor a login. */
  withoutLogin: SetUp;
  /** The call of its own shell tool that runs a command. */
  shell: (command: string) => Call;
  /** The call of its own file tool that makes a file of one line. */
  write: (path: string, line: string) => Call;
}

const claude: Recipe = {
  env: (url, home) => ({
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: "dummy",
    CLAUDE_CONFIG_DIR: join(home, ".claude"),
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
    CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: "false",
    DISABLE_AUTOUPDATER: "1",
    DISABLE_ERROR_REPORTING: "1",
    DISABLE_TELEMETRY: "1",
  }),
  files: () => ({
    ".claude/.claude.json": JSON.stringify({
      hasCompletedOnboarding: true,
      theme: "dark",
      customApiKeyResponses: { approved: ["dummy"], rejected: [] },
    }),
  }),
  withoutLogin: {
    env: (url, home) => ({ ...claude.env(url, home), ANTHROPIC_API_KEY: undefined }),
    files: () => ({}),
  },
  shell: (command) => ({ name: "Bash", args: { command } }),
  write: (file_path, line) => ({ name: "Write", args: { file_path, content: `${line}\n` } }),
};

const CODEX_SETTINGS = {
  // Under a name that it does not know, Codex adds a warning to every reply.
  model: "gpt-5.5",
  check_for_update_on_startup: false,
  web_search: "disabled",
  analytics: { enabled: false },
  feedback: { enabled: false },
  features: { plugins: false, apps: false },
};

const codex: Recipe = {
  env: () => ({ OPENAI_API_KEY: "dummy", NO_BROWSER: "1" }),
  files: (url) => ({
    ".codex/config.toml": `${toml({
      ...CODEX_SETTINGS,
      model_provider: "mock",
      model_providers: {
        mock: {
          name: "mock",
          base_url: `${url}/v1`,
          env_key: "OPENAI_API_KEY",
          wire_api: "responses",
        },
      },
    })}\n`,
  }),
  withoutLogin: {
    env: () => ({}),
    files: (url) => ({
      ".codex/config.toml": `${toml({ ...CODEX_SETTINGS, openai_base_url: `${url}/v1` })}\n`,
    }),
  },
  shell: (cmd) => ({ name: "exec_command", args: { cmd, yield_time_ms: 30_000 } }),
  // Codex takes this command for its patch tool, and starts no shell.
  write: (path, line) =>
    codex.shell(
      `apply_patch <<'END'\n*** Begin Patch\n*** Add File: ${path}\n+${line}\n*** End Patch\nEND`,
    ),
};

const GEMINI_SETTINGS = {
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  model: { name: "gemini-2.5-pro" },
};

const gemini: Recipe = {
  env: (url) => ({ GEMINI_API_KEY: "dummy", GOOGLE_GEMINI_BASE_URL: url }),
  files: () => ({
    ".gemini/settings.json": JSON.stringify({
      ...GEMINI_SETTINGS,
      security: { auth: { selectedType: "gemini-api-key" } },
    }),
  }),
  withoutLogin: {
    env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url }),
    files: () => ({ ".gemini/settings.json": JSON.stringify(GEMINI_SETTINGS) }),
  },
  shell: (command) => ({ name: "run_shell_command", args: { command } }),
  write: (file_path, line) => ({ name: "write_file", args: { file_path, content: `${line}\n` } }),
};

const opencode: Recipe = {
  env: () => ({
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    // It tries to install a package as it starts.
    npm_config_offline: "true",
  }),
  files: (url) => ({
    ".config/opencode/opencode.json": JSON.stringify({
      model: "mock/m",
      small_model: "mock/m",
      enabled_providers: ["mock"],
      share: "disabled",
      provider: {
        mock: {
          npm: "@ai-sdk/openai-compatible",
          options: { baseURL: `${url}/v1`, apiKey: "dummy" },
          models: { m: { tool_call: true, limit: { context: 200_000, output: 8000 } } },
        },
      },
    }),
  }),
  withoutLogin: {
    env: (url, home) => opencode.env(url, home),
    files: (url) => ({
      ".config/opencode/opencode.json": JSON.stringify({
        enabled_providers: ["anthropic"],
        share: "disabled",
        provider: { anthropic: { options: { baseURL: `${url}/v1` } } },
      }),
    }),
  },
  shell: (command) => ({ name: "bash", args: { command } }),
  write: (filePath, line) => ({ name: "write", args: { filePath, content: `${line}\n` } }),
};

export const RECIPES = { claude, codex, gemini, opencode };
export type AgentName = keyof typeof RECIPES;
