// What GitLab reads into the text that it is given.
import { firstLine } from "../../text.ts";

const QUICK_ACTION = /^\/[\p{L}\d_-]+(?!\S).*/gmu;
const DRAFT_PREFIXES = /^(\s*(draft:|\[draft\]|\(draft\)))+\s*/i;
/** For a title, and for the text of a status. */
export const LONGEST_LINE = 255;

/**
 * GitLab carries out a line such as `/merge` or `/close` in a description or a comment, with the
 * token's rights, but only where the slash comes first. Markdown does not show a space before it.
 * Code blocks get one too, since GitLab's versions differ on where a block ends. The lines of
 * the repository's own template are left to run.
 */
export function withoutQuickActions(text: string, template = ""): string {
  const own = new Set(template.match(QUICK_ACTION));
  const lines = text.replace(/\r\n?/g, "\n").split("\n");
  return lines
    .map((line) => (line.match(QUICK_ACTION) && !own.has(line) ? ` ${line}` : line))
    .join("\n");
}

/** Only its title makes a merge request a draft. */
export function titled(title: string, isDraft: boolean): string {
  const plain = title.replace(DRAFT_PREFIXES, "") || "Untitled";
  return firstLine(isDraft ? `Draft: ${plain}` : plain, LONGEST_LINE);
}
