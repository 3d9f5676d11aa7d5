import { homedir } from "node:os";
import { join } from "node:path";
import type { Environment } from "../../environment.ts";
import type { PresetName } from "../../settings/agent-names.ts";
import type { Argv } from "../../shell/shell.ts";

/** How to run one agent over ACP, and where it departs from the others. */
export interface Preset {
  argv: Argv;
  /** The command that installs it. */
  install?: string;
  /** The command with which a person logs in. */
  login?: string;
  /** The session mode in which it asks before it acts. */
  mode?: string;
  /** Added to its environment. */
  variables?: Record<string, string>;
  /** Its own keys, which would otherwise be withheld. */
  passEnv?: readonly string[];
  /** Folders that hold its login, settings and conversations. A missing one is made. */
  folders?(env: Environment): string[];
  /** The same for files. A missing one is left out. */
  files?(env: Environment): string[];
  /** What its running total of cost covers. Unset if it reports no cost. */
  cost?: "process" | "conversation";
  /** It reports a failed model call as text, and an ordinary end of turn that has no usage. */
  failsWithoutUsage?: boolean;
}

function inHome(env: Environment, path: string): string {
  return join(env.HOME || homedir(), path);
}

export const PRESETS: Record<PresetName, Preset> = {
  claude: {
    argv: ["claude-agent-acp"],
    install: "npm install -g @agentclientprotocol/claude-agent-acp",
    login: "claude /login",
    mode: "default",
    // Suggestions are model calls that nobody would see.
    variables: { CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: "false" },
    passEnv: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"],
    folders: (env) => [env.CLAUDE_CONFIG_DIR || inHome(env, ".claude")],
    files: (env) => [inHome(env, ".claude.json")],
    cost: "process",
  },
  codex: {
    argv: ["codex-acp"],
    install: "npm install -g @agentclientprotocol/codex-acp",
    login: "codex login",
    variables: {
      // In its default mode a model of its own grants permissions.
      INITIAL_AGENT_MODE: "read-only",
      // A login shell resets the PATH, which has `muster task` on it.
      CODEX_CONFIG: JSON.stringify({ allow_login_shell: false }),
      NO_BROWSER: "1",
    },
    passEnv: ["OPENAI_API_KEY", "CODEX_API_KEY"],
    folders: (env) => [env.CODEX_HOME || inHome(env, ".codex")],
    failsWithoutUsage: true,
  },
  gemini: {
    argv: ["gemini", "--acp"],
    install: "npm install -g @google/gemini-cli",
    login: "gemini",
    variables: { GEMINI_CLI_TRUST_WORKSPACE: "true" },
    passEnv: ["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    folders: (env) => [inHome(env, ".gemini")],
  },
  opencode: {
    argv: ["opencode", "acp"],
    install: "npm install -g opencode-ai",
    login: "opencode auth login",
    // By default it asks about neither.
    variables: { OPENCODE_PERMISSION: JSON.stringify({ bash: "ask", edit: "ask" }) },
    passEnv: ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY", "OPENCODE_API_KEY"],
    folders: (env) =>
      [
        env.XDG_DATA_HOME || inHome(env, ".local/share"),
        env.XDG_STATE_HOME || inHome(env, ".local/state"),
        env.XDG_CACHE_HOME || inHome(env, ".cache"),
        env.XDG_CONFIG_HOME || inHome(env, ".config"),
      ].map((folder) => join(folder, "opencode")),
    cost: "conversation",
  },
};
