import { isBlank, isRecord, parseTypedYaml, plainKey } from "./typed-yaml.ts";

export interface FrontMatter {
  /** Under plain keys, without those that were left empty. */
  fields: Record<string, unknown>;
  body: string;
}

/** Ours, and the others that Claude Code reads. */
export const KEYS = [
  ...["name", "description", "tools", "disallowedTools", "model", "effort", "maxTurns"],
  ...["permissionMode", "skills", "mcpServers", "hooks", "memory", "background", "isolation"],
  ...["color", "initialPrompt"],
];

export function splitFrontMatter(text: string): FrontMatter {
  const lines = text.trimStart().split("\n");
  const isFence = (line: string): boolean => line.trimEnd() === "---";
  const end = lines.findIndex((line, index) => index > 0 && isFence(line));
  if (!isFence(lines[0] ?? "") || end < 0) {
    throw new Error("It must start with front matter: its fields between two lines of `---`.");
  }
  const fields = Object.entries(parseFields(lines.slice(0, end)))
    .filter(([, value]) => !isBlank(value))
    .map(([key, value]) => [plainKey(key), value]);
  const body = lines.slice(end + 1).join("\n");
  return { fields: Object.fromEntries(fields), body: body.trim() };
}

function parseFields(lines: string[]): Record<string, unknown> {
  const fields = parseTypedYaml(withDescriptionQuoted(lines).join("\n")) ?? {};
  if (!isRecord(fields)) throw new Error("Its front matter must be lines of `key: value`.");
  return fields;
}

/**
 * Claude Code writes descriptions that are not YAML: unquoted, with colons, and with examples whose
 * lines start with `user:`. So an unquoted one is plain text up to the next known key.
 */
function withDescriptionQuoted(lines: string[]): string[] {
  const keyOf = (line: string): string => plainKey(/^([\w-]+) *:/.exec(line)?.[1] ?? "");
  const start = lines.findIndex((line) => keyOf(line) === "description");
  if (start < 0) return lines;
  const known = new Set(KEYS.map(plainKey));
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
