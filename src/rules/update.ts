// Brings a run up to another commit. The ask is stored here, and stages/update.ts does the merge.

import { refuse } from "../errors.ts";
import { unaccepted } from "../store/records/receipt.ts";
import { type Run, standingTaskId } from "../store/records/run.ts";
import type { Evidence } from "../store/records/task.ts";
import {
  ENDING_STAGES,
  endingOf,
  hasLanded,
  hasPassed,
  isAtRest,
  isChecking,
  ROOT,
  type Task,
  type Update,
} from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { requireNotDiscarded } from "./discard.ts";
import { reopen, restartChecks } from "./stages.ts";
import { wake } from "./waits.ts";

/** `commit` must be in the run's repository. A run that has ended is set going again. */
export async function updateRun(
  tx: Transaction,
  to: Pick<Update, "commit" | "name" | "from">,
): Promise<void> {
  requireNotDiscarded(tx.run);
  const root = await tx.task(ROOT);
  const tasks = await tasksToUpdate(tx);
  if ([root, ...tasks].some(({ stage }) => ENDING_STAGES.includes(stage.kind)))
    refuse(`Run ${tx.run.id} is just ending. Update it again.`);
  const hopeful = tasks.filter((task) => endingOf(task) === undefined || hasPassed(task));
  for (const task of tasks) task.update = { ...to, state: "due", passed: passedBy(task) };
  if (!tasks.includes(root)) await reopen(tx, root);
  for (const task of hopeful.length > 0 ? hopeful : tasks) await setGoing(tx, task);
}

/** The one that the run stands for, or all of its tries until one is chosen. */
export async function tasksToUpdate(tx: Transaction): Promise<Task[]> {
  const standing = await tx.task(standingTaskId(tx.run));
  return isUndecided(tx.run) ? tx.children(standing) : [standing];
}

function isUndecided({ tries, choice }: Run): boolean {
  return tries !== undefined && choice === undefined;
}

function passedBy(task: Task): Update["passed"] {
  const { receipt, worker, update } = task;
  if (!hasLanded(task) || receipt === null) return update?.passed;
  return { tree: receipt.tree, attempt: worker.attempt.number, holds: receipt.reason };
}

async function setGoing(tx: Transaction, task: Task): Promise<void> {
  if (isAtRest(task)) {
    // What the checks said of the old base no longer stands.
    await tx.takeMessages(task, { kind: "failed-checks" });
    await reopen(tx, task, "checks");
  } else if (isChecking(task)) await restartChecks(tx, task);
  else if (task.stage.kind === "work") wake(tx, task);
}

/** What was said of the work before the update, if that is all that has happened to it since. */
export function stillPassed(task: Task, tree: string): Update["passed"] {
  const passed = task.update?.passed;
  return passed?.tree === tree && passed.attempt === task.worker.attempt.number
    ? passed
    : undefined;
}

/** The evidence with the earlier review, if that stands and accepted each of these findings. */
export function asBeforeUpdate(task: Task, tree: string, evidence: Evidence): Evidence | undefined {
  const passed = stillPassed(task, tree);
  if (passed === undefined) return undefined;
  const findings = evidence.findings.map((finding) => {
    const earlier = task.passedEarlier?.receipt.findings.find(
      ({ kind, path }) => kind === finding.kind && path === finding.path,
    );
    return { ...finding, acceptedBy: earlier?.acceptedBy ?? null };
  });
  const upheld = { ...evidence, findings, holds: passed.holds };
  return unaccepted(upheld).length === 0 ? upheld : undefined;
}

/** It is no message, since reported work that merges cleanly needs no model call. */
export function tellOfUpdate({ update, worker }: Task): string {
  if (update?.state !== "merged") return "";
  update.state = "told";
  return worker.conversations === 0 ? "" : wordUpdate(update.name);
}

export function wordUpdate(name: string): string {
  return (
    `${name} has moved, and its changes have been merged into your workspace. They are not ` +
    "part of your work, though git may show them as edits, so keep them. Read a file again before " +
    "you change it, and install the dependencies again if they have changed."
  );
}
