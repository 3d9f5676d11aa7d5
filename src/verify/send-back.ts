import { close } from "../plan/endings.ts";
import { post } from "../plan/inbox.ts";
import { returnToWork } from "../plan/stages.ts";
import type { Task } from "../records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { clip, paragraphs } from "../text.ts";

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
    "Put this right, then report again on the whole task.",
  );
  await post(tx, task, { kind: by === "checks" ? "failed-checks" : "feedback", text });
  if (task.fixes >= tx.terms.settings.max_fixes) {
    const tries =
      task.fixes === 1 ? " after 1 fix" : task.fixes > 1 ? ` after ${task.fixes} fixes` : "";
    return close(tx, task, {
      status: "failed",
      text: paragraphs(`The work was not accepted${tries}.`, evidence),
    });
  }
  task.fixes += 1;
  tx.log(task, { kind: "sent-back", fix: task.fixes, text: clip(evidence, 4000) });
  await returnToWork(tx, task);
}
