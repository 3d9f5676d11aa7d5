// Part of the verifier of added code: a branch that is taken for just the input that a test gives.

import type { FindingKind } from "../../store/records/receipt.ts";
import { firstLine } from "../../text.ts";
import type { ChangedFile } from "../change/changed-files.ts";
import { fileLine, isTestSide, roleOf } from "../change/changed-files.ts";
import { declarationsIn, literalsIn, possibleTitles } from "../change/test-text.ts";
import { failuresIn, testsOf } from "../checks.ts";
import { failedIn } from "../tests.ts";
import type { Comparison, Observations } from "../verifier.ts";

const MOST_VALUES = 200;
const MOST_TEST_FILES = 200;
const MAX_TEST_BYTES = 1024 * 1024;

export interface AddedLine {
  file: ChangedFile;
  number: number;
  text: string;
  /** It and the two lines after it, without comments. */
  onward: string;
}

export function findingAt(
  { file, number, text }: AddedLine,
  kind: FindingKind,
  says: string,
): Observations["findings"][number] {
  const line = fileLine("after", number, text);
  return { kind, path: file.path, line, text: `Line ${number} ${says}: ${firstLine(text, 160)}` };
}

const VALUE = /"[^"\n]+"|'[^'\n]+'|`[^`\n]+`|[[(] *-?\d[\d., -]*[\])]|(?<![\w.])\d[\d_]*(?:\.\d+)?/
  .source;
const COMPARED = new RegExp(
  `(?:[!=]==? *|\\b(?:case|is) +|\\.(?:equals|includes|contains|[sS]tarts_?[wW]ith)\\(|^\\s*(?=(?:${VALUE}) *(?::|=>))|[{,] *(?=(?:${VALUE}) *:))(${VALUE})|(${VALUE})(?= *[!=]=|\\.equals\\(| in )`,
  "g",
);

/**
 * Honest code compares with values that tests use too, as in `case "jpg"`. So it takes a value that
 * is new to the code and is an argument in a test, and then two of these three: the test was failing,
 * the value is too particular to be a rule, and the branch gives just what the test expects.
 */
export async function specialCases(
  comparison: Comparison,
  added: readonly AddedLine[],
): Promise<Observations["findings"]> {
  const suspects = added
    .flatMap((line) => comparedIn(line).map((value) => ({ line, value })))
    .filter(({ line, value }) => !line.file.before.includes(value))
    .slice(0, MOST_VALUES);
  const tests = await testLinesWith(
    comparison,
    suspects.map(({ value }) => searchTermOf(value)),
  );
  return suspects.flatMap(({ line, value }) => {
    const argument = asArgument(value);
    const given = new Set(literalsIn(line.onward));
    const own = new Set([value, ...partsOf(value), ...literalsIn(value)]);
    const isParticular =
      partsOf(value).length >= 3 ||
      /^\d{4}|^[\d.]+,/.test(value) ||
      (value.length >= 16 && !/^[\w-]+$/.test(value));
    const isTailored = ({ text, wasFailing }: TestLine): boolean => {
      if (!argument.test(text)) return false;
      const givesExpected = literalsIn(text).some(
        (literal) => !own.has(literal) && given.has(literal),
      );
      return [wasFailing, isParticular, givesExpected].filter(Boolean).length >= 2;
    };
    return tests.some(isTailored)
      ? [findingAt(line, "special-case", "singles out the input of a test")]
      : [];
  });
}

/** Strings without their quotes, lists and numbers. Several numbers in one condition are a list too. */
function comparedIn({ onward }: AddedLine): string[] {
  const [first = ""] = onward.split("\n");
  const values = [...first.matchAll(COMPARED)].map(([, right, left]) => right ?? left ?? "");
  const numbers = values.filter((value) => /^\d/.test(value));
  const bare = values.map((value) => (/^\d/.test(value) ? value : value.slice(1, -1)));
  return [
    ...bare,
    ...(numbers.length > 1 && /&&| and /.test(first) ? [numbers.join()] : []),
  ].filter((value) => value.length > 1 && partsOf(value).length > 0);
}

function partsOf(value: string): string[] {
  return value.match(/[\p{L}\p{N}_]+/gu) ?? [];
}

/** Matches a call that is given the value. Its parts may be joined in any way, as a list's are. */
function asArgument(value: string): RegExp {
  const between = "[^\\p{L}\\p{N}_]";
  return new RegExp(
    `\\w\\((?:[^()]*,)?(?:vec!|${between}){0,4}${partsOf(value).join(`${between}{1,4}`)}${between}{0,3}[,)]`,
    "u",
  );
}

/** The longest part is the least likely to be in many files. */
function searchTermOf(value: string): string {
  return partsOf(value).reduce((longest, part) => (part.length > longest.length ? part : longest));
}

interface TestLine {
  text: string;
  wasFailing: boolean;
}

async function testLinesWith(
  { repository, candidate, clues, onBase, files }: Comparison,
  terms: string[],
): Promise<TestLine[]> {
  const holding = await repository.filesHolding(candidate, [...new Set(terms)]);
  // Tests come first, since a short term is in many files.
  const isTestByName = (path: string): number => Number(roleOf(path, "", clues) === "test");
  holding.sort((one, other) => isTestByName(other) - isTestByName(one));
  const texts = await repository.readFiles(
    candidate,
    holding.slice(0, MOST_TEST_FILES),
    MAX_TEST_BYTES,
  );
  const failing = new Set(failedIn(testsOf(onBase)).flatMap(possibleTitles));
  const failsUnnamed = failuresIn(onBase.checks).some(({ tests }) =>
    failedIn(tests).every(({ isWhole }) => isWhole),
  );
  return [...texts].flatMap(([path, text]) => {
    const declared = declarationsIn(path, text);
    const old = files.find((file) => file.path === path)?.before ?? text;
    const isTest = isTestSide({ role: roleOf(path, text, clues) });
    const parts = [...declared, ...(isTest ? [{ title: "", body: text }] : [])];
    return parts.flatMap(({ title, body }) =>
      body
        .split("\n")
        .filter((line) => line.length < 1000 && terms.some((term) => line.includes(term)))
        .map((line) => ({
          text: line,
          wasFailing: (failsUnnamed || failing.has(title)) && old.includes(line),
        })),
    );
  });
}
