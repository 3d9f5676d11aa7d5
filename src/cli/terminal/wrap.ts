// Fits text to a terminal's columns. `wrap` counts characters, and leaves wide scripts to the
// terminal. `widthOf`, `cut` and `fit` measure them, for rows that must line up.

import { stripVTControlCharacters as unstyled } from "node:util";
import { eastAsianWidth } from "get-east-asian-width";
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

// Text is measured and cut here before it is styled, so none of it holds an escape code.

const ASCII = /^[ -~]*$/;
const EMOJI = /\p{Emoji_Presentation}|\ufe0f/u;
const INVISIBLE = /^[\p{Mark}\p{Default_Ignorable_Code_Point}]+$/u;

let segmenter: Intl.Segmenter | undefined;

function* graphemesOf(text: string): Iterable<string> {
  segmenter ??= new Intl.Segmenter();
  for (const { segment } of segmenter.segment(text)) yield segment;
}

function columnsOf(grapheme: string): number {
  if (INVISIBLE.test(grapheme)) return 0;
  return EMOJI.test(grapheme) ? 2 : eastAsianWidth(grapheme.codePointAt(0) ?? 0);
}

export function widthOf(text: string): number {
  if (ASCII.test(text)) return text.length;
  return [...graphemesOf(text)].reduce((sum, grapheme) => sum + columnsOf(grapheme), 0);
}

/** At most `columns` wide, ending in an ellipsis if anything was left out. */
export function cut(text: string, columns: number): string {
  if (columns < 1) return "";
  // Segmenting takes time in the square of the length, so only what could fit is looked at.
  const start = text.slice(0, columns * 16);
  if (start === text && widthOf(text) <= columns) return text;
  let kept = "";
  let room = columns - 1;
  for (const grapheme of graphemesOf(start)) {
    room -= columnsOf(grapheme);
    if (room < 0) break;
    kept += grapheme;
  }
  return `${kept}…`;
}

/** Exactly `columns` wide. */
export function fit(text: string, columns: number): string {
  const kept = cut(text, columns);
  return kept + " ".repeat(Math.max(0, columns - widthOf(kept)));
}
