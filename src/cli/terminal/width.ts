// Text is measured and cut here before it is styled, so none of it holds an escape code.
import { eastAsianWidth } from "get-east-asian-width";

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
