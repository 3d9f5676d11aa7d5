import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { AuthenticateRequest } from "@agentclientprotocol/sdk/unstable";
import type { Environment } from "../../../environment.ts";
import { MusterError } from "../../../errors.ts";
import { isRecord, jsonOf } from "../../../json.ts";
import { isPreset, PRESET_NAMES, type PresetName } from "../../../settings/agent-names.ts";
import { findProgram } from "../../../shell/find-program.ts";
import type { Argv } from "../../../shell/shell.ts";
import { codexKeyRequest } from "./codex-key.ts";

/** How to run one agent over ACP, and where it departs from the others. */
export interface Preset {
  argv: Argv;
  /** The command that installs it. */
  install?: string;
  /** The command with which a person logs in. */
  login?: string;
  /** The session mode in which it asks before it acts. */
  mode?: string;
  /** What is added to the environment that it would get. */
  variables?(env: Environment): Record<string, string>;
  /** Its own keys, which would otherwise be withheld. */
  passEnv?: readonly string[];
  /** What has it use a key of `env` if it finds no login. It must save nothing. */
  keyRequest?(env: Environment): AuthenticateRequest | undefined;
  /** Folders that hold its login, settings and conversations. A missing one is made. */
  folders?(env: Environment): string[];
  /** The same for paths that are left out if they are missing. */
  files?(env: Environment): string[];
  /** What its running total of cost covers. Unset if it reports no cost. */
  cost?: "process" | "conversation";
  /** It reports a failed model call as text, and an ordinary end of turn that has no usage. */
  failsWithoutUsage?: boolean;
  hasOwnSandbox?: boolean;
}

/** What it may write besides its workspace. */
export function ownPathsOf({ folders, files }: Preset, env: Environment): string[] {
  return [...(folders?.(env) ?? []), ...(files?.(env) ?? []).filter(existsSync)];
}

/** The settings that the user gives an agent in a variable. */
function settingsIn(env: Environment, name: string): Record<string, unknown> {
  const value = jsonOf(env[name]?.trim() || "{}");
  if (isRecord(value)) return { ...value };
  throw new MusterError("input", `${name} is not a JSON object. Mend it or unset it, and resume.`);
}

function inHome(env: Environment, path: string): string {
  return join(env.HOME || homedir(), path);
}

function codexHome(env: Environment): string {
  return env.CODEX_HOME || inHome(env, ".codex");
}

/** With no login it reads only GEMINI_API_KEY. Its `authenticate` would save a choice of login. */
function geminiKey(env: Environment): Record<string, string> {
  const key = env.GEMINI_API_KEY || env.GOOGLE_API_KEY;
  const settings = inHome(env, ".gemini/settings.json");
  const hasLogin =
    existsSync(inHome(env, ".gemini/.env")) ||
    (existsSync(settings) && readFileSync(settings, "utf8").includes('"selectedType"'));
  return key && !hasLogin ? { GEMINI_API_KEY: key } : {};
}

const CLAUDE_KEYS = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"];

export const PRESETS: Record<PresetName, Preset> = {
  claude: {
    argv: ["claude-agent-acp"],
    install: "npm install -g @agentclientprotocol/claude-agent-acp",
    login: "claude /login",
    mode: "default",
    // Suggestions are model calls that nobody would see.
    variables: () => ({ CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: "false" }),
    passEnv: [...CLAUDE_KEYS, "ANTHROPIC_CUSTOM_HEADERS"],
    folders: (env) => [env.CLAUDE_CONFIG_DIR || inHome(env, ".claude")],
    files: (env) => [
      inHome(env, ".claude.json"),
      // On macOS its login is in the keychain, which it rewrites when it renews that.
      ...(CLAUDE_KEYS.some((name) => env[name]) ? [] : [inHome(env, "Library/Keychains")]),
    ],
    cost: "process",
  },
  codex: {
    argv: ["codex-acp"],
    install: "npm install -g @agentclientprotocol/codex-acp",
    login: "codex login",
    variables: (env) => ({
      // In its default mode a model of its own grants permissions.
      INITIAL_AGENT_MODE: "read-only",
      // A login shell resets the PATH, which has `muster task` on it.
      CODEX_CONFIG: JSON.stringify({
        ...settingsIn(env, "CODEX_CONFIG"),
        allow_login_shell: false,
      }),
      NO_BROWSER: "1",
    }),
    passEnv: ["OPENAI_API_KEY", "CODEX_API_KEY"],
    keyRequest: (env) => codexKeyRequest(env, settingsIn(env, "CODEX_CONFIG"), codexHome(env)),
    folders: (env) => [codexHome(env)],
    failsWithoutUsage: true,
    hasOwnSandbox: true,
  },
  gemini: {
    argv: ["gemini", "--acp"],
    install: "npm install -g @google/gemini-cli",
    login: "gemini",
    variables: (env) => ({ GEMINI_CLI_TRUST_WORKSPACE: "true", ...geminiKey(env) }),
    passEnv: ["GEMINI_API_KEY", "GOOGLE_API_KEY", "GEMINI_CLI_CUSTOM_HEADERS"],
    folders: (env) => [inHome(env, ".gemini")],
  },
  opencode: {
    argv: ["opencode", "acp"],
    install: "npm install -g opencode-ai",
    login: "opencode auth login",
    // By default it asks about neither. Its last matching rule wins, so the user's follow these,
    // whose stars keep them apart from any of the user's with the same name.
    variables: (env) => ({
      OPENCODE_PERMISSION: JSON.stringify({
        "bash*": "ask",
        "edit*": "ask",
        ...settingsIn(env, "OPENCODE_PERMISSION"),
      }),
    }),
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

/** For a preset's name, or `acp:COMMAND`. */
export function presetOf(name: string): Preset {
  if (isPreset(name)) return PRESETS[name];
  const command = name.slice("acp:".length).trim();
  // Bash reads ~/.bashrc when its input is a socket, as a pipe from Node is.
  if (command !== "") return { argv: ["bash", "--norc", "-c", command] };
  throw new MusterError("input", 'acp: needs a command, as in --agent "acp:my-agent --acp".');
}

/** Found on the PATH, and not run. */
export function installedAgents(env: Environment): PresetName[] {
  return PRESET_NAMES.filter((name) => findProgram(PRESETS[name].argv[0], env).length > 0);
}

export function requireInstalled(name: string, env: Environment): void {
  if (!isPreset(name) || installedAgents(env).includes(name)) return;
  const { argv, install } = PRESETS[name];
  throw new MusterError(
    "input",
    `The agent ${name} needs ${argv[0]}, which is not on the PATH. Install it: ${install}`,
  );
}
