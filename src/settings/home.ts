import { userInfo } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import type { Environment } from "../environment.ts";

export const SETTINGS_FILE = "muster.toml";

/** The folder that holds the store and the workspaces. It may not exist yet. */
export function homeOf(env: Environment): string {
  if (env.MUSTER_HOME) return resolve(expandTilde(env.MUSTER_HOME, env));
  return join(xdgFolder(env.XDG_STATE_HOME, ".local/state", env), "muster");
}

export function storeFileOf(home: string): string {
  return join(home, "store.db");
}

/** Where the command keeps its compiled code. */
export function codeCacheOf(home: string): string {
  return join(home, "cache", "code");
}

export function userSettingsFile(env: Environment): string {
  return join(xdgFolder(env.XDG_CONFIG_HOME, ".config", env), "muster", SETTINGS_FILE);
}

/** Where Claude Code keeps the user's settings, rules and skills. */
export function claudeFolderOf(env: Environment): string {
  return expandTilde(env.CLAUDE_CONFIG_DIR || "~/.claude", env);
}

/** The same for Codex. */
export function codexFolderOf(env: Environment): string {
  return expandTilde(env.CODEX_HOME || "~/.codex", env);
}

/** For a path that no shell has read, such as one in a settings file. */
export function expandTilde(path: string, env: Environment): string {
  return path.replace(/^~(?=\/|$)/, () => env.HOME || userInfo().homedir);
}

function xdgFolder(given: string | undefined, usual: string, env: Environment): string {
  // The XDG specification has programs ignore a relative path.
  return given && isAbsolute(given) ? given : expandTilde(`~/${usual}`, env);
}
