// An outside agent's process does not outlast a hold. So it is told the person's answer in its next
// turn, and the answer is kept for when it asks for the same call again.
import { createHash } from "node:crypto";
import { readPermission } from "../attention/permission.ts";
import { park } from "../plan/waits.ts";
import type { Call, Ruling } from "../policy/ruling.ts";
import { outsideOf } from "../records/agent.ts";
import { agentOf, type Task } from "../records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { paragraphs } from "../text.ts";
import { type Asking, dropHold, withAnswer } from "./permission.ts";
import type { Turn } from "./turn.ts";

/** The same for a call that is made again, whatever id the agent then gives it. */
export function fingerprintOf({ command, tool, input }: Call): string {
  return createHash("sha256")
    .update(JSON.stringify(command ?? [tool, input]))
    .digest("hex");
}

/**
 * Tells the agent what a person said of its held call. False, and parked, if that is still owed.
 */
export async function tellAnswer(tx: Transaction, task: Task, turn: Turn): Promise<boolean> {
  const agent = agentOf(task, turn.duties.role);
  if (agent.call?.state !== "held") return true;
  const { id, decision } = agent.call;
  const found = await tx.findDecision(decision);
  if (found?.closedAt === null) {
    park(tx, task, { on: "decision", id: decision });
    return false;
  }
  agent.call = null;
  const permission = readPermission(found?.answer ?? "");
  if (permission === undefined) return true;
  outsideOf(agent).answered = { id, decision };
  const text = paragraphs(
    "Your turn was ended, and this call of yours was not run, so that a person could be asked.",
    found?.text,
    permission.allowed
      ? "They allow it, once. Make exactly that call again, and carry on."
      : "They deny it. Carry on without it.",
    permission.reason && `They say: ${permission.reason}`,
  );
  await tx.append(turn.conversation, { role: "user", text });
  return true;
}

/** A fresh ruling, with the kept answer if that is for this call. Consent is used up by it. */
export async function withKeptAnswer(
  tx: Transaction,
  task: Task,
  asking: Asking,
  fresh: Ruling,
): Promise<Ruling> {
  const agent = agentOf(task, asking.role);
  const outside = outsideOf(agent);
  if (outside.answered?.id === asking.id) agent.call = { ...outside.answered, state: "held" };
  const ruling = await withAnswer(tx, task, asking, fresh);
  if (ruling.kind === "hold") return ruling;
  if (ruling.kind === "pass" && agent.call !== null) outside.answered = null;
  await dropHold(tx, agent);
  return ruling;
}
