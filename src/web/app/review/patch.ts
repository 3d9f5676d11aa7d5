import type { FileLine } from "../../../store/records/receipt.ts";

export interface Line {
  kind: "added" | "removed" | "same";
  text: string;
  /** Its numbers in the file as it was, and as it is. */
  before?: number;
  after?: number;
  /** It is the last, and no newline follows it. */
  lacksNewline?: boolean;
}

export interface Patch {
  lines: Line[];
  /** What git says of the file besides its lines, such as that its mode has changed. */
  facts: string[];
}

const FACT = /^(old mode|new mode|Binary files|(new|deleted) file mode (?!100644))/;

/** The git patch of one file. */
export function readPatch(patch: string): Patch {
  const [lines, facts]: [Line[], string[]] = [[], []];
  let [before, after, inHunk] = [0, 0, false];
  for (const raw of patch.split("\n")) {
    const hunk = raw.match(/^@@ -(\d+)\S* \+(\d+)/);
    const text = raw.slice(1);
    if (hunk) [before, after, inHunk] = [Number(hunk[1]), Number(hunk[2]), true];
    else if (raw.startsWith("diff --git ")) inHunk = false;
    else if (!inHunk) facts.push(...(FACT.test(raw) ? [raw] : []));
    else if (raw.startsWith("+")) lines.push({ kind: "added", text, after: after++ });
    else if (raw.startsWith("-")) lines.push({ kind: "removed", text, before: before++ });
    else if (raw.startsWith(" "))
      lines.push({ kind: "same", text, before: before++, after: after++ });
    else if (raw.startsWith("\\")) (lines.at(-1) as Line).lacksNewline = true;
  }
  // Where only some lines end in a carriage return, that may be the change, and so it is shown.
  if (lines.every(({ text, lacksNewline }) => lacksNewline || text.endsWith("\r")))
    for (const line of lines) line.text = line.text.replace(/\r$/, "");
  return { lines, facts };
}

const KEPT_CHARACTERS = 200;

export function placeOf({ before, after, text }: Line): FileLine {
  const start = [...text.slice(0, 2 * KEPT_CHARACTERS)].slice(0, KEPT_CHARACTERS).join("");
  if (after === undefined) return { side: "before", number: before as number, text: start };
  return { side: "after", number: after, text: start };
}

/** The nearest line with that text, since the file may have changed since the place was noted. */
export function findLine(lines: readonly Line[], place: FileLine | undefined): Line | undefined {
  if (place === undefined) return undefined;
  const distance = (line: Line): number => Math.abs((line[place.side] ?? Infinity) - place.number);
  const text = place.text.trimEnd();
  const isAlike = (line: Line): boolean =>
    line.text.startsWith(text) && placeOf(line).text.trimEnd() === text;
  return lines
    .filter((line) => line[place.side] !== undefined && isAlike(line))
    .sort((one, other) => distance(one) - distance(other))[0];
}
