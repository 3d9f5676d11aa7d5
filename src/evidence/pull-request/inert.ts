// Text from a model, an ask or an issue, made so that a forge shows it and does nothing else.
import { clip, fenced } from "../../text.ts";

/**
 * It shows as nothing, and splits what a forge would act on. Unlike an escape, it works wherever it
 * stands, so it does not matter that each forge parses Markdown in its own way.
 */
const JOINER = "\u2060";

/** Between a closing word and its issue: `#1`, `group/repo#1`, `GH-1` or an address. */
const CLOSING =
  /(?<=\b(?:clos|fix|resolv|implement|reopen)(?:e|es|ed|s|ing)?)(?=[\s:*_]{1,9}(?:issues? {1,9})?\S{0,200}?(?:[#!-]\d|\/\d))/gi;

const MENTION = /(?<=(?<![a-z\d])@)(?=\w)/gi;

/** Muster looks for its marks in the plain text, so code is no shelter here either. */
const MARK = /(?<=<)(?=!-- muster)/g;

/** Each matches the place at which to split. */
const MARKUP = [
  /(?<=<)(?=[a-z/!?])/gi, // HTML, and so a mark of Muster's
  /(?<=&)(?=#?\w{1,32};)/g, // an entity, which can spell any of the others
  /(?<=[![\\])(?=\[)/g, // an image, Gitea's [[image]] and its block of maths
  /(?<=\$)(?=\$)|(?<=>>)(?=>)|(?<=``)(?=`)|(?<=~~)(?=~)/g, // a block that would take in what follows
  /(?<=^[ \t]{0,9})(?=\/[a-z])/gim, // GitLab's quick actions, such as /merge
  /(?<=^[\s>]{0,40})(?=(?:=+|-+)[ \t]*$)/gm, // a heading by its underline, and a rule
  /(?<=(?:^|[\s>])#{1,6})(?=[ \t])/gm, // a heading
];

/** Code is no shelter from this: GitLab looks there too, and a squash makes a commit of the body. */
export function closingNothing(text: string): string {
  return text.replace(CLOSING, JOINER);
}

/** For where no Markdown is read, such as a title or a commit's message. */
export function inertText(text: string): string {
  return closingNothing(text).replace(MENTION, JOINER);
}

/** The start of `text`, as code within a line. */
export function code(text: string): string {
  const line = clip(text, 400).replace(/\p{Cc}+/gu, " ");
  return `\`${closingNothing(line).replace(MARK, JOINER).replaceAll("`", "'")}\``;
}

export function inertBlock(text: string): string {
  return fenced(closingNothing(withoutControls(text)).replace(MARK, JOINER));
}

/** Keeps lists, emphasis, tables, links and code. A heading becomes bold, since headings are Muster's. */
export function inertMarkdown(text: string): string {
  return partsOf(withoutControls(text))
    .map(({ isCode, lines }) => (isCode ? inertBlock : inertProse)(lines.join("\n")))
    .filter((part) => part !== "")
    .join("\n\n");
}

function inertProse(text: string): string {
  const flat = text.replace(/^#{1,6}[ \t]+(\S.*)$/gm, "\n**$1**\n").replace(/^-{3,}$/gm, "");
  return MARKUP.reduce((each, place) => each.replace(place, JOINER), inertText(flat.trim()));
}

function withoutControls(text: string): string {
  return text.replace(/\r\n?/g, "\n").replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, "");
}

interface Part {
  isCode: boolean;
  lines: string[];
}

/** A code block is taken out of its fence and its indentation. One that is left open ends with the text. */
function partsOf(text: string): Part[] {
  const parts: Part[] = [{ isCode: false, lines: [] }];
  let open: { indent: string; fence: string } | undefined;
  for (const line of text.split("\n")) {
    const [, indent = "", fence, info] = /^( *)(`{3,}(?!`)|~{3,}(?!~))([^`]*)$/.exec(line) ?? [];
    if (open === undefined && fence !== undefined) {
      open = { indent, fence };
      parts.push({ isCode: true, lines: [] });
    } else if (open !== undefined && fence?.startsWith(open.fence) && info?.trim() === "") {
      open = undefined;
      parts.push({ isCode: false, lines: [] });
    } else {
      const margin = open !== undefined && line.startsWith(open.indent) ? open.indent.length : 0;
      parts.at(-1)?.lines.push(line.slice(margin));
    }
  }
  return parts;
}
