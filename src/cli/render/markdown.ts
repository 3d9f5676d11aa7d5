import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { linesOf, printable } from "../terminal/printable.ts";
import type { Page, Tone } from "../terminal/style.ts";
import { widthOf, wrap } from "../terminal/wrap.ts";
import { paragraphs } from "./fields.ts";

/** The lexer is slower than linear on some text, so longer text is shown as it was typed. */
const MOST_CHARACTERS = 20_000;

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
  if (page.isTerminal && text.length <= MOST_CHARACTERS) {
    try {
      const tokens = Lexer.lex(printable(text));
      return indented(renderBlocks(tokens, narrowed(page, indent.length)), indent);
    } catch {
      // Quotes or lists that nest thousands deep overflow the stack.
    }
  }
  return linesOf(text).flatMap((line) => line && wrap(indent, line, page));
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

function renderList({ items, ordered, start, loose }: Tokens.List, page: Page): string[] {
  const marks = items.map((_, index) => (ordered ? `${Number(start) + index}.` : "•"));
  const width = (marks.at(-1)?.length ?? 0) + 1;
  const inner = narrowed(page, width);
  const rendered = items.map(({ tokens }, index) => {
    const blocks = withCheckbox(tokens).map((token) => renderBlock(token, inner));
    const [first = "", ...rest] = loose ? paragraphs(...blocks) : blocks.flat();
    return [`${marks[index]} `.padStart(width) + first, ...indented(rest, " ".repeat(width))];
  });
  return loose ? paragraphs(...rendered) : rendered.flat();
}

/** In a tight list the lexer puts an item's checkbox before its text, and not in it. */
function withCheckbox(tokens: Token[]): MarkedToken[] {
  const [box, text, ...rest] = tokens as MarkedToken[];
  if (box?.type !== "checkbox" || text?.type !== "text") return tokens as MarkedToken[];
  return [{ ...text, tokens: [box, ...(text.tokens ?? [])] }, ...rest];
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

/** The lexer drops the cells that have no heading, as when a cell holds `a || b`. */
function hasSurplusCells({ raw, header }: Tokens.Table): boolean {
  const cellsOf = (line: string): string[] => line.replace(/^\||\|$/g, "").split(/(?<!\\)\|/);
  return raw.split("\n").some((line) => cellsOf(line.trim()).length > header.length);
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

/** Marks stay unless they surely are marks: `2*3*4`, `__init__.py` and `\.` lose nothing. */
function spansOf(tokens: Token[], tone: Tone): Span[] {
  return (tokens as MarkedToken[]).flatMap((token, index): Span[] => {
    switch (token.type) {
      case "strong":
        return isBold(tokens[index - 1]?.raw ?? "", token.raw, tokens[index + 1]?.raw ?? "")
          ? spansOf(token.tokens, "bold")
          : [{ text: token.raw, tone }];
      case "codespan":
        return [{ text: token.raw, tone: "cyan" }];
      case "link":
        return token.raw.startsWith("[") && !/\w$/.test(tokens[index - 1]?.raw ?? "")
          ? linkSpans(token, tone)
          : [{ text: token.raw, tone }];
      case "br":
        return [{ text: "\n", tone }];
      default:
        return [{ text: token.raw, tone }];
    }
  });
}

/** Not a power, as in `2**3**4`, nor a part of a glob. */
function isBold(before: string, raw: string, after: string): boolean {
  return /^\*\*[^/.]/.test(raw) && !/[\w/)]$/.test(before) && !/^[\w/]/.test(after);
}

/** The address is always shown, so that a link cannot pass for another. */
function linkSpans({ tokens, text, href }: Tokens.Link, tone: Tone): Span[] {
  const address: Span[] = text === href ? [] : [{ text: ` (${printable(href)})`, tone: "dim" }];
  return [...spansOf(tokens, tone), ...address];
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
