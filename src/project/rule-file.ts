// What one file of house rules says, in the form that Claude Code reads.
import { splitFrontMatter } from "./front-matter.ts";

export interface RuleFile {
  text: string;
  /** From `paths` in its front matter. Empty if it is not scoped. */
  globs: string[];
  /** What follows each `@` that may be an import. Only the disk can tell which of them are. */
  mentions: string[];
}

export function parseRuleFile(source: string): RuleFile {
  const { head, body } = splitFrontMatter(source);
  const globs = globsIn(head);
  // Without `paths`, what looks like front matter may be rules between two horizontal lines.
  const text = globs.length > 0 ? body : source.trim();
  return { text, globs, mentions: mentionsIn(text) };
}

const BETWEEN_COMMAS = /(?:\{[^{}]*\}|[^,])+/g;

/** Not read as YAML, since people leave a glob such as `*.ts` unquoted, which YAML refuses. */
function globsIn(head: readonly string[]): string[] {
  const value = /^paths *:(.*(?:\n(?![\w-]+ *:).*)*)/im.exec(head.join("\n"))?.[1] ?? "";
  const items = value
    .replace(/(^|\s)#.*|^[ \t]*- /gm, "")
    .trim()
    .replace(/^\[(.*)\]$/s, "$1")
    .split("\n")
    .flatMap((line) => line.replace(/"([^"]*)"|'([^']*)'/g, "$1$2").match(BETWEEN_COMMAS) ?? []);
  return items.map((glob) => glob.trim()).filter(Boolean);
}

const CODE_SPAN = /(?<!`)(`{1,5})(?!`).*?(?<!`)\1(?!`)/g;
const COMMENT = /<!--[\s\S]*?(-->|$)/g;
/** The `@` of an e-mail address follows a word. A space in a path is written `\ `. */
const MENTION = /(?<=^|[\s(*])@((?:\\ |[^\s#])+)/g;
const CLOSING_SIGNS = /(?<![.,:;!?)*])[.,:;!?)*]+$/;

export function mentionsIn(text: string): string[] {
  const prose = withoutCodeBlocks(text).replace(CODE_SPAN, " ").replace(COMMENT, " ");
  const paths = [...prose.matchAll(MENTION)].map(([, path = ""]) =>
    path.replace(CLOSING_SIGNS, "").replaceAll("\\ ", " "),
  );
  return [...new Set(paths)].filter(Boolean);
}

export function withoutCodeBlocks(text: string): string {
  const prose: string[] = [];
  let open: string | undefined;
  for (const line of text.split("\n")) {
    const fence = /^[\s>]*(`{3,}(?=[^`]*$)|~{3,})/.exec(line)?.[1];
    if (open !== undefined) open = fence?.startsWith(open) ? undefined : open;
    else if (fence !== undefined) open = fence;
    else prose.push(line);
  }
  return prose.join("\n");
}
