// The fields of front matter, as people and Claude Code write them.

import { isRecord } from "../json.ts";
import { isBlank, parseTypedYaml, plainKey } from "../settings/typed-yaml.ts";

/** Under plain keys, without those that were left empty. */
export type Fields = Record<string, unknown>;

/** `keys` are those that such a file is known to have. Throws an error that names the line. */
export function parseFields(head: string[], keys: readonly string[]): Fields {
  const fields = parseTypedYaml(withDescriptionQuoted(head, keys).join("\n")) ?? {};
  if (!isRecord(fields)) throw new Error("Its front matter must be lines of `key: value`.");
  const filled = Object.entries(fields).filter(([, value]) => !isBlank(value));
  return Object.fromEntries(filled.map(([key, value]) => [plainKey(key), value]));
}

/** Each of `keys` by itself, as YAML or else as it was typed, so that a slip costs no other field. */
export function parseLooseFields(head: string[], keys: readonly string[]): Fields {
  const entries = withDescriptionQuoted(head, keys)
    .join("\n")
    .split(/\n(?=[\w-]+ *:)/);
  const typed = new Map(entries.map((entry) => [keyOf(entry), entry.replace(/^[^:]*:/, "")]));
  const values = keys.map(plainKey).map((key) => [key, looseValueOf(typed.get(key))]);
  return Object.fromEntries(values.filter(([, value]) => !isBlank(value)));
}

function looseValueOf(typed: string | undefined): unknown {
  if (typed === undefined) return undefined;
  try {
    return Object(parseTypedYaml(`value: ${typed}`)).value;
  } catch {
    return typed.trim();
  }
}

function keyOf(line: string): string {
  return plainKey(/^([\w-]+) *:/.exec(line)?.[1] ?? "");
}

/**
 * Claude Code writes descriptions that are not YAML: unquoted, with colons, and with examples whose
 * lines start with `user:`. So an unquoted one is plain text up to the next known key.
 */
function withDescriptionQuoted(lines: string[], keys: readonly string[]): string[] {
  const start = lines.findIndex((line) => keyOf(line) === "description");
  if (start < 0) return lines;
  const known = new Set(keys.map(plainKey));
  const next = lines.findIndex((line, index) => index > start && known.has(keyOf(line)));
  const own = lines.slice(start, next < 0 ? undefined : next);
  const hasExamples = own.some((line) => line.includes("<example>"));
  const other = own.findIndex((line, index) => index > 0 && /^(#|[\w-]+ *:)/.test(line));
  const taken = hasExamples || other < 0 ? own : own.slice(0, other);
  const text = taken
    .join("\n")
    .replace(/^[^:]*:/, "")
    .trim();
  if (/^([|>][\d+-]*\s*\n|"[\s\S]*"$|'[\s\S]*'$)/.test(text)) return lines;
  const quoted = JSON.stringify(text.replace(/\n +/g, " ").replaceAll("\\n", "\n"));
  // Blank lines keep the numbers of those below.
  const replaced = taken.map((_, index) => (index === 0 ? `description: ${quoted}` : ""));
  return [...lines.slice(0, start), ...replaced, ...lines.slice(start + taken.length)];
}
