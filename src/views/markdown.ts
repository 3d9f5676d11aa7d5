// How the terminal and the board read a model's Markdown. Models also write commands, paths and sums
// with no code marks around them, so a mark is taken for one only where it surely is.

import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";

/** The lexer is slower than linear on some text, so longer text is shown as it was typed. */
const MOST_CHARACTERS = 20_000;

/** What `draw` makes of the text's blocks. Undefined if the text is to be shown as it was typed. */
export function drawMarkdown<T>(text: string, draw: (blocks: Token[]) => T): T | undefined {
  if (text.length > MOST_CHARACTERS) return undefined;
  try {
    return draw(Lexer.lex(text));
  } catch {
    // Quotes or lists that nest thousands deep overflow the stack.
    return undefined;
  }
}

export type Inline =
  | { kind: "text" | "code"; text: string }
  | { kind: "bold"; parts: Inline[] }
  | { kind: "link"; href: string; text: string; parts: Inline[] };

/** `2*3*4`, `__init__.py`, `a[0](x)` and `\.` lose nothing, and code keeps its backticks. */
export function inlinesOf(tokens: Token[]): Inline[] {
  return (tokens as MarkedToken[]).map((token, index): Inline => {
    const { type, raw } = token;
    const [before = "", after = ""] = [tokens[index - 1]?.raw, tokens[index + 1]?.raw];
    if (type === "strong" && isBold(before, raw, after))
      return { kind: "bold", parts: inlinesOf(token.tokens) };
    if (type === "link" && raw.startsWith("[") && !/\w$/.test(before))
      return { kind: "link", href: token.href, text: token.text, parts: inlinesOf(token.tokens) };
    if (type === "link" && raw === token.href)
      return { kind: "link", href: raw, text: raw, parts: [{ kind: "text", text: raw }] };
    return { kind: type === "codespan" ? "code" : "text", text: raw };
  });
}

/** Not a power, as in `2**3**4`, nor a part of a glob. */
function isBold(before: string, raw: string, after: string): boolean {
  return /^\*\*[^/.]/.test(raw) && !/[\w/)]$/.test(before) && !/^[\w/]/.test(after);
}

/** As it was typed: a number may be the answer, and `-` and `+` may be the two sides of a diff. */
export function markOf({ raw }: Tokens.ListItem): string {
  return /\S+/.exec(raw)?.[0] ?? "-";
}

/** In a tight list the lexer puts an item's checkbox before its text, and not in it. */
export function blocksOf({ tokens }: Tokens.ListItem): MarkedToken[] {
  const [box, text, ...rest] = tokens as MarkedToken[];
  if (box?.type !== "checkbox" || text?.type !== "text") return tokens as MarkedToken[];
  return [{ ...text, tokens: [box, ...(text.tokens ?? [])] }, ...rest];
}

/** The lexer drops the cells that have no heading, as when a cell holds `a || b`. */
export function hasSurplusCells({ raw, header }: Tokens.Table): boolean {
  const cellsOf = (line: string): string[] => line.replace(/^\||\|$/g, "").split(/(?<!\\)\|/);
  return raw.split("\n").some((line) => cellsOf(line.trim()).length > header.length);
}
