import { linesOf } from "../../printable.ts";
import { EXIT } from "../exit.ts";
import { type Invocation, show } from "../invocation.ts";
import { INTERRUPTED, withMuster } from "../open.ts";
import { renderPatch, renderStat } from "../render/patch.ts";
import type { Page } from "../terminal/style.ts";

export default async function diff(
  invocation: Invocation,
  options: { stat?: boolean },
  target?: string,
): Promise<number> {
  const { json, stdout, stderr } = invocation;
  const input = { target, stat: options.stat, columns: columnsOf(stdout) };
  const result = await withMuster(invocation, (muster) => muster.diff(input));
  if (result === INTERRUPTED) return EXIT.interrupted;
  const { bytes, ...shown } = result;
  if (shown.notice && !json) stderr.lines(linesOf(shown.notice));
  if (shown.stat !== undefined) {
    const { size, stat, notice } = shown;
    show(invocation, { size, stat, notice }, (_, page) => renderStat(stat.text, page));
  } else if (json || stdout.isTerminal) {
    show(invocation, shown, ({ patch }, page) =>
      patch ? renderPatch(patch, page) : ["No changes."],
    );
  } else {
    stdout.write(bytes);
  }
  return EXIT.ok;
}

/** Off a terminal, git draws in 80. */
function columnsOf({ isTerminal, columns }: Page): number {
  return isTerminal ? Math.max(20, columns) : 80;
}
