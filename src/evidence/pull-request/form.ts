// A worker's report, set into the repository's template.
import { paragraphs } from "../../text.ts";
import { closingNothing, inertMarkdown } from "./inert.ts";

/** Code, and comments, in which a line that looks like a heading is none. */
const NOT_PROSE =
  /^ *(`{3,}(?!`)|~{3,}(?!~))[^`\n]*\n[\s\S]*?(?:^ *\1|$(?![\s\S]))|<!--[\s\S]*?(?:-->|$(?![\s\S]))/gm;
/** With `#`, underlined, or a line in bold. */
const HEADING = /^ {0,3}#{1,6}[ \t].*$|^\w.*\n(?:={3,}|-{3,})[ \t]*$|^\*\*[^*\n]+\*\*:?[ \t]*$/gm;
const BOX = /^[ \t]*[-*+] \[[ xX]\] .*$/gm;
const QUICK_ACTION = /^\/[a-z_]+(?: .*)?$/gm;
const FOR_A_SUMMARY = /summary|descri|overview|^what|^changes|^proposed/;

interface Section {
  /** Empty for what stands above the first heading. */
  heading: string;
  text: string;
}

/** Whether the report answers the template, rather than only telling of the work. */
export function fills(report: string, template: string): boolean {
  return beforeForm(report, template) !== report;
}

/** The report up to its first heading or box from the template. */
export function beforeForm(report: string, template: string): string {
  const asked = new Set(landmarksOf(template).map(({ text }) => keyOf(text)));
  return report.slice(0, landmarksOf(report).find(({ text }) => asked.has(keyOf(text)))?.at);
}

/**
 * The template, with the worker's words under each heading that it answered. The rest stays as the
 * repository has it, so a box is ticked only where the worker ticked it.
 */
export function filledForm(report: string, template: string): string {
  const sections = sectionsOf(template, () => true);
  const asked = new Set(sections.map(({ heading }) => keyOf(heading)));
  const lead = beforeForm(report, template);
  const answers = new Map<string, string>();
  for (const { heading, text } of sectionsOf(report.slice(lead.length), (key) => asked.has(key))) {
    answers.set(keyOf(heading), paragraphs(answers.get(keyOf(heading)), text));
  }
  const summary = [...asked].find((key) => FOR_A_SUMMARY.test(key));
  const filled = sections.map(({ heading, text }) => {
    const key = keyOf(heading);
    const answer = answers.get(key);
    answers.delete(key);
    return paragraphs(
      heading,
      !answer && key === summary && inertMarkdown(lead),
      answer ? inPlaceOf(text, answer) : closingNothing(text),
    );
  });
  return paragraphs(summary === undefined && inertMarkdown(lead), ...filled);
}

/** GitLab's quick actions are the repository's to give, so they come from the template alone. */
function inPlaceOf(question: string, answer: string): string {
  const actions: string[] = question.match(QUICK_ACTION) ?? [];
  const own = answer
    .replace(NOT_PROSE, (part) => (/^<!--[\s\S]*-->$/.test(part) ? "" : part))
    .replace(QUICK_ACTION, (line) => (actions.includes(line) ? "" : line));
  return paragraphs(inertMarkdown(own), actions.join("\n"));
}

function sectionsOf(text: string, counts: (key: string) => boolean): Section[] {
  const headings = linesLike(HEADING, text).filter((each) => counts(keyOf(each.text)));
  const starts = [{ at: 0, text: "" }, ...headings];
  return starts.map(({ at, text: heading }, index) => ({
    heading,
    text: text.slice(at + heading.length, starts[index + 1]?.at).trim(),
  }));
}

function landmarksOf(text: string): Line[] {
  return [...linesLike(HEADING, text), ...linesLike(BOX, text)].sort((a, b) => a.at - b.at);
}

interface Line {
  at: number;
  text: string;
}

function linesLike(pattern: RegExp, text: string): Line[] {
  const prose = text.replace(NOT_PROSE, (part) => part.replace(/[^\n]/g, " "));
  return [...prose.matchAll(pattern)]
    .map(({ index: at, 0: line }) => ({ at, text: text.slice(at, at + line.length) }))
    .filter((line) => keyOf(line.text) !== "");
}

/** Its words alone, since a model may change a heading's level, letter case or emoji. */
function keyOf(line: string): string {
  const words = line.replace(/<!--.*|\[[xX]\]/g, "").match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.join(" ").toLowerCase();
}
