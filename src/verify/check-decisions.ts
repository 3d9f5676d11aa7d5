import { type DecisionRequest, openDecision } from "../attention/decisions.ts";
import { PERMISSION_OPTIONS, requirePermission } from "../attention/permission.ts";
import { CHANGED_TESTS } from "../plan/answers.ts";
import { withRuling } from "../plan/check-rulings.ts";
import { park } from "../plan/waits.ts";
import type { CheckResult } from "../records/receipt.ts";
import type { Candidate, Evidence, Task } from "../records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { bullets, paragraphs, tail } from "../text.ts";
import { joinQueue } from "./queue.ts";
import { wordUnaccepted } from "./review.ts";
import { sendBack } from "./send-back.ts";

export function askAboutRedBase(tx: Transaction, task: Task, onBase: CheckResult): Promise<void> {
  if (tx.terms.settings.unattended)
    return tx.changeTerms(withRuling(tx.terms, onBase.command, "fix"));
  const text = paragraphs(
    `Muster inferred the check \`${onBase.command}\`, and it fails without this run's work too:`,
    tail(onBase.output.trim(), 600),
    "Answer fix to have the agent make it pass, waive to go on without it, or replace and a command.",
  );
  return waitFor(tx, task, {
    kind: "check",
    subject: onBase.command,
    text,
    options: ["fix", "waive"],
  });
}

export function askAboutChangedTests(
  tx: Transaction,
  task: Task,
  candidate: Candidate,
  evidence: Evidence,
): Promise<void> {
  if (tx.terms.settings.unattended) return sendBack(tx, task, wordUnaccepted(evidence.toAccept));
  task.stage = { kind: "check", candidate, evidence };
  const text = paragraphs(
    `The checks pass only with task ${task.id}'s changes to these files, and review is off:\n${bullets(evidence.toAccept)}`,
    `Read them with \`muster diff ${task.run}/${task.id}\`. Allow them only if the ask requires them.`,
  );
  return waitFor(tx, task, {
    kind: "check",
    subject: CHANGED_TESTS + task.id,
    text,
    options: PERMISSION_OPTIONS,
  });
}

/** Acts on the decision that the check stage waited for. True if the checks should now run. */
export async function afterDecision(tx: Transaction, task: Task): Promise<boolean> {
  const decision = task.decision === null ? undefined : await tx.findDecision(task.decision);
  if (decision?.closedAt === null) {
    park(tx, task, { on: "decision", id: decision.id });
    return false;
  }
  task.decision = null;
  const { stage } = task;
  if (stage.kind !== "check" || stage.evidence === undefined || !decision?.answer) return true;
  const { allowed, reason } = requirePermission(decision.answer);
  if (allowed) await joinQueue(tx, task, stage.candidate, stage.evidence);
  else
    await sendBack(
      tx,
      task,
      paragraphs(wordUnaccepted(stage.evidence.toAccept), reason && `The person says: ${reason}`),
    );
  return false;
}

async function waitFor(tx: Transaction, task: Task, request: DecisionRequest): Promise<void> {
  task.decision = (await openDecision(tx, task, request)).id;
  park(tx, task, { on: "decision", id: task.decision });
}
