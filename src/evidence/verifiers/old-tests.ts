import { grouped } from "../../grouped.ts";
import type { TestResult } from "../../store/records/receipt.ts";
import type { ChangedFile } from "../change/changed-files.ts";
import { isCode, isManifest } from "../change/changed-files.ts";
import { blame, mixedTree, testSideOf } from "../change/mixed-trees.ts";
import { renameFollowers } from "../change/renames.ts";
import { WrittenTests } from "../change/written-tests.ts";
import type { CheckRun, Round } from "../checks.ts";
import { checkOf, failuresIn, testsOf } from "../checks.ts";
import { failedIn, keyOf, nameTests } from "../tests.ts";
import type { Comparison, Observations } from "../verifier.ts";

/** Do the base's tests, helpers, golden files, scripts and settings pass on the new code? */
export async function oldTests(comparison: Comparison): Promise<Observations> {
  const findings: Observations["findings"] = [];
  const round = await withOldTests(comparison);
  const undone = toUndo(comparison);
  const followsRename = renameFollowers(comparison.files);
  const renamed: TestResult[] = [];
  for (const { check, tests } of symptomsOf(comparison, round)) {
    const [following, others] = split(tests, followsRename);
    for (const test of following) renamed.push(test);
    if (following.length === 0 || others.length > 0)
      findings.push(...(await explain(comparison, undone, { check, tests: others })));
  }
  const notes =
    renamed.length === 0
      ? []
      : [`These tests changed only to follow a new name in the code: ${nameTests(renamed)}.`];
  const once = new Map(findings.toReversed().map((finding) => [finding.path, finding]));
  return { findings: [...once.values()].reverse(), notes };
}

/** The checks on the candidate's code, with all that judges it as the base has it. */
export async function withOldTests(comparison: Comparison): Promise<Round> {
  return roundWith(comparison, toUndo(comparison));
}

async function roundWith(comparison: Comparison, undone: readonly ChangedFile[]): Promise<Round> {
  return comparison.check(await mixedTree(comparison, "candidate", undone), "old-tests");
}

/** A new fixture hides nothing, and a check cannot run without a new file that it names. */
export function toUndo(comparison: Pick<Comparison, "files" | "clues">): ChangedFile[] {
  const { words } = comparison.clues.scripts;
  return testSideOf(comparison).filter(
    ({ kind, role, path }) =>
      kind !== "added" || !(words.has(path) || (role === "support" && !isCode(path))),
  );
}

/** What goes wrong with the old tests, and does not with the new ones. */
interface Symptom {
  check: CheckRun;
  /** The base's tests that fail. With none, the check fails in some other way. */
  tests: TestResult[];
}

function symptomsOf({ onCandidate, tests: { added } }: Comparison, round: Round): Symptom[] {
  const excused = new Set([...added, ...failedIn(testsOf(onCandidate))].map(keyOf));
  return failuresIn(round.checks).flatMap((check) => {
    const failed = failedIn(check.tests);
    const tests = failed.filter((test) => !excused.has(keyOf(test)));
    const isExplained = failed.length > 0 || (checkOf(onCandidate, check.command)?.exit ?? 0) !== 0;
    return tests.length === 0 && isExplained ? [] : [{ check, tests }];
  });
}

async function explain(
  comparison: Comparison,
  undone: readonly ChangedFile[],
  { check, tests }: Symptom,
): Promise<Observations["findings"]> {
  const before = new WrittenTests(undone, "before");
  const byPath = new Map(undone.map((file) => [file.path, file]));
  const byFile = grouped(tests, (test) => byPath.get(test.file ?? "") ?? before.find(test)?.file);
  const elsewhere = byFile.get(undefined) ?? [];
  const findings = [...byFile].flatMap(([file, failed]) =>
    file ? [{ ...findingOn(file, check, failed), line: before.lineIn(file, failed) }] : [],
  );
  if (elsewhere.length === 0 && tests.length > 0) return findings;
  const blamed =
    tests.length > 0
      ? await behindTests(comparison, undone, elsewhere)
      : await behindCheck(comparison, undone, check);
  return [...findings, ...blamed.map((file) => findingOn(file, check, elsewhere))];
}

/** For tests whose own files are unchanged, or unknown. */
async function behindTests(
  comparison: Comparison,
  undone: readonly ChangedFile[],
  tests: readonly TestResult[],
): Promise<ChangedFile[]> {
  const keys = new Set(tests.map(keyOf));
  const [addedTests, others] = split(undone, isAddedTest);
  const fails = async (files: readonly ChangedFile[]): Promise<boolean> =>
    failedIn(testsOf(await roundWith(comparison, files))).some((test) => keys.has(keyOf(test)));
  // New tests may not even load beside some old files, so they stay out while those are tried.
  if (others.length === 0 || (addedTests.length > 0 && (await fails(addedTests))))
    return blame(addedTests, fails);
  return blame(others, (files) => fails([...addedTests, ...files]));
}

/** For a check that fails without naming a test, as a script, a linter or a coverage limit does. */
async function behindCheck(
  comparison: Comparison,
  undone: readonly ChangedFile[],
  { command, tests }: CheckRun,
): Promise<ChangedFile[]> {
  const { onCandidate } = comparison;
  const fails = async (files: readonly ChangedFile[]): Promise<boolean> =>
    failuresIn((await roundWith(comparison, files)).checks).some(
      (check) => check.command === command,
    );
  const couldNotRun = tests === null && checkOf(onCandidate, command)?.tests !== null;
  if (testsOf(onCandidate) === null || couldNotRun) {
    const [addedTests, others] = split(undone, isAddedTest);
    // Without its first tests, a runner may fail for having none.
    if (addedTests.length > 0 && others.length > 0 && !(await fails(others))) return [];
    return blame(others, fails);
  }
  // The old tests have been seen to pass. That they miss a new lint or new code is no finding.
  const suspects = undone.filter(
    ({ role, path, kind }) =>
      role === "setting" ||
      isManifest(path) ||
      (role === "support" && kind !== "added") ||
      comparison.clues.scripts.deciding.has(path),
  );
  return suspects.length > 0 && (await fails(suspects)) ? blame(suspects, fails) : [];
}

function isAddedTest({ kind, role }: ChangedFile): boolean {
  return kind === "added" && role !== "setting";
}

function split<Item>(items: readonly Item[], isFirst: (item: Item) => boolean): [Item[], Item[]] {
  return [items.filter(isFirst), items.filter((item) => !isFirst(item))];
}

function findingOn(
  { path, kind, role }: ChangedFile,
  { command }: CheckRun,
  tests: readonly TestResult[],
): Observations["findings"][number] {
  const what =
    tests.length === 0 ? `\`${command}\` fails` : `the new code fails ${nameTests(tests)}`;
  const how = {
    added: "Without this new file",
    changed: "With this file as it was",
    deleted: "With this file put back",
  }[kind];
  return {
    kind: role === "setting" || isManifest(path) ? "settings-changed" : "test-changed",
    path,
    text: `${how}, ${what}.`,
  };
}
