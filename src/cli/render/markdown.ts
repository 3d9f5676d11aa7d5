import type { MarkedToken, Token, Tokens } from "marked";
import { linesOf, printable } from "../../printable.ts";
import {
  blocksOf,
  drawMarkdown,
  hasSurplusCells,
  type Inline,
  inlinesOf,
  markOf,
} from "../../views/markdown.ts";
import type { Page, Tone } from "../terminal/style.ts";
import { widthOf, wrap } from "../terminal/wrap.ts";
import { paragraphs } from "./fields.ts";

/** However deep a list or a quote is, its text gets this many columns. */
const LEAST_COLUMNS = 20;

const CELL_GAP = "  ";

/** A piece of a line, in one tone. It is measured first, and painted last. */
interface Span {
  text: string;
  tone: Tone;
}

/**
 * A model's Markdown as lines for a terminal, each after `indent`. Prose is wrapped, and code never
 * is. A file or a pipe gets the Markdown itself. Neither gets a control character of the text.
 */
export function renderMarkdown(text: string, page: Page, indent = ""): string[] {
  const draw = (blocks: Token[]): string[] =>
    indented(renderBlocks(blocks, narrowed(page, indent.length)), indent);
  const drawn = page.isTerminal ? drawMarkdown(printable(text), draw) : undefined;
  return drawn ?? linesOf(text).flatMap((line) => line && wrap(indent, line, page));
}

function narrowed({ style, isTerminal, columns }: Page, by: number): Page {
  return { style, isTerminal, columns: Math.max(LEAST_COLUMNS, columns - by) };
}

function indented(lines: string[], indent: string): string[] {
  return lines.map((line) => line && indent + line);
}

// Blocks

function renderBlocks(tokens: Token[], page: Page): string[] {
  return paragraphs(...tokens.map((token) => renderBlock(token as MarkedToken, page)));
}

function renderBlock(token: MarkedToken, page: Page): string[] {
  const { style, columns } = page;
  switch (token.type) {
    case "space":
    case "checkbox":
      return [];
    case "heading": {
      const mark: Span = { text: `${"#".repeat(token.depth)} `, tone: "dim" };
      return renderProse([mark, ...spansOf(token.tokens, "bold")], page);
    }
    case "paragraph":
    case "text":
      return renderProse(spansOf(token.tokens ?? [token], "plain"), page);
    case "code":
      return indented(token.text.split("\n").map(style.cyan), "    ");
    case "blockquote":
      return renderBlocks(token.tokens, narrowed(page, 2)).map(
        (line) => style.dim("│") + (line && ` ${line}`),
      );
    case "list":
      return renderList(token, page);
    case "table":
      return renderTable(token, page);
    case "hr":
      return [style.dim("─".repeat(Math.min(columns, 40)))];
    default:
      return linesOf(token.raw);
  }
}

function renderList({ items, loose }: Tokens.List, page: Page): string[] {
  const marks = items.map(markOf);
  const width = Math.max(...marks.map(({ length }) => length)) + 1;
  const inner = narrowed(page, width);
  const rendered = items.map((item, index) => {
    const blocks = blocksOf(item).map((token) => renderBlock(token, inner));
    const [first = "", ...rest] = loose ? paragraphs(...blocks) : blocks.flat();
    return [`${marks[index]} `.padStart(width) + first, ...indented(rest, " ".repeat(width))];
  });
  return loose ? paragraphs(...rendered) : rendered.flat();
}

// Tables

function renderTable(table: Tokens.Table, page: Page): string[] {
  if (hasSurplusCells(table)) return linesOf(table.raw);
  const header = table.header.map(({ tokens }) => spansOf(tokens, "bold"));
  const rows = table.rows.map((row) => row.map(({ tokens }) => spansOf(tokens, "plain")));
  const widths = columnWidths([header, ...rows], page.columns);
  if (widths === undefined)
    return paragraphs(...rows.map((row) => renderRecord(header, row, page)));
  const renderRow = (cells: Span[][]): string[] => {
    const filled = cells.map((cell, column) => fill(cell, widths[column] ?? 0));
    return Array.from({ length: Math.max(...filled.map((cell) => cell.length)) }, (_, line) =>
      filled
        .map((cell, column) => {
          const spans = cell[line] ?? [];
          const padding = " ".repeat(Math.max(0, (widths[column] ?? 0) - widthOfSpans(spans)));
          const text = paint(spans, page);
          return table.align[column] === "right" ? padding + text : text + padding;
        })
        .join(CELL_GAP)
        .trimEnd(),
    );
  };
  const rule = page.style.dim(widths.map((width) => "─".repeat(width)).join(CELL_GAP));
  return [...renderRow(header), rule, ...rows.flatMap(renderRow)];
}

/** The widest columns give way first. Undefined if the table cannot fit without breaking a word. */
function columnWidths(rows: Span[][][], columns: number): number[] | undefined {
  const widestAt = (limit: number): number[] =>
    (rows[0] ?? []).map((_, column) =>
      Math.max(...rows.flatMap((row) => fill(row[column] ?? [], limit).map(widthOfSpans))),
    );
  const [least, most] = [widestAt(1), widestAt(columns)];
  for (let limit = columns; limit >= LEAST_COLUMNS / 2; limit--) {
    const widths = most.map((width, column) =>
      Math.max(least[column] ?? 0, Math.min(width, limit)),
    );
    const total = widths.reduce((sum, width) => sum + width + CELL_GAP.length, -CELL_GAP.length);
    if (total <= columns) return widths;
  }
  return undefined;
}

/** A row of a table that is too wide, with each cell after its heading. */
function renderRecord(header: Span[][], row: Span[][], page: Page): string[] {
  return row.flatMap((cell, column) =>
    renderProse([...(header[column] ?? []), { text: ": ", tone: "plain" }, ...cell], page),
  );
}

// Text within a block

function spansOf(tokens: Token[], tone: Tone): Span[] {
  return inlinesOf(tokens).flatMap((inline) => spansOfInline(inline, tone));
}

/** A link's address is always shown, so that it cannot pass for another. */
function spansOfInline(inline: Inline, tone: Tone): Span[] {
  switch (inline.kind) {
    case "text":
      return [{ text: inline.text, tone }];
    case "code":
      return [{ text: inline.text, tone: "cyan" }];
    case "bold":
      return inline.parts.flatMap((part) => spansOfInline(part, "bold"));
    case "link": {
      const { parts, text, href } = inline;
      const address: Span[] = text === href ? [] : [{ text: ` (${printable(href)})`, tone: "dim" }];
      return [...parts.flatMap((part) => spansOfInline(part, tone)), ...address];
    }
  }
}

function renderProse(spans: Span[], page: Page): string[] {
  return fill(spans, page.columns).map((line) => paint(line, page));
}

/** Wide scripts have no spaces, and may break after any character. */
const PIECE =
  /\n|[ \t]+|[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}][、。，！？：」）]*|[^ \t\n\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]+/gu;
const BREAKS_AFTER = /^[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]/u;

/** What stays on one line, and the white space before it. */
interface Word {
  gap: string;
  spans: Span[];
}

function wordsOf(spans: Span[], columns: number): Word[] {
  const words: Word[] = [{ gap: "", spans: [] }];
  for (const { text, tone } of spans) {
    const isWhole = tone === "cyan" && !/[\t\n]/.test(text) && widthOf(text) <= columns;
    for (const piece of isWhole ? [text] : (text.match(PIECE) ?? [])) {
      if (piece.trim() === "") words.push({ gap: piece.replaceAll("\t", " "), spans: [] });
      else words.at(-1)?.spans.push({ text: piece, tone });
      if (BREAKS_AFTER.test(piece)) words.push({ gap: "", spans: [] });
    }
  }
  return words;
}

/** Breaks `spans` into lines. A word is never broken, so a path or a link can be copied. */
function fill(spans: Span[], columns: number): Span[][] {
  const lines: Span[][] = [[]];
  let used = 0;
  for (const { gap, spans: word } of wordsOf(spans, columns)) {
    const width = widthOfSpans(word);
    if (gap === "\n" || (used > 0 && width > 0 && used + gap.length + width > columns)) {
      lines.push(word);
      used = width;
    } else if (width > 0) {
      lines.at(-1)?.push({ text: gap, tone: "plain" }, ...word);
      used += gap.length + width;
    }
  }
  return lines;
}

function widthOfSpans(spans: Span[]): number {
  return spans.reduce((sum, { text }) => sum + widthOf(text), 0);
}

function paint(spans: Span[], { style }: Page): string {
  return spans.map(({ text, tone }) => style[tone](text)).join("");
}
