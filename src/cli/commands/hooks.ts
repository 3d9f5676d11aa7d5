import { MusterError } from "../../errors.ts";
import { HOOK_AGENTS } from "../../panes/hook-events.ts";
import { changeHooks, type HookChange } from "../../panes/install.ts";
import { oneLine } from "../../printable.ts";
import { EXIT } from "../exit.ts";
import { type Invocation, show } from "../invocation.ts";

export default async function hooks(
  invocation: Invocation,
  _: object,
  word: string,
  name: string,
): Promise<number> {
  const action = (["install", "remove"] as const).find((known) => known === word.toLowerCase());
  const agent = HOOK_AGENTS.find((known) => known === name.toLowerCase());
  if (action === undefined || agent === undefined) {
    const text =
      "This takes install or remove, and then claude or codex: `muster hooks install claude`.";
    throw new MusterError("input", text);
  }
  const change = await changeHooks(action, agent, invocation.env);
  show(invocation, change, action === "install" ? renderInstalled : renderRemoved);
  return EXIT.ok;
}

function renderInstalled({ agent, file, changed }: HookChange): string[] {
  if (!changed) return [`Muster's hooks are already in ${oneLine(file)}.`];
  return [
    `Added Muster's hooks to ${oneLine(file)}. They need \`muster\` on the agent's PATH.`,
    agent === "codex"
      ? "Start Codex again, and trust them under /hooks."
      : "Start Claude Code again.",
  ];
}

function renderRemoved({ file, changed }: HookChange): string[] {
  return [
    `${changed ? "Removed Muster's hooks from" : "Muster has no hooks in"} ${oneLine(file)}.`,
  ];
}
