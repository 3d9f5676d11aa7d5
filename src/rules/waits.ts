import { ACTIVE_STAGES, type Task, type Wait } from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { firstLine } from "../text.ts";
import { closeDecision } from "./decisions.ts";

/** Makes a step due. That is always safe: a step with nothing to do parks its task again. */
export function wake(tx: Transaction, task: Task): void {
  task.wakeAt = tx.now;
  task.waiting = null;
  tx.stirs = true;
}

/** A parked task holds no lease and no job slot. */
export function park(tx: Transaction, task: Task, wait: Wait, until: number | null = null): void {
  tx.log(task, { kind: "waiting", on: describeWait(wait) });
  parkUnlogged(task, wait, until);
}

/** For a wait that the log has told of already. */
export function parkUnlogged(task: Task, wait: Wait, until: number | null): void {
  task.wakeAt = until;
  task.waiting = wait;
}

/** The decision lapses if the task leaves its stage meanwhile. */
export function parkOnDecision(tx: Transaction, task: Task, id: string): void {
  task.decision = id;
  park(tx, task, { on: "decision", id });
}

/** However many tasks meet the limit, the run reaches it once. */
export async function parkAtLimit(tx: Transaction, task: Task, reason: string): Promise<void> {
  if ((await tx.anyWaitingOn(tx.run.id, "limit")) === undefined) {
    tx.log(null, { kind: "limit-reached", text: `To go on, the run needs ${reason}.` });
  }
  park(tx, task, { on: "limit", reason });
}

/** What a task shows while a machine tries again what failed. */
export function anotherTry(cause: string): Wait {
  return { on: "provider", reason: `another try, since ${firstLine(cause, 300)}` };
}

export function describeWait(wait: Wait): string {
  switch (wait.on) {
    case "children":
    case "all-children":
      return "its tasks";
    case "message":
      return "its tasks or an answer";
    case "answer":
      return "an answer";
    case "queue":
      return "the tasks that land before it";
    case "decision":
      return `decision ${wait.id}`;
    case "forge":
    case "limit":
    case "provider":
      return wait.reason;
  }
}

/** A pending child with no active sibling comes after a failure, so it cannot move. */
export function childCanMove(tx: Transaction, task: Task): Promise<boolean> {
  return tx.hasChild(task, ACTIVE_STAGES);
}

/** For the waits that a message or a child's end can finish. */
export async function waitIsOver(tx: Transaction, task: Task, wait: Wait): Promise<boolean> {
  const hasQuestion = task.worker.attempt.question !== null;
  switch (wait.on) {
    case "children":
      return (
        (await tx.hasMessage(task, "urgent")) ||
        !(await childCanMove(tx, task)) ||
        !(await tx.hasChild(task, ["pending", ...ACTIVE_STAGES], wait.from))
      );
    case "message":
      return (await tx.hasMessage(task)) || !(hasQuestion || (await childCanMove(tx, task)));
    case "all-children":
      return !(await childCanMove(tx, task));
    case "answer":
      return !hasQuestion;
    default:
      return false;
  }
}

export async function wakeIfOver(tx: Transaction, task: Task): Promise<void> {
  if (task.waiting !== null && (await waitIsOver(tx, task, task.waiting))) wake(tx, task);
}

export async function wakeThoseWaitingOn(tx: Transaction, decision: string): Promise<void> {
  for (const task of await tx.waitingOn("decision")) {
    if (task.waiting?.on === "decision" && task.waiting.id === decision) wake(tx, task);
  }
}

/** Closes a decision that nobody need answer now. Others that waited on it find out afresh. */
export async function withdrawDecision(tx: Transaction, id: string): Promise<void> {
  if (await closeDecision(tx, id, null)) await wakeThoseWaitingOn(tx, id);
}

/** Tells the person of something that is being tried again, once however often it is. */
export function noteTrouble(tx: Transaction, text: string): void {
  if (tx.run.trouble !== text) tx.log(null, { kind: "notice", text });
  tx.run.trouble = text;
}
