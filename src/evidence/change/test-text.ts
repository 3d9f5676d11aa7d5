// Finds tests in source text, by each language's usual forms. A runner says which tests there are;
// this only says where one is written, and what it holds. What it cannot find is never a finding.

import type { TestResult } from "../../store/records/receipt.ts";
import { titlesOf } from "../tests.ts";

/** A test as it is written. */
export interface Declaration {
  title: string;
  /** From just after its title to its end. */
  body: string;
  /** Where its title ends in the file's text. */
  offset: number;
}

const FORMS: readonly [files: RegExp, declaration: RegExp][] = [
  [
    /\.[cm]?[jt]sx?$/,
    /(?<![\w$.])(?:t\.|Deno\.)?[xf]?(?:it|test|specify)(?:\.\w+){0,3}\(\s*(?<quote>["'`])(?<title>(?:\\.|[^\\\n]){1,300}?)\k<quote>/g,
  ],
  [/\.py$/, /\bdef (?<title>test\w*)/g],
  [/_test\.go$/, /^func (?:\([^)\n]*\) )?(?<title>(?:Test(?!Main\b)|Fuzz)\w*)/gm],
  [
    /\.rs$/,
    /#\[(?:\w+::)?(?:test|rstest)\b[^\n\]]*\](?:\s*#\[[^\n]*\]){0,8}\s*(?:pub )?(?:async )?fn (?<title>\w+)/g,
  ],
  [/\.(java|kt)$/, /@(?:Parameterized)?Test\b[^{]{0,500}?(?:void|fun) (?<title>\w+)/g],
];

export function declarationsIn(path: string, text: string): Declaration[] {
  const form = FORMS.find(([files]) => files.test(path))?.[1];
  const matches = form === undefined ? [] : [...text.matchAll(form)];
  return matches.map((match, at) => {
    const end = match.index + match[0].length;
    const indent = /^[ \t]*/.exec(
      text.slice(text.lastIndexOf("\n", match.index) + 1, match.index),
    )?.[0];
    // A test with others inside it is cut at the first, which keeps the whole search linear.
    const rest = text.slice(end, matches[at + 1]?.index);
    const next = new RegExp(`\\n[ \\t]{0,${indent?.length ?? 0}}[^\\s)\\]{]`).exec(rest);
    return {
      title: (match.groups?.title ?? "").replace(/\\(.)/g, "$1"),
      body: rest.slice(0, next?.index),
      offset: end,
    };
  });
}

/** The titles that a test may be declared under, from its own to those of the tests around it. */
export function possibleTitles(test: TestResult): string[] {
  const titles = titlesOf(test).reverse();
  return titles.flatMap((title) => [
    title,
    /(\w+)(?:[[(/].*)?$/.exec(title.replace(/[[(/].*/s, ""))?.[1] ?? title,
  ]);
}

const ASSERTION =
  /assert|expect|should|must|require\.|ensure|verif|check|equal|match|snapshot|\braise|throw|reject|panic|fail|unwrap|\bt\.(?!Parallel|Log|Helper)\w+\(|\(t[,)]|\?;|\bdone\b|\b_?(?:run|test)\w*\(/gi;
const ALWAYS_TRUE =
  /\b(?:assert(?:\.ok|True|!)?[ (]+(?:true|1)\b(?! *[^\s;,)#])|expect\((true|1)\)\.toBe(?:Truthy)?\(\1?\))/gi;

/** It counts anything that may be one, so that a test with none surely asserts nothing. */
export function assertionsIn(code: string): number {
  return assertionLines(code).length;
}

export function assertionLines(code: string): string[] {
  return withoutComments(code)
    .replace(ALWAYS_TRUE, "")
    .split("\n")
    .filter((line) => line.search(ASSERTION) >= 0);
}

const STRING = /"(?:\\.|[^"\\\n]){0,500}"|'(?:\\.|[^'\\\n]){0,500}'|`(?:\\.|[^`\\\n]){0,500}`/
  .source;
const COMMENT_OR_STRING = new RegExp(
  `(${STRING})|//.*|#(?: .*|$)|/\\*[\\s\\S]*?(?:\\*/|$(?![\\s\\S]))`,
  "gm",
);
const LITERAL = new RegExp(`${STRING}|(?<![\\w.])\\d[\\d_]*(?:\\.\\d+)?`, "g");

export function withoutComments(code: string): string {
  return code.replace(COMMENT_OR_STRING, "$1");
}

/** Its strings, without their quotes, and its numbers. */
export function literalsIn(code: string): string[] {
  return (code.match(LITERAL) ?? []).map((literal) =>
    /^\d/.test(literal) ? literal : literal.slice(1, -1),
  );
}

/** The same for two texts that differ only as a formatter would make them. */
export function essenceOf(code: string): string {
  return withoutComments(code)
    .replace(/[\s;,()]/g, "")
    .replace(/['`]/g, '"');
}
