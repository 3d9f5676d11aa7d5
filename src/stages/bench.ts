// How the stages run checks: in which of a task's copies, and with what logged and remembered.

import { checksOf } from "../agent/prompts/worker.ts";
import { discardCopies, workingCopyOf } from "../agent/workspace.ts";
import type { TaskAccess } from "../effects.ts";
import type { Bench } from "../evidence/bench.ts";
import type { Checking, Round } from "../evidence/checks.ts";
import {
  checkCleanCopy,
  failuresIn,
  isWaived,
  wordFailures,
  wordRewritten,
} from "../evidence/checks.ts";
import { failedIn } from "../evidence/tests.ts";
import { renewCleanCopy } from "../rules/files.ts";
import { FORMAT } from "../store/format.ts";
import type { CheckedTree } from "../store/records/event.ts";
import type { Candidate } from "../store/records/task.ts";
import { isTry } from "../store/records/task.ts";
import type { Commit, RunRepository } from "../workspace/repository.ts";
import type { WorkingCopy } from "../workspace/working-copy.ts";

/** A failure may be the machine's and not the tree's, so it is believed for less long. */
const REMEMBERED_MS = { passed: 7 * 24 * 3_600_000, failed: 3_600_000 };

/** For the task's own checks. */
export function benchOf(access: TaskAccess, repository: RunRepository): Bench {
  const bench = sideBenchOf(access, repository, checksOf(access.task, access.instructions));
  return {
    ...bench,
    // Children and tries are already checked beside each other.
    isSideBySide: access.task.parent === null && !access.settings.serial_checks,
    check: (head, tree, label, bounds) =>
      label === "candidate" ? checkCandidate(access, head) : bench.check(head, tree, label, bounds),
  };
}

/** For any commands. It leaves the task's clean copy alone. */
export function sideBenchOf(
  access: TaskAccess,
  repository: RunRepository,
  commands: readonly string[],
): Bench {
  const check: Bench["check"] = async (head, tree, label, { limitMs, signal } = {}) => {
    const copy = await workingCopyOf(access, label === "new-tests" ? "second-trial" : "trial", {
      tree: label,
      signal: signal && AbortSignal.any([signal, access.signal]),
    });
    try {
      return await checkCleanCopy(
        { ...(await checkingIn(access, copy, label)), commands, limitMs },
        head,
        tree,
      );
    } finally {
      await copy.closeShell();
      await copy.files.discard();
    }
  };
  const checkOnce = async (base: Commit, key: string): Promise<Round> => {
    const known = await recall(access, key);
    if (known !== undefined) return known;
    const round = await check(base, base, "base");
    await remember(access, key, round);
    return round;
  };
  const checkBase = async (base: Commit): Promise<Round> => {
    const { effects, run, task, signal } = access;
    const key = await memoryKeyOf(access, base, commands);
    if (!isTry(task)) return checkOnce(base, key);
    // Tries share their base. The first checks it, and the others then find it remembered.
    return effects.checkQueue.take(run.id + key, signal, () => checkOnce(base, key));
  };
  return {
    repository,
    commands,
    waivedTests: access.instructions.waivedTests ?? [],
    check,
    checkBase,
  };
}

/** One that no earlier holder of the task's lease has had. */
export async function cleanCopyOf(access: TaskAccess): Promise<WorkingCopy> {
  if (access.task.cleanCopy.isSpent) {
    await discardCopies(access, ["check"]);
    await access.write((_, task) => renewCleanCopy(task));
  }
  return workingCopyOf(access, "check");
}

/** The copy stays, for the reviewer. What passes here may be the next run's base. */
export async function checkCandidate(access: TaskAccess, commit: Commit): Promise<Round> {
  const checking = await checkingIn(access, await cleanCopyOf(access), "candidate");
  const key = await memoryKeyOf(access, commit, checking.commands);
  const round = await checkCleanCopy(checking, commit);
  if (failuresIn(round.checks).length === 0) await remember(access, key, round);
  return round;
}

async function memoryKeyOf(
  access: TaskAccess,
  commit: Commit,
  commands: readonly string[],
): Promise<string> {
  const { setup, copy, test_report, sandbox, pass_env, allow_path } = access.settings;
  const tree = await (await access.repository()).treeOf(commit);
  return JSON.stringify([
    FORMAT,
    access.run.checkout,
    tree,
    commands,
    setup,
    copy,
    test_report,
    sandbox,
    pass_env,
    allow_path,
  ]);
}

interface Remembered {
  round: Round;
  until: number;
  /** Set where no other run may rely on it. */
  run?: string;
}

async function recall({ effects, run }: TaskAccess, key: string): Promise<Round | undefined> {
  const known = (await effects.memory.recall(key)) as Remembered | undefined;
  if (known === undefined || known.until <= effects.clock.now()) return undefined;
  return (known.run ?? run.id) === run.id ? known.round : undefined;
}

async function remember({ effects, run }: TaskAccess, key: string, round: Round): Promise<void> {
  const red = failuresIn(round.checks);
  // It says nothing of the tree, and is tried again once a person has answered.
  if (red.some(({ isSetup }) => isSetup)) return;
  // A check that lacked a tool ran no test. Once that is installed, there are tests to compare.
  const hasNoTests = red.some(({ tests }) => failedIn(tests).every(({ isWhole }) => isWhole));
  const until = effects.clock.now() + REMEMBERED_MS[red.length === 0 ? "passed" : "failed"];
  const known: Remembered = { round, until, run: hasNoTests ? run.id : undefined };
  await effects.memory.keep(key, known);
}

/** The task's checks in `copy`, each logged as it ends. */
export async function checkingIn(
  access: TaskAccess,
  copy: WorkingCopy,
  tree: CheckedTree,
): Promise<Checking> {
  const { effects, run, settings, signal } = access;
  return {
    effects,
    settings,
    copy,
    repository: await access.repository(),
    commands: checksOf(access.task, access.instructions),
    queue: (round) =>
      settings.serial_checks ? effects.checkQueue.take(run.id, signal, round) : round(),
    onSetup: ({ command, exit, ms }) =>
      access.write((tx, task) => void tx.log(task, { kind: "setup", command, exit, ms, tree })),
    async onResult(result, sandboxed) {
      // A check that a full disk made fail says nothing of the work.
      if (result.exit !== 0) effects.health.require(run);
      await access.write((tx, task) => {
        task.unsandboxed ||= !sandboxed;
        tx.log(task, { kind: "check", tree, ...result });
      });
    },
  };
}

/**
 * Why a round on a new merge of work that has passed does not pass, if it does not. The waivers of
 * the first time stand.
 */
export async function faultInRecheck(
  repository: RunRepository,
  round: Round,
  { commit, onto }: Candidate,
  waivedTests: readonly string[],
): Promise<string | undefined> {
  const red = failuresIn(round.checks).filter((check) => !isWaived(check, new Set(waivedTests)));
  if (red.length > 0) return wordFailures(red);
  if (round.rewritten.length === 0) return undefined;
  const changed = new Set((await repository.changes(onto, commit)).map(({ path }) => path));
  const rewritten = round.rewritten.filter((path) => changed.has(path));
  return rewritten.length > 0 ? wordRewritten(rewritten) : undefined;
}
