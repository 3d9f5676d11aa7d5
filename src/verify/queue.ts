import { moveTo } from "../plan/stages.ts";
import { park } from "../plan/waits.ts";
import type { Candidate, Evidence, Task } from "../records/task.ts";
import type { Transaction } from "../store/transaction.ts";

/** Each parent has one merge queue, first come first served. */
export function joinQueue(
  tx: Transaction,
  task: Task,
  candidate: Candidate,
  evidence: Evidence,
): Promise<void> {
  const ticket = tx.log(task, { kind: "accepted" });
  return moveTo(tx, task, { kind: "land", candidate, evidence, ticket });
}

/** If it is not, the task is parked, and whichever leaves the queue wakes the next. */
export async function isFirstInQueue(tx: Transaction, task: Task): Promise<boolean> {
  if (task.parent === null || (await tx.headOfQueue(task.parent)) === task) return true;
  park(tx, task, { on: "queue" });
  return false;
}
