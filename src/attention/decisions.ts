import type { Decision } from "../records/decision.ts";
import type { Task } from "../records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { resetAfterLastDecision } from "./mode.ts";

export type DecisionRequest = Pick<Decision, "kind" | "subject" | "text"> &
  Partial<Pick<Decision, "to" | "options" | "recommended">>;

/** Opens a decision, or gives the open one with the same subject: a person owes a thing once. */
export async function openDecision(
  tx: Transaction,
  task: Task,
  request: DecisionRequest,
): Promise<Decision> {
  const open = await tx.openDecisions({ run: tx.run.id });
  const same = open.find(
    ({ kind, subject }) => kind === request.kind && subject === request.subject,
  );
  if (same !== undefined) return same;
  const decision = await tx.insertDecision({
    ...request,
    checkout: tx.run.checkout,
    run: tx.run.id,
    task: task.id,
    to: request.to ?? "facilitator",
    options: request.options ?? [],
    recommended: request.recommended ?? null,
    openedAt: tx.now,
    closedAt: null,
    answer: null,
  });
  const { id, kind, to, text } = decision;
  tx.log(task, { kind: "decision-opened", id, decision: kind, to, text });
  return decision;
}

/** With a null answer the decision is withdrawn. Gives undefined if it was closed already. */
export async function closeDecision(
  tx: Transaction,
  id: string,
  answer: string | null,
): Promise<Decision | undefined> {
  const decision = await tx.findDecision(id);
  if (decision === undefined || decision.closedAt !== null) return undefined;
  const closed = { ...decision, closedAt: tx.now, answer };
  await tx.saveDecision(closed);
  await resetAfterLastDecision(tx, closed);
  const task = decision.task === null ? null : await tx.task(decision.task);
  tx.log(task, { kind: "decision-closed", id, answer });
  return closed;
}
