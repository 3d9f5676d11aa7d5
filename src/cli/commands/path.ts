import { linesOf, revealed } from "../../printable.ts";
import type { Workspace } from "../../views/api.ts";
import { EXIT } from "../exit.ts";
import { type Invocation, show } from "../invocation.ts";
import { INTERRUPTED, withMuster } from "../open.ts";
import { wrap } from "../terminal/wrap.ts";

/** All that it says goes to stderr, so that `cd "$(muster path)"` works. */
export async function workspaceOf(
  invocation: Invocation,
  task: string | undefined,
): Promise<Workspace | typeof INTERRUPTED> {
  const { stderr } = invocation;
  const onRebuild = (): void => stderr.lines(["Rebuilding the workspace, and setting it up..."]);
  const found = await withMuster(invocation, (muster) => muster.path({ task }, { onRebuild }));
  if (found !== INTERRUPTED)
    stderr.lines(found.notices.flatMap(linesOf).flatMap((line) => wrap("", line, stderr)));
  return found;
}

export default async function path(
  invocation: Invocation,
  _: object,
  task?: string,
): Promise<number> {
  const workspace = await workspaceOf(invocation, task);
  if (workspace === INTERRUPTED) return EXIT.interrupted;
  show(invocation, workspace, ({ path }, { isTerminal }) => [isTerminal ? revealed(path) : path]);
  return EXIT.ok;
}
