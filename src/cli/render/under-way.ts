import type { UnderWay } from "../../store/records/under-way.ts";
import { clock, duration } from "../../views/quantities.ts";
import { oneLine, revealed } from "../terminal/printable.ts";
import type { Page } from "../terminal/style.ts";
import { cut } from "../terminal/wrap.ts";

/** What has gone on for less time than this is shown without its time. */
export const TIMED_AFTER_MS = 3000;

export const TREES: Record<UnderWay["tree"], string> = {
  workspace: "",
  candidate: "",
  landing: " on the merge",
  "old-tests": " with the old tests",
  "new-tests": " with the new tests on the base",
  base: " on the base",
};

const COPIES: Record<UnderWay["tree"], string> = {
  workspace: "the workspace",
  candidate: "a clean copy",
  landing: "a copy of the merge",
  "old-tests": "a copy with the old tests",
  "new-tests": "a copy of the base with the new tests",
  base: "a copy of the base",
};

function headlineOf({ kind, tree, command, startedAt }: UnderWay, now: number): string {
  const time = duration(now - startedAt);
  if (kind === "copy") return `making ${COPIES[tree]}, ${time}`;
  const where = kind === "setup" ? ` of ${COPIES[tree]}` : TREES[tree];
  return `${kind}${where}, ${time}: ${oneLine(command)}`;
}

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
