import {
  CST,
  type Document,
  isMap,
  isScalar,
  Lexer,
  LineCounter,
  parseDocument,
  visit,
  type YAMLError,
  type YAMLMap,
} from "yaml";
import { firstLine } from "../text.ts";

/** The package searches the document for each one's anchor. */
const MAX_ALIASES = 20_000;
const MAX_DEPTH = 100;
const MAX_EXPANDED = 16 * 1024 ** 2;
export const MAX_VALUES = 250_000;
/** The package keeps several hundred bytes for each, and more for each that is wrong. */
const MAX_SIGNS = 600_000;

export const QUOTE_ADVICE = 'Put text in quotes if it holds ": " or starts with a sign.';

/**
 * YAML or JSON, with each scalar as it was typed, so that `007` and `true` stay text. Throws an
 * error that says where the fault is, and leaves naming the file to the caller.
 */
export function parseTypedYaml(text: string): unknown {
  requireFewSigns(text);
  const lineCounter = new LineCounter();
  const faultAt = (offset: number | undefined, fault: string): Error =>
    new Error(`Line ${lineCounter.linePos(offset ?? 0).line}: ${fault}`);
  const document = documentOf(text, lineCounter);
  const [error] = document.errors;
  if (error) {
    const line = text.split("\n")[lineCounter.linePos(error.pos[0]).line - 1] ?? "";
    throw faultAt(error.pos[0], wordError(error, line));
  }
  visit(document, {
    Value(_, node) {
      // YAML would drop the `!` of `! grep x`, and so turn a check into its opposite.
      if (node.tag) throw faultAt(node.range?.[0], "Put text that starts with ! in quotes.");
      if (isScalar(node) && String(node.value).includes("\0")) {
        throw faultAt(node.range?.[0], "Remove the NUL character.");
      }
      const repeated = isMap(node) && repeatedKey(node);
      if (repeated) throw faultAt(repeated.offset, `"${firstLine(repeated.key)}" is given twice.`);
    },
  });
  const value: unknown = document.toJS({ maxAliasCount: MAX_VALUES });
  requireSmall(value);
  return value;
}

/** So that `maxTurns`, `max_turns` and `Max-Turns` are one key. */
export function plainKey(key: string): string {
  return key.toLowerCase().replace(/[\s_-]/g, "");
}

export function isBlank(value: unknown): boolean {
  return typeof value === "string" ? value.trim() === "" : value === null || value === undefined;
}

function wordError({ code, message }: YAMLError, line: string): string {
  if (code === "MULTIPLE_DOCS") return "Remove this second `---`.";
  if (code === "TAB_AS_INDENT") return "Indent with spaces, not tabs.";
  if (line.includes("\u00a0")) return "Replace its no-break spaces with plain ones.";
  return `${firstLine(message)}, at ${JSON.stringify(firstLine(line, 60))}. ${QUOTE_ADVICE}`;
}

function repeatedKey(map: YAMLMap): { key: string; offset: number | undefined } | undefined {
  const seen = new Set<string>();
  for (const { key: node } of map.items) {
    if (!isScalar(node) || typeof node.value !== "string") continue;
    if (seen.has(plainKey(node.value))) return { key: node.value, offset: node.range?.[0] };
    seen.add(plainKey(node.value));
  }
  return undefined;
}

/** Counts words, signs, line ends and escapes, which takes no memory. */
function requireFewSigns(text: string): void {
  let [signs, aliases, depth] = [0, 0, 0];
  for (const token of new Lexer().lex(text)) {
    const type = CST.tokenType(token);
    if (type !== "space" && type !== "scalar") signs += 1;
    if (type === "double-quoted-scalar") signs += token.split("\\").length - 1;
    if (type === "alias") aliases += 1;
    if (type === "flow-seq-start" || type === "flow-map-start") depth += 1;
    if (type === "flow-seq-end" || type === "flow-map-end") depth -= 1;
    if (depth > MAX_DEPTH) throw new Error(`Its brackets nest over ${MAX_DEPTH} deep. Close them.`);
    if (signs > MAX_SIGNS) throw tooMany(MAX_SIGNS, "values, signs and line ends");
    if (aliases > MAX_ALIASES) throw tooMany(MAX_ALIASES, "aliases");
  }
}

export function tooMany(most: number, what: string): Error {
  return new Error(`It has too many ${what}: over ${most}. Split it.`);
}

function documentOf(text: string, lineCounter: LineCounter): Document.Parsed {
  const { stackTraceLimit } = Error;
  // The package makes an `Error` for every fault, and their stacks alone can fill the heap.
  Error.stackTraceLimit = 0;
  try {
    return parseDocument(text, {
      schema: "failsafe",
      customTags: ["null"],
      merge: true,
      // The package's own search for repeated keys is quadratic.
      uniqueKeys: false,
      prettyErrors: false,
      logLevel: "error",
      lineCounter,
    });
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** Aliases share memory here, but each is a copy once stored, so the size is counted in full. */
function requireSmall(value: unknown): void {
  const open = [value];
  for (let size = 0, values = 0; open.length > 0; ) {
    const next = open.pop();
    const inside = typeof next === "object" && next !== null ? Object.values(next) : [];
    size += typeof next === "string" ? next.length : 8 * inside.length;
    if (size > MAX_EXPANDED) throw new Error("Its aliases make it larger than 16 MiB.");
    values += inside.length;
    if (values > MAX_VALUES) throw tooMany(MAX_VALUES, "values, with its aliases written out");
    for (const each of inside) open.push(each);
  }
}
