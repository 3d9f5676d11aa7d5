// From a base and a candidate to the evidence. A run's check stage and `muster verify` both call this.

import { remembered } from "../remembered.ts";
import { SETTINGS_FILE } from "../settings/home.ts";
import type { CheckResult, Finding, NewTest, TestResult } from "../store/records/receipt.ts";
import type { Candidate, Evidence } from "../store/records/task.ts";
import { firstLine, someOf } from "../text.ts";
import type { Change, Commit } from "../workspace/repository.ts";
import type { Bench } from "./bench.ts";
import type { ChangedFile } from "./change/changed-files.ts";
import { readChangedFiles } from "./change/changed-files.ts";
import { readCheckScripts } from "./change/check-scripts.ts";
import { testSideOf } from "./change/mixed-trees.ts";
import { WrittenTests } from "./change/written-tests.ts";
import type { CheckRun, Round } from "./checks.ts";
import { checkOf, failuresIn, isWaived, noteFlaky, resultOf, testsOf } from "./checks.ts";
import { isWeakening } from "./summary.ts";
import type { Pairing } from "./tests.ts";
import { failedIn, keyOf, labelOf, nameTests, pairTests, tally } from "./tests.ts";
import { checkBeside, limitAfter, type Trials } from "./trials.ts";
import type { Comparison } from "./verifier.ts";
import { askVerifiers } from "./verifiers.ts";

/** More new failures than this at once are not put down to chance. */
const MOST_FLAKY = 5;
const MOST_MORE_ROUNDS = 3;
const MOST_LISTED = 50;

/** A check that fails, and that no waiver covers. */
export interface RedCheck {
  check: CheckResult;
  /** The labels of its failing tests that fail on the base too. */
  alreadyFailing: string[];
  /** Set if all that is red in it is red on the base too. */
  onBase?: CheckResult;
}

export interface Examination extends Omit<Evidence, "holds"> {
  /** With any of these, the verifiers have not been asked. */
  red: RedCheck[];
  /** Tracked files that the checks change, other than those that they change on the base too. */
  rewritten: string[];
  /** Whether a test that failed on the base now passes, or a passing one was added. */
  hasProgress: boolean;
  forReview: ForReview;
}

export interface ForReview {
  /** The base's results in words. */
  baseline: string[];
  /** The checks left the clean copy as they found it. */
  isTidy?: boolean;
}

export async function examine(
  bench: Bench,
  candidate: Candidate,
  changes: readonly Change[],
): Promise<Examination> {
  const result = await compareChecks(bench, candidate, changes);
  if (!changes.some(({ path }) => path === SETTINGS_FILE)) return result;
  // `verify` takes its checks from this file, and so do later runs. It may even say that there are none.
  const text = "It changes Muster's own settings, which say what is checked.";
  return {
    ...result,
    findings: [
      ...result.findings,
      { kind: "settings-changed", path: SETTINGS_FILE, text, acceptedBy: null },
    ],
  };
}

type Changed = Pick<Comparison, "files" | "clues"> & { notes: string[] };

async function compareChecks(
  bench: Bench,
  { commit, onto: base }: Candidate,
  changes: readonly Change[],
): Promise<Examination> {
  const { repository, commands } = bench;
  if (commands.length === 0)
    return {
      checks: [],
      tests: null,
      findings: [],
      notes: [],
      waivedTests: [],
      red: [],
      rewritten: [],
      hasProgress: false,
      forReview: { baseline: [] },
    };
  const onBase = changes.length === 0 ? undefined : await bench.checkBase(base);
  const scripts = await readCheckScripts(repository, base, commands);
  const read = async (...rounds: Round[]): Promise<Changed> => {
    const testFiles = new Set(
      rounds.flatMap((each) => testsOf(each) ?? []).map(({ file }) => file),
    );
    const clues = { scripts, testFiles };
    const trees = { base, candidate: commit };
    return { clues, ...(await readChangedFiles(repository, trees, changes, clues)) };
  };
  const { first, trials } = await checkBeside(bench, { base, candidate: commit, onBase }, read);
  const rounds = {
    onBase: onBase ?? first,
    onCandidate: await ruleOutChance(bench, commit, onBase ?? first, { first, trials }),
  };
  const { files, clues, notes } = await read(rounds.onBase, rounds.onCandidate);
  const tests = pairWithBase(rounds, files);
  const result = compare(rounds, tests, files, bench.waivedTests);
  if ((result.red.length > 0 && !bench.mayFail) || changes.length === 0) return result;

  const checked = new Map([
    ...[...trials.trusted].map(([tree, round]) => [tree, Promise.resolve(round)] as const),
    [await repository.treeOf(base), Promise.resolve(rounds.onBase)],
    [await repository.treeOf(commit), Promise.resolve(rounds.onCandidate)],
  ]);
  const limitMs = limitAfter(rounds.onCandidate);
  const check: Comparison["check"] = (tree, label) =>
    remembered(checked, tree, () => bench.check(commit, tree, label, { limitMs }));
  const observed = await askVerifiers({
    repository,
    base,
    candidate: commit,
    files,
    clues,
    tests,
    check,
    ...rounds,
  });
  return {
    ...result,
    tests: result.tests && { ...result.tests, failOnBase: observed.failOnBase.length },
    ...(tests.added.length > 0 && { newTests: listNew(tests.added, observed.failOnBase, files) }),
    findings: observed.findings.map((finding) => ({ ...finding, acceptedBy: null })),
    notes: [...result.notes, ...notes, ...observed.notes],
  };
}

function listNew(
  added: readonly TestResult[],
  failOnBase: readonly TestResult[],
  files: readonly ChangedFile[],
): NewTest[] {
  const written = new WrittenTests(files, "after");
  const failing = new Set(failOnBase.map(keyOf));
  return added.slice(0, MOST_LISTED).map((test) => {
    const found = written.find(test);
    return {
      name: firstLine(test.name, 200),
      status: test.status,
      path: found?.file.path ?? test.file,
      line: written.lineOf(found),
      failsOnBase: failing.has(keyOf(test)),
    };
  });
}

/**
 * What a child has done to tests that were written earlier in its run, by the run's own checks. The
 * run's base lacks those tests, so no later comparison could tell.
 */
export async function examineNewerTests(
  bench: Bench,
  candidate: Candidate,
  runBase: Commit,
): Promise<Finding[]> {
  const { repository, commands } = bench;
  const { commit, onto: base } = candidate;
  if (commands.length === 0 || base === runBase) return [];
  const changes = await repository.changes(base, commit);
  if (changes.every(({ kind }) => kind === "added")) return [];
  const newer = new Set((await repository.changes(runBase, base)).map(({ path }) => path));
  const touched = changes.filter(({ kind, path }) => kind !== "added" && newer.has(path));
  if (touched.length === 0) return [];
  const clues = {
    scripts: await readCheckScripts(repository, base, commands),
    testFiles: new Set<string>(),
  };
  const { files } = await readChangedFiles(repository, { base, candidate: commit }, touched, clues);
  const paths = new Set(testSideOf({ files }).map(({ path }) => path));
  if (paths.size === 0) return [];
  const { findings } = await examine({ ...bench, mayFail: true }, candidate, changes);
  return findings.filter((finding) => paths.has(finding.path) && isWeakening(finding));
}

/**
 * While a few tests that have passed, on the base or in an earlier round, are all that newly fails,
 * the candidate gets another round. One that fails twice running ends that. Each round is in a new
 * copy, so that nothing which the last left behind can help it. One that failed beside other trees
 * always gets a round by itself.
 */
async function ruleOutChance(
  bench: Bench,
  commit: Commit,
  onBase: Round,
  { first, trials }: { first: Round; trials: Trials },
): Promise<Round> {
  const waived = new Set(bench.waivedTests);
  const mayBeChance = (round: Round, before: Round): boolean => {
    const red = failuresIn(round.checks);
    const fresh = red
      .flatMap(({ tests }) => failedIn(tests))
      .filter((test) => !waived.has(labelOf(test)));
    if (fresh.length === 0 || fresh.length > MOST_FLAKY) return false;
    if (red.some(({ tests, retries }) => failedIn(tests).length === 0 || retries > 0)) return false;
    const statuses = new Map(testsOf(before)?.map((test) => [keyOf(test), test.status]));
    return fresh.every((test) => statuses.get(keyOf(test)) === "passed");
  };
  const earlier: Round[] = [];
  let last = first;
  const isDoubted = (): boolean =>
    (last === first && trials.mayHaveHindered) || mayBeChance(last, earlier.at(-1) ?? onBase);
  while (earlier.length < MOST_MORE_ROUNDS && isDoubted()) {
    earlier.push(last);
    last = await bench.check(commit, commit, "candidate");
  }
  const checks = last.checks.map((check) => {
    const tries = failuresIn(earlier.flatMap((round) => checkOf(round, check.command) ?? []));
    const flaky = noteFlaky(
      tries.flatMap(({ tests }) => failedIn(tests)),
      check.tests,
    );
    const wasHindered = trials.mayHaveHindered && tries.length > 0 && check.exit === 0;
    const notes = [...flaky, ...(wasHindered ? [wordHindered(check.command)] : [])];
    const retries = check.retries + (notes.length > 0 ? tries.length : 0);
    return { ...check, retries, notes: [...check.notes, ...notes] };
  });
  return { ...last, checks };
}

function wordHindered(command: string): string {
  return `\`${command}\` failed beside the checks of other trees, and passed by itself. If it needs a port or a database to itself, use --serial-checks.`;
}

type Rounds = Pick<Comparison, "onBase" | "onCandidate">;

/** A red base may have stopped short of some tests, so there a test is new only if it is newly written. */
function pairWithBase({ onBase, onCandidate }: Rounds, files: readonly ChangedFile[]): Pairing {
  const pairing = pairTests(testsOf(onBase) ?? [], testsOf(onCandidate) ?? []);
  if (failuresIn(onBase.checks).length === 0) return pairing;
  const [before, after] = [new WrittenTests(files, "before"), new WrittenTests(files, "after")];
  const addedPaths = new Set<string | null>(
    files.filter(({ kind }) => kind === "added").map(({ path }) => path),
  );
  const isNew = (test: TestResult): boolean =>
    addedPaths.has(test.file) ||
    (after.find(test) !== undefined && before.find(test) === undefined);
  return { ...pairing, added: pairing.added.filter(isNew) };
}

/** All that the two rounds say by themselves. */
function compare(
  { onBase, onCandidate }: Rounds,
  { kept, added }: Pairing,
  files: readonly Change[],
  waivers: readonly string[],
): Examination {
  const tests = testsOf(onCandidate);
  const stillRed = kept.filter(
    ({ before, after }) => before.status === "failed" && after.status === "failed",
  );
  const alreadyFailing = new Set(stillRed.map(({ after }) => labelOf(after)));
  const waived = new Set(waivers.filter((label) => alreadyFailing.has(label)));
  const red = failuresIn(onCandidate.checks).filter(
    (check) => !isWaived(check, waived) || check.exit !== checkOf(onBase, check.command)?.exit,
  );
  const changed = new Set(files.map(({ path }) => path));
  const habitual = new Set(onBase.rewritten.filter((path) => !changed.has(path)));
  const tolerated = onCandidate.rewritten.filter((path) => habitual.has(path));
  return {
    checks: onCandidate.checks.map(resultOf),
    tests: tests && {
      ...tally(tests),
      added: added.length,
      failOnBase: 0,
      alreadyFailing: stillRed.length,
    },
    findings: [],
    notes: [
      ...onCandidate.checks.flatMap(({ notes }) => notes),
      ...(tests === null
        ? ["No runner's results could be read, so tests were not compared one by one."]
        : []),
      ...(tolerated.length > 0
        ? [`The checks rewrite these files, as they do on the base: ${someOf(tolerated)}.`]
        : []),
    ],
    waivedTests: [...waived],
    red: red.map((check) => describeRed(check, checkOf(onBase, check.command), alreadyFailing)),
    rewritten: onCandidate.rewritten.filter((path) => !habitual.has(path)),
    hasProgress:
      added.some(({ status }) => status === "passed") ||
      kept.some(({ before, after }) => before.status === "failed" && after.status === "passed"),
    forReview: { baseline: onBase.checks.map(wordCheck), isTidy: onCandidate.isTidy },
  };
}

function describeRed(
  check: CheckRun,
  onBase: CheckRun | undefined,
  alreadyFailing: ReadonlySet<string>,
): RedCheck {
  const failing = failedIn(check.tests).map(labelOf);
  const old = failing.filter((label) => alreadyFailing.has(label));
  const isAlike =
    failing.length > 0 ? old.length === failing.length : failedIn(onBase?.tests).length === 0;
  return {
    check: resultOf(check),
    alreadyFailing: [...new Set(old)],
    onBase: onBase && onBase.exit !== 0 && isAlike ? resultOf(onBase) : undefined,
  };
}

function wordCheck({ command, exit, tests }: CheckRun): string {
  if (tests === null) return `Exit code ${exit}: ${command}`;
  const { passed, failed, skipped } = tally(tests);
  const names = failed > 0 ? `. Failing: ${nameTests(failedIn(tests))}` : "";
  return `Exit code ${exit}, with ${passed} passed, ${failed} failed and ${skipped} skipped: ${command}${names}`;
}
