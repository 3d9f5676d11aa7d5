import { isSuccess } from "../records/attempt.ts";
import { type Ending, hasLanded, type Task } from "../records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { clip } from "../text.ts";
import { endAttempt } from "./attempts.ts";
import { post } from "./inbox.ts";
import { wordOutcome } from "./outcome.ts";
import { moveTo, startFromLine, startIfReady, withdrawCandidate } from "./stages.ts";
import { wakeIfOver } from "./waits.ts";

const FRESH_START = "You were stopped, and are now resumed with your full number of steps.";

/** Begins a task's end, and that of all below it. The first ending is final. */
export async function close(tx: Transaction, task: Task, ending: Ending): Promise<void> {
  if (task.stage.kind === "ended") return;
  if (task.stage.kind === "close") {
    if (task.stage.reopen) task.stage = { kind: "close", ending: task.stage.ending };
    return;
  }
  const outcome = ending.status === "stopped" ? "stopped" : "error";
  await endAttempt(tx, task, task.worker, { outcome, text: ending.text });
  task.epoch += 1;
  await moveTo(tx, task, { kind: "close", ending });
  await stopChildren(tx, task);
  if (task.files === null)
    await finish(tx, task, { ...ending, text: `${ending.text} It never started.` });
}

async function stopChildren(tx: Transaction, task: Task): Promise<void> {
  const ending: Ending = {
    status: "stopped",
    text: `Its parent ${task.id} ended.`,
    withParent: true,
  };
  if (task.files === null) return;
  for (const child of await tx.children(task)) await close(tx, child, ending);
}

/** For a closing `root`. Work that did not reach the branch is the worker's again, to change. */
export function failDelivery(tx: Transaction, root: Task, cause: string): Ending {
  const text = `The work passed, but cannot be put on its branch. ${cause}`;
  const ending: Ending = { status: "failed", text };
  tx.run.line = root.landing?.onto ?? tx.run.line;
  root.landing = null;
  Object.assign(root.stage, { ending });
  return ending;
}

/** A task's end and its parent's message, which are one transaction. */
export async function finish(tx: Transaction, task: Task, ending: Ending): Promise<void> {
  const goesOn = task.stage.kind === "close" && task.stage.reopen;
  await moveTo(tx, task, { kind: "ended", ending });
  task.endedAt = tx.now;
  tx.log(task, { kind: "task-ended", status: ending.status, text: clip(ending.text, 4000) });
  if (ending.status === "done") {
    tx.run.tasks.done += 1;
    await stopChildren(tx, task);
  }
  const parent = await tx.parentOf(task);
  if (parent !== null && !ending.withParent) await tellParent(tx, task, parent, ending);
  if (goesOn) await reopen(tx, task);
  if (parent?.stage.kind === "close") await wakeIfOver(tx, parent);
}

async function tellParent(
  tx: Transaction,
  task: Task,
  parent: Task,
  ending: Ending,
): Promise<void> {
  const landed = ending.status === "done";
  const followers = (await tx.followers(task)).filter(({ stage }) => stage.kind === "pending");
  if (landed) for (const follower of followers) await startIfReady(tx, follower);
  const text = wordOutcome(task, ending, followers);
  const attempt = task.worker.attempt.number;
  await post(tx, parent, { kind: "outcome", from: task.id, attempt, landed, text });
  await withdrawCandidate(tx, parent);
}

/**
 * Sets an ended task going again, with the children that were stopped along with it. Work that was
 * reported, and has nothing new to answer, goes straight back to its checks.
 */
export async function reopen(tx: Transaction, task: Task): Promise<void> {
  if (task.stage.kind !== "ended") return;
  const wasDone = hasLanded(task);
  Object.assign(task, { fixes: 0, receipt: null, kept: null, endedAt: null });
  if (wasDone) {
    tx.run.tasks.done -= 1;
    await startFromLine(tx, task);
  }
  if (task.worker.attempt.status === "aborted")
    await post(tx, task, { kind: "notice", text: FRESH_START });
  const isReported = isSuccess(task.worker.attempt.status) && !(await tx.hasMessage(task));
  await moveTo(tx, task, { kind: isReported && !wasDone ? "merge" : "pending" });
  await startIfReady(tx, task);
  if (task.files === null) return;
  for (const child of await tx.children(task)) {
    if (child.stage.kind === "ended" && child.stage.ending.withParent) await reopen(tx, child);
  }
}
