import { attemptsOf } from "../store/records/agent.ts";
import type { Message, StoredMessage } from "../store/records/message.ts";
import type { Run } from "../store/records/run.ts";
import type { Task } from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { clip, firstLine, paragraphs } from "../text.ts";
import { wakeIfOver } from "./waits.ts";

/** Shared among the children's messages of one delivery, so that a large plan still fits. */
const DELIVERY_CHARACTERS = 200_000;
const LEAST_CHARACTERS = 200;
const MOST_LANDINGS_IN_FULL = 1000;

export async function post(tx: Transaction, to: Task, message: Message): Promise<void> {
  const id = tx.log(to, {
    kind: "message",
    from: senderOf(message),
    text: clip(message.text, 4000),
  });
  await tx.addMessage(to, { ...message, id });
  await wakeIfOver(tx, to);
}

/**
 * Takes messages from the inbox, and words them for the worker. The caller writes the text into
 * its history in the same transaction. Empty if there were none.
 */
export async function consume(
  tx: Transaction,
  task: Task,
  which: Parameters<Transaction["takeMessages"]>[1],
): Promise<string> {
  const messages = await tx.takeMessages(task, which);
  for (const message of messages) await noteDelivery(tx, task, message);
  const others = messages.filter((message) => !(message.kind === "outcome" && message.landed));
  const landings = messages.length - others.length;
  const told = landings > MOST_LANDINGS_IN_FULL ? others : messages;
  const share = Math.max(LEAST_CHARACTERS, Math.floor(DELIVERY_CHARACTERS / told.length));
  const counted =
    told === others && `${landings} tasks are done, and their work is in your workspace.`;
  return paragraphs(counted, told.map((message) => word(message, share, tx.run)).join("\n\n"));
}

async function noteDelivery(tx: Transaction, task: Task, message: StoredMessage): Promise<void> {
  if (message.kind === "outcome") {
    const attempts = attemptsOf((await tx.task(message.from)).worker);
    const attempt = attempts.find(({ number }) => number === message.attempt);
    if (attempt !== undefined) attempt.deliveredAt = tx.now;
  }
  if (message.kind === "question") task.worker.asked.push(message.from);
  if (message.kind === "person") {
    if (message.effort) task.worker.attempt.effort = message.effort;
    tx.log(task, { kind: "message-read", message: message.id, text: firstLine(message.text) });
  }
}

function senderOf(message: Message): string {
  if ("from" in message) return message.from;
  return ["person", "parent", "answer"].includes(message.kind) ? message.kind : "muster";
}

function word(message: Message, share: number, { isQuestion }: Run): string {
  switch (message.kind) {
    case "person":
      if (isQuestion)
        return `The person follows up. Your next answer is shown alone:\n${message.text}`;
      return `Message from the person. It amends the ask, and the latest wins:\n${message.text}`;
    case "parent":
      return `Message from your parent:\n${message.text}`;
    case "answer":
      return `Answer to your question:\n${message.text}`;
    case "update":
      return `Update from task ${message.from}:\n${clip(message.text, share)}`;
    case "question":
      return `Task ${message.from} asks, and waits for you to answer with send:\n${message.text}`;
    case "outcome":
      return clip(message.text, share);
    case "feedback":
    case "failed-checks":
    case "notice":
      return message.text;
  }
}
