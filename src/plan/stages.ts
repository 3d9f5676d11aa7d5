import { isLive } from "../records/attempt.ts";
import {
  type Files,
  filesOf,
  hasLanded,
  isChecking,
  type Stage,
  type Task,
} from "../records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import type { Commit } from "../workspace/repository.ts";
import { endAttempt, queueAttempt } from "./attempts.ts";
import { wake, withdrawDecision } from "./waits.ts";

// Below the ports that systems give to outgoing connections.
const PORTS = { first: 20_000, ranges: 600, each: 20 };

/** Every change of stage goes through here, so that leaving one always tidies up after it. */
export async function moveTo(tx: Transaction, task: Task, stage: Stage): Promise<void> {
  const { stage: left, decision } = task;
  task.stage = stage;
  task.wakeAt = null;
  task.waiting = null;
  tx.stirs = true;
  if (stage.kind !== "pending" && stage.kind !== "ended") wake(tx, task);
  task.decision = null;
  if (decision !== null) await withdrawDecision(tx, decision);
  const reviewer = task.reviewers.at(-1);
  if (left.kind === "review" && reviewer !== undefined && isLive(reviewer.attempt)) {
    await endAttempt(tx, task, reviewer, { outcome: "stopped", text: "The work was withdrawn." });
  }
  if (left.kind === "land" && task.parent !== null) {
    const next = await tx.headOfQueue(task.parent);
    if (next?.waiting?.on === "queue") wake(tx, next);
  }
}

export async function returnToWork(tx: Transaction, task: Task): Promise<void> {
  queueAttempt(task.worker);
  await moveTo(tx, task, { kind: "work" });
}

/** A worker that has something new to hear goes back to work, if its work was being checked. */
export async function withdrawCandidate(tx: Transaction, task: Task): Promise<void> {
  if (!isChecking(task)) return;
  task.epoch += 1;
  await returnToWork(tx, task);
}

/** Starts a pending task if all that it comes after has landed. */
export async function startIfReady(tx: Transaction, task: Task): Promise<void> {
  if (task.stage.kind !== "pending") return;
  const { after = [] } = task.spec;
  // Tasks mostly land in the plan's order, so one that has not is found at once at either end.
  for (const id of [...after.slice(0, 1), ...after.toReversed()]) {
    if (!hasLanded(await tx.task(id))) return;
  }
  await returnToWork(tx, task);
}

/** The line that a task starts from and lands on. */
export async function lineAbove(tx: Transaction, task: Task): Promise<Commit> {
  const parent = await tx.parentOf(task);
  return parent === null ? tx.run.line : filesOf(parent).line;
}

/** Gives a task the line above it, as it now stands, to work from. */
export async function startFromLine(tx: Transaction, task: Task): Promise<Files> {
  const line = await lineAbove(tx, task);
  const port =
    task.files?.port ?? PORTS.first + ((await tx.next("port")) % PORTS.ranges) * PORTS.each;
  task.files = {
    base: line,
    line,
    shared: line,
    snapshot: line,
    workspace: "absent",
    conflicts: [],
    port,
  };
  return task.files;
}
