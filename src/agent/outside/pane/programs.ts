import { createHash } from "node:crypto";
import { MusterError } from "../../../errors.ts";
import { HOOK_AGENTS, HOOK_EVENTS, type HookAgent } from "../../../panes/hook-events.ts";
import type { Argv } from "../../../shell/shell.ts";

interface Start {
  prompt: string;
  /** The program's own id for the conversation to go on with. */
  conversation: string | undefined;
  /** The shell command that every hook runs. */
  hook: string;
  /** A folder outside the workspace that it must be able to read. */
  folder: string;
}

/**
 * Each command line gives hooks to this one process, and leaves the user's settings as they are.
 */
export const COMMAND_LINES: Record<HookAgent, (start: Start) => Argv> = {
  claude({ prompt, conversation, hook, folder }) {
    const handlers = [{ hooks: [{ type: "command", command: hook }] }];
    const settings = {
      hooks: Object.fromEntries(HOOK_EVENTS.claude.map((event) => [event, handlers])),
      permissions: { allow: ["Bash(muster task:*)"], additionalDirectories: [folder] },
    };
    const resume = conversation === undefined ? [] : [`--resume=${conversation}`];
    return ["claude", "--settings", JSON.stringify(settings), ...resume, "--", prompt];
  },
  codex({ prompt, conversation, hook }) {
    // A login shell resets the PATH, which has `muster task` on it.
    const settings = [...codexHooks(hook), "allow_login_shell=false"];
    const options = settings.flatMap((setting) => ["-c", setting]);
    return conversation === undefined
      ? ["codex", ...options, "--", prompt]
      : ["codex", "resume", ...options, "--", conversation, prompt];
  },
};

/** The program that `pane:NAME` names. */
export function programOf(name: string): HookAgent {
  const program = HOOK_AGENTS.find((known) => name === `pane:${known}`);
  if (program !== undefined) return program;
  const known = HOOK_AGENTS.map((one) => `pane:${one}`).join(" or ");
  throw new MusterError("input", `There is no agent ${name}. Use ${known}.`);
}

/** The most that Codex allows a hook at the end of a session. */
const CODEX_HOOK_SECONDS = 3;

/**
 * Codex runs only hooks whose hash is trusted: that of their JSON, with sorted keys. Giving these
 * hashes trusts Muster's own hooks and no others.
 */
function codexHooks(command: string): string[] {
  const timeout = CODEX_HOOK_SECONDS;
  const handler = `{type="command",command=${JSON.stringify(command)},timeout=${timeout}}`;
  const trusted = HOOK_EVENTS.codex.map((event) => {
    const name = event.replace(/\B[A-Z]/g, "_$&").toLowerCase();
    const hooks = [{ async: false, command, timeout, type: "command" }];
    const hash = createHash("sha256").update(JSON.stringify({ event_name: name, hooks }));
    return `"/<session-flags>/config.toml:${name}:0:0"={trusted_hash="sha256:${hash.digest("hex")}"}`;
  });
  return [
    ...HOOK_EVENTS.codex.map((event) => `hooks.${event}=[{hooks=[${handler}]}]`),
    `hooks.state={${trusted.join(",")}}`,
  ];
}
