// Every command loads this file, so it counts characters, and leaves wide scripts to the terminal.
import { stripVTControlCharacters as unstyled } from "node:util";
import type { Page } from "./style.ts";

/** A line's own indent, and the mark of a list item or a result. */
const HANGING = /^ *(?:(?:[-*✓✗!]|\d+\.) +)?/;

/** With less room than this beside its lead, a line goes on at the margin. */
const LEAST_ROOM = 20;

/**
 * `lead` and then `text`, broken at spaces to fit a terminal, with each row under the first. A word
 * is never broken, so a path or a link can be copied. In a pipe or a file it stays one line.
 */
export function wrap(lead: string, text: string, { isTerminal, columns }: Page): string[] {
  if (!isTerminal || lead.length + text.length <= columns) return [lead + text];
  const start = unstyled(lead).length;
  const hanging = start + (HANGING.exec(unstyled(text))?.[0].length ?? 0);
  const indent = columns - hanging < LEAST_ROOM ? 0 : hanging;
  const rows: string[] = [];
  let row = lead;
  let used = start;
  for (const [, gap = "", word = ""] of text.trimEnd().matchAll(/( *)([^ ]+)/gy)) {
    const width = unstyled(word).length;
    if (used > indent && gap !== "" && used + gap.length + width > columns) {
      rows.push(row);
      row = " ".repeat(indent) + word;
      used = indent + width;
    } else {
      row += gap + word;
      used += gap.length + width;
    }
  }
  return [...rows, row];
}
