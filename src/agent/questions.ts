import { answerQuestion, ask, passOnQuestions } from "../plan/messages.ts";
import type { Question } from "../records/attempt.ts";
import type { Task } from "../records/task.ts";
import type { Transaction } from "../store/transaction.ts";

const ASSUME =
  "Nobody can answer, since this run is unattended: assume, and say so in your report.";

/** In an unattended run, a question that would reach a person is answered at once. */
export async function askOrAssume(
  tx: Transaction,
  task: Task,
  question: Omit<Question, "decision">,
): Promise<void> {
  const parent = question.to === "parent" ? await tx.parentOf(task) : null;
  const isHeard = !tx.terms.settings.unattended || (parent?.worker.conversations ?? 0) > 0;
  await (isHeard ? ask(tx, task, question) : answerQuestion(tx, task, ASSUME));
}

/** The same for the questions that a parent leaves unanswered. */
export async function passOnOrAssume(tx: Transaction, parent: Task): Promise<void> {
  if (!tx.terms.settings.unattended) return passOnQuestions(tx, parent);
  for (const id of parent.worker.asked.splice(0)) {
    const child = await tx.task(id);
    if (child.worker.attempt.question !== null) await answerQuestion(tx, child, ASSUME);
  }
}
