import { readFile } from "node:fs/promises";
import { z } from "zod";
import { decode, encode, encodingOf, MAX_WHOLE_BYTES } from "./file-text.ts";
import { existingFile, replaceFile } from "./regular-file.ts";
import { workspaceTool } from "./tool.ts";

const LINES_NAMED = 10;

interface Match {
  start: number;
  end: number;
}

export const edit = workspaceTool({
  name: "edit",
  description:
    "Replace text in a file. `old` must match exactly, whitespace included, and only once " +
    "unless `all` is set. Line ends are kept.",
  input: z.object({
    path: z.string(),
    old: z.string().min(1, "must not be empty; to create a file, use write"),
    new: z.string(),
    all: z.boolean().optional(),
  }),
  readsOnly: false,
  describe: ({ path }) => `edit ${path}`,

  async run({ path, old, new: replacement, all }, { shell }) {
    const real = await shell.locate(path, "write");
    const stats = await existingFile(real);
    if (stats.size > MAX_WHOLE_BYTES) {
      throw new Error(
        `${path} is over edit's limit of ${MAX_WHOLE_BYTES / 1e6} MB. Change it with bash.`,
      );
    }
    const bytes = await readFile(real);
    const encoding = encodingOf(bytes);
    if (encoding === "unknown") requireKnownBytes(path, old, replacement);
    const text = decode(bytes, encoding);

    const matches = matchesOf(text, old, all ? old.length : 1);
    if (matches.length === 0) throw new Error(noMatch(path, text, replacement));
    if (matches.length > 1 && !all) {
      throw new Error(
        `\`old\` has ${matches.length} matches in ${path} (${linesOf(text, matches)}), so nothing ` +
          "was changed. Include more of the text around the one you mean, or set `all`.",
      );
    }
    const edited = replaced(text, matches, replacement, old.includes("\r"));
    await replaceFile(real, encode(edited, encoding), stats);
    const count = matches.length === 1 ? "1 match" : `${matches.length} matches`;
    return { text: `Replaced ${count} in ${path} (${linesOf(text, matches)}).` };
  },
});

/** In an unknown encoding, the bytes of a character are known only for ASCII, or by a match. */
function requireKnownBytes(path: string, old: string, replacement: string): void {
  const matched = new Set(old);
  const added = replacement.match(/\P{ASCII}/gu) ?? [];
  if (!/[\u0100-\uffff]/.test(old) && added.every((each) => matched.has(each))) return;
  throw new Error(
    `${path} is not UTF-8, and does not name its encoding, so nothing was changed. Keep \`old\` ` +
      "and `new` to the ASCII around each �, or find the encoding and use bash with iconv.",
  );
}

/**
 * Where `old` is, with its LF matching a CRLF too unless it has a CR of its own.
 * The search goes on `stride` characters after the start of each match.
 */
function matchesOf(text: string, old: string, stride: number): Match[] {
  const searched = old.includes("\r") ? text : text.replaceAll("\r\n", "\n");
  const [startInText, endInText] = [offsetsIn(text, searched), offsetsIn(text, searched)];
  const matches: Match[] = [];
  let step = stride;
  for (let at = searched.indexOf(old); at >= 0; at = searched.indexOf(old, at + step)) {
    matches.push({ start: startInText(at), end: endInText(at + old.length) });
    // One overlap shows that `old` is ambiguous. Finding them all could take quadratic time.
    if (matches.length > 1) step = old.length;
  }
  return matches;
}

/** Turns rising offsets in `searched`, which may lack the CR of each CRLF, into those in `text`. */
function offsetsIn(text: string, searched: string): (offset: number) => number {
  let crlf = searched.length === text.length ? -1 : text.indexOf("\r\n");
  let dropped = 0;
  return (offset) => {
    for (; crlf >= 0 && crlf < offset + dropped; dropped++) crlf = text.indexOf("\r\n", crlf + 2);
    return offset + dropped;
  };
}

/** Unless `verbatim`, new lines end as the line does on which their match starts. */
function replaced(text: string, matches: Match[], replacement: string, verbatim: boolean): string {
  const withCrlf = verbatim ? replacement : replacement.replace(/\r?\n/g, "\r\n");
  const lastLineEnd = text.lastIndexOf("\n");
  let lineEnd = -1;
  let copied = 0;
  let result = "";
  for (const { start, end } of matches) {
    if (lineEnd < start) lineEnd = start > lastLineEnd ? lastLineEnd : text.indexOf("\n", start);
    result += text.slice(copied, start) + (text[lineEnd - 1] === "\r" ? withCrlf : replacement);
    copied = end;
  }
  return result + text.slice(copied);
}

function linesOf(text: string, matches: Match[]): string {
  let line = 1;
  let lineEnd = text.indexOf("\n");
  const lines = matches.slice(0, LINES_NAMED).map(({ start }) => {
    for (; lineEnd >= 0 && lineEnd < start; line++) lineEnd = text.indexOf("\n", lineEnd + 1);
    return line;
  });
  const more = matches.length > LINES_NAMED ? ", …" : "";
  return `${lines.length === 1 ? "line" : "lines"} ${lines.join(", ")}${more}`;
}

function noMatch(path: string, text: string, replacement: string): string {
  // A small model repeats an edit that worked.
  const made = replacement.trim() === "" ? [] : matchesOf(text, replacement, replacement.length);
  const hint =
    made.length === 1
      ? ` \`new\` is already there (${linesOf(text, made)}), so this edit may have been made.`
      : "";
  const advice = text.includes("\0")
    ? "The file is binary, or UTF-16 with no byte-order mark: change it with bash."
    : "Read the file again and copy the text exactly, whitespace included.";
  return `No match: \`old\` was not found in ${path}, so nothing was changed.${hint} ${advice}`;
}
