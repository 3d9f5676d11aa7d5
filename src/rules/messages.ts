import { MusterError } from "../errors.ts";
import type { Question } from "../store/records/agent.ts";
import type { Addressee } from "../store/records/decision.ts";
import type { Message } from "../store/records/message.ts";
import type { Task } from "../store/records/task.ts";
import { ENDING_STAGES, endingOf } from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { openDecision } from "./decisions.ts";
import { requireNotDiscarded } from "./discard.ts";
import { delegatorOf } from "./files.ts";
import { post } from "./inbox.ts";
import { reopen, updateStage, withdrawCandidate } from "./stages.ts";
import { withdrawDecision } from "./waits.ts";

const ASSUME =
  "Nobody can answer, since this run is unattended: assume, and say so in your report.";

type Instruction = Extract<Message, { kind: "person" | "parent" }>;

/** A message from a person or a parent, which also puts a worker that has ended back to work. */
export async function instruct(tx: Transaction, task: Task, message: Instruction): Promise<void> {
  if (message.kind === "person") requireNotDiscarded(tx.run);
  if (task.parent === null && tx.run.tries !== undefined) return instructTries(tx, task, message);
  if (message.kind === "person") await amend(tx, task, message.text);
  const { question } = task.worker.attempt;
  if (message.kind === "parent" && question !== null && question.to === "parent") {
    return answerQuestion(tx, task, message.text);
  }
  await post(tx, task, message);
  if (task.stage.kind === "close" && message.kind === "parent")
    updateStage(task, { ...task.stage, reopen: true });
  else await putToWork(tx, task);
}

/**
 * A message to a run of tries is for the chosen one, and until then for all. Those that have failed
 * or been stopped keep it for a resume, unless no other is left.
 */
async function instructTries(tx: Transaction, root: Task, message: Instruction): Promise<void> {
  if (tx.run.choice !== undefined) return instruct(tx, await tx.task(tx.run.choice.task), message);
  await amend(tx, root, message.text);
  const tries = await tx.children(root);
  for (const each of tries) await post(tx, each, message);
  await putToWork(tx, root);
  const left = tries.filter((each) => (endingOf(each)?.status ?? "done") === "done");
  for (const each of left.length > 0 ? left : tries) await putToWork(tx, each);
}

/** A child can land only while its parent is at work, so those above it go on too. */
export async function putToWork(tx: Transaction, task: Task): Promise<void> {
  const parent = await tx.parentOf(task);
  if (parent !== null) await putToWork(tx, parent);
  if (ENDING_STAGES.includes(task.stage.kind)) {
    throw new MusterError("refused", `Task ${task.id} is just ending. Try again in a moment.`);
  }
  await reopen(tx, task);
  await withdrawCandidate(tx, task);
}

/** Records a person's words for the briefs and reviews that follow. */
export function amend(tx: Transaction, task: Task, text: string): Promise<void> {
  return tx.changeInstructions({
    amendments: [...tx.instructions.amendments, { task: task.id, try: task.try, text }],
  });
}

export async function ask(
  tx: Transaction,
  task: Task,
  asked: Omit<Question, "decision">,
): Promise<void> {
  task.worker.attempt.question = { ...asked, decision: null };
  const parent = await delegatorOf(tx, task);
  if (asked.to !== "parent") return askPerson(tx, task, asked.to);
  // Until the tasks of a plan file have run, `root` has no conversation to hear it in.
  if (parent === null || parent.worker.conversations === 0)
    return askPerson(tx, task, "facilitator");
  const options = asked.options.length > 0 ? `\nOptions: ${asked.options.join(" | ")}` : "";
  const recommended = asked.recommended === null ? "" : `\nIt recommends: ${asked.recommended}`;
  await post(tx, parent, {
    kind: "question",
    from: task.id,
    text: asked.text + options + recommended,
  });
}

/**
 * For a parent that is about to wait: what it heard and left unanswered goes to the facilitator.
 */
export async function passOnQuestions(tx: Transaction, parent: Task): Promise<void> {
  for (const id of parent.worker.asked.splice(0)) {
    const child = await tx.task(id);
    if (child.worker.attempt.question?.decision === null) await askPerson(tx, child, "facilitator");
  }
}

async function askPerson(tx: Transaction, task: Task, to: Addressee): Promise<void> {
  const { question } = task.worker.attempt;
  if (question === null) return;
  if (tx.settings.unattended) return answerQuestion(tx, task, ASSUME);
  const { text, options, recommended } = question;
  const request = { kind: "question", subject: task.id, to, text, options, recommended } as const;
  question.decision = (await openDecision(tx, task, request)).id;
}

export async function answerQuestion(tx: Transaction, task: Task, text: string): Promise<void> {
  const decision = task.worker.attempt.question?.decision;
  task.worker.attempt.question = null;
  if (decision) await withdrawDecision(tx, decision);
  const parent = await tx.parentOf(task);
  if (parent !== null) parent.worker.asked = parent.worker.asked.filter((id) => id !== task.id);
  await post(tx, task, { kind: "answer", text });
}
