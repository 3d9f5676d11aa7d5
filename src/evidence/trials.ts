// Where a change touches tests, the verifiers will want two more trees checked. Those are checked
// beside the candidate. Suites can hinder each other, so a failure counts only if it is the expected
// one. Any other is tried again with nothing beside it.

import type { Tree } from "../workspace/repository.ts";
import type { Bench } from "./bench.ts";
import { isTestSide } from "./change/changed-files.ts";
import { mixedTree, testSideOf } from "./change/mixed-trees.ts";
import { type CheckRun, checkOf, failuresIn, type Round, testsOf } from "./checks.ts";
import { failedIn, keyOf } from "./tests.ts";
import type { Comparison } from "./verifier.ts";
import { toUndo } from "./verifiers/old-tests.ts";

/** How programs say that another has a port, a lock or a database, or that the machine is too busy. */
const CONTENDED =
  /EADDRINUSE|already in use|already exists|is locked|deadlock|lock wait|being accessed by|duplicate key|timed? ?out|out of memory|\bKilled\b/i;

export interface Trials {
  /** The rounds that stand as if each had run by itself. */
  trusted: Map<Tree, Round>;
  /** The candidate has a failure that its base lacks, and other trees ran beside it. */
  mayHaveHindered: boolean;
}

type Changed = Pick<Comparison, "files" | "clues">;
type Ends = Pick<Comparison, "base" | "candidate">;
type Label = "old-tests" | "new-tests";

/** The test of a fix for a hang does hang on the base's code, and need not be given half an hour. */
export function limitAfter({ checks }: Round): number {
  return 60_000 + 10 * Math.max(...checks.map(({ ms }) => ms));
}

/** The candidate's first round. `read` gives the changed files, as far as the base tells their roles. */
export async function checkBeside(
  bench: Bench,
  { onBase, ...ends }: Ends & { onBase: Round | undefined },
  read: (onBase: Round) => Promise<Changed>,
): Promise<{ first: Round; trials: Trials }> {
  const { candidate } = ends;
  const trials: Trials = { trusted: new Map(), mayHaveHindered: false };
  const checking = bench.check(candidate, candidate, "candidate");
  if (onBase === undefined || !bench.isSideBySide) return { first: await checking, trials };
  const needless = new AbortController();
  const bounds = { limitMs: limitAfter(onBase), signal: needless.signal };
  let hasCompany = false;
  const checkOthers = async (): Promise<void> => {
    const trees = await treesToTry(bench, ends, await read(onBase));
    if (needless.signal.aborted) return;
    hasCompany = trees.size > 0;
    const tryTree = async ([tree, label]: [Tree, Label]): Promise<void> => {
      const round = await bench.check(candidate, tree, label, bounds);
      const isAlike = label === "old-tests" ? failsOnlyAsBase : failsOnlyInNewTests;
      if (failuresIn(round.checks).every((check) => isAlike(check, onBase)))
        trials.trusted.set(tree, round);
    };
    await Promise.allSettled([...trees].map(tryTree));
  };
  // What goes wrong there goes wrong again when a verifier asks for that tree.
  const others = checkOthers().catch(() => {});
  try {
    const first = await checking;
    if (failuresIn(first.checks).every((check) => failsOnlyAsBase(check, onBase))) {
      await others;
      return { first, trials };
    }
    return { first, trials: { trusted: new Map(), mayHaveHindered: hasCompany } };
  } finally {
    needless.abort();
    await others;
  }
}

async function treesToTry(
  { repository }: Bench,
  ends: Ends,
  changed: Changed,
): Promise<Map<Tree, Label>> {
  const mixing = { repository, ...ends };
  const testSide = testSideOf(changed);
  const trees = new Map<Tree, Label>();
  if (testSide.length === 0) return trees;
  trees.set(await mixedTree(mixing, "candidate", toUndo(changed)), "old-tests");
  const mayAddTests = testSide.some(({ role, kind }) => role !== "setting" && kind !== "deleted");
  if (mayAddTests && !changed.files.every(isTestSide))
    trees.set(await mixedTree(mixing, "base", testSide), "new-tests");
  for (const end of [ends.base, ends.candidate]) trees.delete(await repository.treeOf(end));
  return trees;
}

function failsOnlyAsBase({ command, exit, tests }: CheckRun, onBase: Round): boolean {
  const old = checkOf(onBase, command);
  const known = new Set(failedIn(old?.tests).map(keyOf));
  const failed = failedIn(tests);
  if (old?.exit !== exit || (failed.length === 0 && known.size > 0)) return false;
  return failed.every((test) => known.has(keyOf(test)));
}

/** That a new test fails on the base's code is the proof, so nothing else may be able to explain it. */
function failsOnlyInNewTests({ tests, output }: CheckRun, onBase: Round): boolean {
  const passing = new Set(
    testsOf(onBase)
      ?.filter(({ status }) => status === "passed")
      .map(keyOf),
  );
  const failed = failedIn(tests);
  const isNamed = failed.length > 0 && failed.every((test) => !passing.has(keyOf(test)));
  return isNamed && !CONTENDED.test(output);
}
