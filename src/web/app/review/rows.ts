// From a file's lines to the rows that are drawn: unchanged stretches are folded, and each removed
// line is paired with the added one that took its place.

import type { Line } from "./patch.ts";

const CONTEXT = 3;
/** To fold fewer would save no room. */
const LEAST_FOLDED = 3;

export type Row =
  /** `lines` is empty where the patch itself leaves them out. */
  | { kind: "fold"; count: number; lines: Line[] }
  /** One line, or side by side the old and the new. */
  | { kind: "lines"; lines: [Line] | [Line | undefined, Line | undefined] };

/** `wanted` are unchanged lines that must be shown too. */
export function rowsOf(lines: readonly Line[], wanted: ReadonlySet<Line>, isSplit: boolean): Row[] {
  const isShown = lines.map(() => false);
  for (const [at, line] of lines.entries())
    if (line.kind !== "same" || wanted.has(line))
      isShown.fill(true, Math.max(0, at - CONTEXT), at + CONTEXT + 1);
  const rows: Row[] = [];
  let lastAfter = 0;
  for (const [stretch, at] of stretchesOf(lines, (index) => isShown[index])) {
    const first = stretch[0] as Line;
    const skipped = first.kind === "same" ? (first.after as number) - lastAfter - 1 : 0;
    if (skipped > 0) rows.push({ kind: "fold", count: skipped, lines: [] });
    if (!isShown[at] && stretch.length >= LEAST_FOLDED)
      rows.push({ kind: "fold", count: stretch.length, lines: stretch });
    else if (!isSplit) for (const line of stretch) rows.push({ kind: "lines", lines: [line] });
    else for (const pair of pairsOf(stretch)) rows.push({ kind: "lines", lines: pair });
    lastAfter = stretch.findLast(({ after }) => after !== undefined)?.after ?? lastAfter;
  }
  return rows;
}

/** For each changed line that has one, the line which it replaced or which replaced it. */
export function counterpartsOf(lines: readonly Line[]): Map<Line, Line> {
  const counterparts = new Map<Line, Line>();
  for (const [stretch] of stretchesOf(lines, () => true))
    for (const [old, fresh] of pairsOf(stretch))
      if (old && fresh && old !== fresh) counterparts.set(old, fresh).set(fresh, old);
  return counterparts;
}

/** Lines in a row that are all changed or all unchanged, and alike by `sortOf`, with their start. */
function stretchesOf(
  lines: readonly Line[],
  sortOf: (index: number) => unknown,
): [stretch: Line[], at: number][] {
  const stretches: [Line[], number][] = [];
  for (const [at, line] of lines.entries()) {
    const last = lines[at - 1];
    const follows =
      line.kind === "same"
        ? last?.kind === "same" && last.after === (line.after as number) - 1
        : last !== undefined && last.kind !== "same";
    if (follows && sortOf(at) === sortOf(at - 1)) stretches.at(-1)?.[0].push(line);
    else stretches.push([[line], at]);
  }
  return stretches;
}

function pairsOf(stretch: readonly Line[]): [Line | undefined, Line | undefined][] {
  const old = stretch.filter(({ kind }) => kind !== "added");
  const fresh = stretch.filter(({ kind }) => kind !== "removed");
  return Array.from({ length: Math.max(old.length, fresh.length) }, (_, at) => [
    old[at],
    fresh[at],
  ]);
}

/** Where `text` differs from `other`, between what they both start and end with. Null if in most. */
export function differenceOf(text: string, other: string): [start: number, end: number] | null {
  const wordsOf = (line: string): string[] => line.match(/[\p{L}\p{N}_]+|./gsu) ?? [];
  const [mine, theirs] = [wordsOf(text), wordsOf(other)];
  const most = Math.min(mine.length, theirs.length);
  let [lead, trail] = [0, 0];
  while (lead < most && mine[lead] === theirs[lead]) lead++;
  while (lead + trail < most && mine.at(-1 - trail) === theirs.at(-1 - trail)) trail++;
  const start = mine.slice(0, lead).join("").length;
  const end = text.length - mine.slice(mine.length - trail).join("").length;
  const shared = (text.slice(0, start) + text.slice(end)).trim().length;
  return shared * 4 < Math.max(text.trim().length, other.trim().length) ? null : [start, end];
}
