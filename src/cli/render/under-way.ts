import { oneLine, revealed } from "../../printable.ts";
import type { UnderWay } from "../../store/records/under-way.ts";
import { clock } from "../../views/quantities.ts";
import { headlineOf } from "../../views/under-way.ts";
import type { Page } from "../terminal/style.ts";
import { cut } from "../terminal/wrap.ts";

/** What has gone on for less time than this is shown without its time. */
export const TIMED_AFTER_MS = 3000;

/** What it is and for how long, and then its last lines, in at most `rows` rows. */
export function renderUnderWay(
  underWay: UnderWay,
  { style, columns }: Page,
  { rows, now, task }: { rows: number; now: number; task?: string },
): string[] {
  if (rows < 1) return [];
  const lines = underWay.lines.slice(Math.max(0, underWay.lines.length - (rows - 1)));
  return [
    cut(`▸ ${task ? `${oneLine(task)}: ` : ""}${headlineOf(underWay, now)}`, columns),
    ...lines.map((line) => style.dim(cut(`  ${revealed(line)}`, columns))),
  ];
}

/** For a log, where nothing is redrawn. */
export function wordUnderWay(underWay: UnderWay, now: number): string {
  const last = underWay.lines.at(-1);
  return headlineOf(underWay, now) + (last === undefined ? "" : ` · ${oneLine(last)}`);
}

/** A line of the trail that says what has not ended. */
export function reminderLine(text: string, { columns }: Page, now: number, task?: string): string {
  return cut(`${clock(now)}  ${task ? `${oneLine(task)}  ` : ""}still going: ${text}`, columns);
}
