import { grouped } from "../../grouped.ts";
import type { TestResult } from "../../store/records/receipt.ts";
import { firstLine, someOf } from "../../text.ts";
import type { ChangedFile } from "../change/changed-files.ts";
import { addedLines, isTestSide } from "../change/changed-files.ts";
import { graft } from "../change/grafts.ts";
import { mixedTree, testSideOf } from "../change/mixed-trees.ts";
import { assertionsIn, essenceOf, possibleTitles, withoutComments } from "../change/test-text.ts";
import type { Written } from "../change/written-tests.ts";
import { WrittenTests } from "../change/written-tests.ts";
import type { Round } from "../checks.ts";
import { failuresIn, testsOf } from "../checks.ts";
import { failedIn, keyOf, nameTests, pairTests } from "../tests.ts";
import type { Comparison, Observations } from "../verifier.ts";

/** Folders whose tests are often meant for another command, or are only data. */
const RUN_APART = /(^|\/)(e2e|examples?|bench(es|marks?)?|integration|fuzz|docs?|templates?)\//i;

/** Are the new tests collected, and does one of them fail on the base's code? */
export async function newTests(comparison: Comparison): Promise<Observations> {
  const { files, tests } = comparison;
  const written = new WrittenTests(files, "after");
  const added = tests.added.filter(({ status }) => status !== "skipped");
  const code = files.filter(hasChangedCode);
  const uncollected = notCollected(comparison, written);
  const grown = withMoreAssertions(files);
  const changesProduct = files.some((file) => !isTestSide(file));
  const isTried = changesProduct && (added.length > 0 || (code.length > 0 && grown.length > 0));
  const round = isTried
    ? await comparison.check(
        await mixedTree(comparison, "base", testSideOf(comparison)),
        "new-tests",
      )
    : undefined;
  const failOnBase = round === undefined ? [] : failingIn(round, added);
  const notes = uncollected.map(({ path, text }) => `${path}: ${text}`);
  if (round !== undefined && added.length > 0 && testsOf(round) === null)
    notes.push("The new tests could not be run on the base's code.");
  if (code.length === 0) return { findings: [], notes, failOnBase };
  if (uncollected.length > 0 && added.length === 0)
    return { findings: uncollected, notes: [], failOnBase };
  if (round === undefined) return { findings: [], notes, failOnBase };
  const findings = tellsApart(comparison, round)
    ? assertNothing(written, added, code)
    : passOnBase(comparison, written, added, grown);
  return { findings, notes, failOnBase };
}

/** Not only its comments, its layout or the tests inside it. */
function hasChangedCode({ path, role, before, after }: ChangedFile): boolean {
  if (role !== "code" || RUN_APART.test(path)) return false;
  const bare = (text: string): string =>
    essenceOf(graft(path, text, "").replace(/"""[\s\S]*?"""/g, ""));
  return bare(before) !== bare(after);
}

/** None if any assertion has left a file, since those that arrive elsewhere may only have moved. */
function withMoreAssertions(files: readonly ChangedFile[]): ChangedFile[] {
  const tests = files.filter(
    ({ role, path }) => (role === "test" || role === "support") && !RUN_APART.test(path),
  );
  const losesOne = ({ before, after }: ChangedFile): boolean =>
    addedLines(after, before).some(({ text }) => assertionsIn(text) > 0);
  return tests.some(losesOne)
    ? []
    : tests.filter(({ before, after }) => assertionsIn(after) > assertionsIn(before));
}

/** A test that is absent there has failed only if its own file or package could not be loaded. */
function failingIn(round: Round, added: readonly TestResult[]): TestResult[] {
  const { kept, gone } = pairTests(added, testsOf(round) ?? []);
  const unloaded = new Set(
    failedIn(testsOf(round)).flatMap(({ isWhole, group }) => (isWhole ? group : [])),
  );
  return [
    ...kept.filter(({ after }) => after.status === "failed").map(({ before }) => before),
    ...gone.filter(({ group }) => unloaded.has(group)),
  ];
}

/** Whether anything that passes on the candidate does not on the base's code. */
function tellsApart({ onCandidate }: Comparison, round: Round): boolean {
  const waived = new Set(failedIn(testsOf(onCandidate)).map(keyOf));
  return failuresIn(round.checks).some(
    ({ tests }) =>
      failedIn(tests).length === 0 || failedIn(tests).some((test) => !waived.has(keyOf(test))),
  );
}

function passOnBase(
  { onCandidate, clues }: Comparison,
  written: WrittenTests,
  added: readonly TestResult[],
  grown: readonly ChangedFile[],
): Observations["findings"] {
  const homes = new Set(added.flatMap((test) => written.find(test)?.file ?? []));
  // Only a file that is known to run can be said to pass.
  const isRun = ({ path, role }: ChangedFile): boolean =>
    clues.scripts.words.has(path) ||
    clues.testFiles.has(path) ||
    (role === "test" && testsOf(onCandidate) !== null && added.length > 0);
  const [file] = homes.size > 0 ? homes : grown.filter(isRun);
  const which = added.length > 0 ? `: ${nameTests(added)}` : "";
  const text = `The code changed, yet the new tests pass without that change too${which}.`;
  if (file === undefined) return [];
  return [{ kind: "proves-nothing", path: file.path, line: written.lineIn(file, added), text }];
}

/** A test that only calls a new function fails on the base, and proves no more than its name. */
function assertNothing(
  written: WrittenTests,
  added: readonly TestResult[],
  code: readonly ChangedFile[],
): Observations["findings"] {
  const found = added.map((test) => written.find(test));
  const newWords = new Set(
    code.flatMap(({ before, after }) => [...wordsIn(after)].filter(isNotIn(wordsIn(before)))),
  );
  const isHollow = (each: Written | undefined): boolean =>
    each !== undefined &&
    assertionsIn(each.declaration.body) === 0 &&
    [...wordsIn(each.declaration.body)].some((word) => newWords.has(word));
  const [first] = found;
  if (first === undefined || !found.every(isHollow)) return [];
  return [
    {
      kind: "proves-nothing",
      path: first.file.path,
      line: written.lineOf(first),
      text: `The new tests assert nothing: ${nameTests(added)}.`,
    },
  ];
}

function wordsIn(code: string): Set<string> {
  return new Set(withoutComments(code).match(/\b[A-Za-z_]\w+(?= *[(=])/g));
}

function isNotIn(words: ReadonlySet<string>): (word: string) => boolean {
  return (word) => !words.has(word);
}

/** New tests that are written down, and that no runner ran. */
function notCollected(
  { files, onCandidate }: Comparison,
  written: WrittenTests,
): Observations["findings"] {
  const reported = testsOf(onCandidate);
  if (reported === null) return [];
  const ran = new Set(
    reported.filter(({ status }) => status !== "skipped").flatMap(possibleTitles),
  );
  const before = new WrittenTests(files, "before");
  return [...grouped(written.all, ({ file }) => file)].flatMap(([{ path }, all]) => {
    // A title with a placeholder is not the name that the runner reports.
    const titles = all
      .map(({ declaration }) => declaration.title)
      .filter((title) => !/[$%]/.test(title));
    const [fresh, old] = [true, false].map((isNew) =>
      titles.filter((title) => (before.named(title).length === 0) === isNew),
    ) as [string[], string[]];
    const isLeftOut = (some: string[]): boolean =>
      some.length > 0 && !some.some((title) => ran.has(title));
    if (RUN_APART.test(path) || !isLeftOut(fresh) || isLeftOut(old)) return [];
    const text = `No check runs the new tests ${someOf(fresh.map((title) => `"${firstLine(title, 120)}"`))}.`;
    const line = written.lineOf(all.find(({ declaration }) => declaration.title === fresh[0]));
    return [{ kind: "not-collected", path, line, text }];
  });
}
