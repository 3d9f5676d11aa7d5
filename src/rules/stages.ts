import { isLive, isSuccess } from "../store/records/agent.ts";
import type { Receipt } from "../store/records/receipt.ts";
import { unaccepted } from "../store/records/receipt.ts";
import { topLineOf } from "../store/records/run.ts";
import {
  type Candidate,
  type Ending,
  type Evidence,
  endingOf,
  hasLanded,
  isAtRest,
  isBeingStopped,
  isChecking,
  isTry,
  type Stage,
  type Task,
} from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { clip, paragraphs } from "../text.ts";
import { endAttempt, queueAttempt } from "./attempts.ts";
import { startFromLine, takeOffLine, undoLanding } from "./files.ts";
import { post } from "./inbox.ts";
import { park, wake, wakeIfOver, withdrawDecision } from "./waits.ts";

/** Changes what a stage holds. Within one stage, there is nothing to tidy up or to wake. */
export function updateStage(task: { stage: Stage }, stage: Stage): void {
  task.stage = stage;
}

/** Every change of stage goes through here, so that leaving one always tidies up after it. */
export async function moveTo(tx: Transaction, task: Task, stage: Stage): Promise<void> {
  const { stage: left, decision } = task;
  updateStage(task, stage);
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
  if (left.kind === "land" && task.parent !== null && !isTry(task)) {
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

/** What the checks have said so far no longer stands, so work that is being checked begins that again. */
export async function restartChecks(tx: Transaction, task: Task): Promise<void> {
  if (!isChecking(task)) return;
  task.epoch += 1;
  await moveTo(tx, task, task.stage.kind === "merge" ? task.stage : { kind: "merge", again: true });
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

/** Each parent has one merge queue, first come first served. */
export function joinQueue(
  tx: Transaction,
  task: Task,
  candidate: Candidate,
  evidence: Evidence,
): Promise<void> {
  if (unaccepted(evidence).length > 0)
    throw new Error("A finding that was not accepted cannot land.");
  const ticket = tx.log(task, { kind: "accepted" });
  return moveTo(tx, task, { kind: "land", candidate, evidence, ticket });
}

/** If it is not, the task is parked, and whichever leaves the queue wakes the next. */
export async function isFirstInQueue(tx: Transaction, task: Task): Promise<boolean> {
  if (task.parent === null || isTry(task)) return true;
  if ((await tx.headOfQueue(task.parent)) === task) return true;
  park(tx, task, { on: "queue" });
  return false;
}

/** Ends each message that sends work back. An honest failure is worth more than a false done. */
export const OR_GIVE_UP =
  "If that cannot be done honestly, call give_up (in a shell, `muster task give_up`) with the reason.";

/**
 * Gives a failure to the worker, at the cost of one fix. With none left the task fails, and the
 * evidence waits in its inbox for a resume.
 */
export async function sendBack(
  tx: Transaction,
  task: Task,
  evidence: string,
  by?: "checks",
): Promise<void> {
  const text = paragraphs(
    "Your work was not accepted.",
    evidence,
    `Put this right, then report again on the whole task. ${OR_GIVE_UP}`,
  );
  await post(tx, task, { kind: by === "checks" ? "failed-checks" : "feedback", text });
  if (task.fixes >= tx.settings.max_fixes) {
    const tries =
      task.fixes === 1 ? " after 1 fix" : task.fixes > 1 ? ` after ${task.fixes} fixes` : "";
    const report = task.worker.attempt.result;
    return close(tx, task, {
      status: "failed",
      text: paragraphs(
        `The work was not accepted${tries}.`,
        evidence,
        report && `The worker's last report:\n${clip(report, 4000)}`,
      ),
    });
  }
  task.fixes += 1;
  tx.log(task, { kind: "sent-back", fix: task.fixes, text: clip(evidence, 4000) });
  await returnToWork(tx, task);
}

const FRESH_START = "You were stopped, and are now resumed with your full number of steps.";

/** Begins a task's end, and that of all below it. The first ending is final. */
export async function close(tx: Transaction, task: Task, ending: Ending): Promise<void> {
  const { stage } = task;
  if (stage.kind === "ended") return;
  if (stage.kind === "follow") {
    task.epoch += 1;
    await moveTo(tx, task, { kind: "close", ending: { ...ending, wasFollowing: true } });
    return stopChildren(tx, task);
  }
  if (stage.kind === "deliver" || stage.kind === "close") {
    // A step that began before the stop is dropped, and taken again in a hurry.
    if (ending.status === "stopped" && !isBeingStopped(task)) task.epoch += 1;
    const isStopped = stage.isStopped || ending.status === "stopped";
    updateStage(task, { kind: stage.kind, ending: stage.ending, isStopped });
    // One of them may have been set going again while this task was ending.
    if (ending.status === "stopped") await stopChildren(tx, task);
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

/** For a task in `deliver`. Work that did not reach the branch is the worker's again, to change. */
export function failDelivery(tx: Transaction, root: Task, cause: string): Promise<void> {
  const text = `The work passed, but cannot be put on its branch. ${cause}`;
  undoLanding(tx.run, root);
  return moveTo(tx, root, {
    kind: "close",
    ending: { status: "failed", text },
    isStopped: isBeingStopped(root),
  });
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
  if (parent !== null && !ending.withParent && !isTry(task))
    await tellParent(tx, task, parent, ending);
  if (goesOn) await reopen(tx, task);
  if (parent !== null && (parent.stage.kind === "close" || isTry(task)))
    await wakeIfOver(tx, parent);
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
  const text = wordOutcome(task, ending, followers, tx.run.isQuestion);
  const attempt = task.worker.attempt.number;
  await post(tx, parent, { kind: "outcome", from: task.id, attempt, landed, text });
  await withdrawCandidate(tx, parent);
}

/**
 * Sets a task at rest going again, with the children that were stopped along with it. Work that was
 * reported, and has nothing new to answer, goes straight back to its checks. Work that landed does
 * so only if it is reopened for `checks`.
 */
export async function reopen(tx: Transaction, task: Task, purpose?: "checks"): Promise<void> {
  if (!isAtRest(task)) return;
  const wasDone = hasLanded(task);
  if (task.stage.kind === "follow") task.epoch += 1;
  else if (endingOf(task)?.status === "done") tx.run.tasks.done -= 1;
  if (task.receipt !== null)
    task.passedEarlier = { receipt: task.receipt, base: topLineOf(tx.run, task).base };
  task.fixes = 0;
  task.receipt = null;
  task.kept = null;
  task.endedAt = null;
  if (wasDone) {
    await startFromLine(tx, task);
    if (isTry(task) && tx.run.choice === undefined) takeOffLine(tx.run, task);
  }
  if (task.worker.attempt.status === "aborted")
    await post(tx, task, { kind: "notice", text: FRESH_START });
  const isReported = isSuccess(task.worker.attempt.status) && !(await tx.hasMessage(task));
  await moveTo(
    tx,
    task,
    isReported && (!wasDone || purpose === "checks")
      ? { kind: "merge", again: true }
      : { kind: "pending" },
  );
  await startIfReady(tx, task);
  if (task.files === null) return;
  for (const child of await tx.children(task)) {
    const isPassedOver = isTry(child) && (tx.run.choice?.task ?? child.id) !== child.id;
    if (endingOf(child)?.withParent && !isPassedOver) await reopen(tx, child);
  }
}

/** A task's end, in words for its parent. `heldBack` are the tasks that wait for it to land. */
function wordOutcome(
  task: Task,
  ending: Ending,
  heldBack: readonly Task[],
  isQuestion = false,
): string {
  const name = `Task ${task.id} (${task.spec.title})`;
  if (ending.status === "done" && isQuestion) return `${name} is done. Its answer:\n${ending.text}`;
  if (ending.status === "done") {
    const landed = task.landing === null ? "It changed nothing" : "Its work is in your workspace";
    const hurried =
      task.worker.attempt.status === "steered" ? " It had to wrap up at its step limit." : "";
    return `${name} is done. ${landed} (${evidenceIn(task.receipt)}).${hurried} Its report:\n${ending.text}`;
  }
  const ids = heldBack.map(({ id }) => id).join(", ");
  return paragraphs(
    `${name} ${ending.status === "failed" ? "failed" : "was stopped"}, and none of its work landed.`,
    ending.text,
    ids !== "" && `These cannot start without it: ${ids}.`,
    "You may resume it with send, delegate a task that `replaces` it, or do the work yourself.",
  );
}

function evidenceIn(receipt: Receipt | null): string {
  const checked = receipt?.checks.length ? "its checks passed" : "it had no checks";
  return receipt?.verdict === "holds" ? `${checked}, and a reviewer agrees` : checked;
}
