import { MusterError } from "../errors.ts";
import type { Decision } from "../store/records/decision.ts";
import { newsOf } from "../store/records/decision.ts";
import type { Task } from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import type { Writer } from "../store/writer.ts";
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
  const owner = { checkout: tx.run.checkout, run: tx.run.id, task: task.id };
  const decision = await insert(tx, request, { ...owner, openedAt: tx.now });
  const { id, kind, to, text } = decision;
  tx.log(task, { kind: "decision-opened", id, decision: kind, to, text });
  return decision;
}

/** Opens a decision that belongs to no run, and so is in no log. */
export async function openLoneDecision(
  writer: Writer,
  checkout: string,
  request: DecisionRequest,
): Promise<Decision> {
  const openedAt = await writer.time();
  const decision = await insert(writer, request, { checkout, run: null, task: null, openedAt });
  await writer.addCursor(newsOf(decision), 0);
  writer.news.push(newsOf(decision));
  return decision;
}

/** With a null answer the decision is withdrawn. Gives undefined if it was closed already. */
export async function closeDecision(
  tx: Transaction,
  id: string,
  answer: string | null,
): Promise<Decision | undefined> {
  const closed = await close(tx, id, { answer, closedAt: tx.now });
  if (closed === undefined) return undefined;
  const task = closed.task === null ? null : await tx.task(closed.task);
  tx.log(task, { kind: "decision-closed", id, answer });
  return closed;
}

/** `closeDecision` for one that belongs to no run. */
export async function closeLoneDecision(
  writer: Writer,
  id: string,
  answer: string | null,
): Promise<Decision | undefined> {
  return close(writer, id, { answer, closedAt: await writer.time() });
}

function insert(
  writer: Writer,
  request: DecisionRequest,
  origin: Pick<Decision, "checkout" | "run" | "task" | "openedAt">,
): Promise<Decision> {
  return writer.insertDecision({
    ...request,
    ...origin,
    to: request.to ?? "facilitator",
    options: request.options ?? [],
    recommended: request.recommended ?? null,
    closedAt: null,
    answer: null,
  });
}

async function close(
  writer: Writer,
  id: string,
  ending: Pick<Decision, "answer" | "closedAt">,
): Promise<Decision | undefined> {
  const decision = await writer.findDecision(id);
  if (decision === undefined || decision.closedAt !== null) return undefined;
  const closed = { ...decision, ...ending };
  await writer.saveDecision(closed);
  await resetAfterLastDecision(writer, closed);
  return closed;
}

/** An answer's first word in lower case, and what follows it. */
export function splitAnswer(answer: string): { word: string; rest: string } {
  const [, word = "", rest = ""] = /^(\S+)\s*(.*)$/s.exec(answer.trim()) ?? [];
  return { word: word.toLowerCase(), rest };
}

interface Permission {
  allowed: boolean;
  reason: string;
}

export const PERMISSION_OPTIONS = ["allow", "deny"];

/** Only the word `allow` consents. */
export function readPermission(answer: string): Permission | undefined {
  if (/^allow$/i.test(answer.trim())) return { allowed: true, reason: "" };
  const denied = /^deny\b[\s:,.]*(.*)$/is.exec(answer.trim());
  return denied === null ? undefined : { allowed: false, reason: denied[1] ?? "" };
}

export function requirePermission(answer: string): Permission {
  const permission = readPermission(answer);
  if (permission !== undefined) return permission;
  throw new MusterError("input", "This decision takes allow, or deny with a reason if you like.");
}
