import type { Hear } from "../engine/line.ts";
import { startAttempt } from "../plan/attempts.ts";
import { agentOf, type Task } from "../records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { whatIsDue } from "./due.ts";
import { definitionFor } from "./model-choice.ts";
import { failAttempt, modelOrPark } from "./obstacles.ts";
import { type Judgement, judgeProgress } from "./progress.ts";
import type { Turn } from "./turn.ts";

const CARRY_ON = "Your reply hit the output limit. Carry on, and send less at once.";

/** Gives the model or outside agent to call, if a call is due and allowed. */
export async function readyToCall(
  tx: Transaction,
  task: Task,
  turn: Turn,
  hear: Hear,
): Promise<string | undefined> {
  const { duties, conversation } = turn;
  const agent = agentOf(task, duties.role);
  const tell = (text: string): Promise<void> => tx.append(conversation, { role: "user", text });
  startAttempt(tx, task, agent);
  const heard = await hear();
  const last = conversation.history.at(-1);
  if (heard !== "") await tell(heard);
  else if (last?.role === "assistant" && last.cutOff) await tell(CARRY_ON);
  if (whatIsDue(conversation.history).kind === "nothing") {
    await duties.onReport(tx, task, conversation);
    return undefined;
  }
  const progress = progressOf(tx, task, turn);
  if (progress.kind === "abort") {
    await failAttempt(tx, task, duties, "aborted", progress.text);
    return undefined;
  }
  if (progress.kind !== "go-on") await tell(progress.text);
  agent.attempt.toldToWrapUp ||= progress.kind === "wrap-up";
  agent.attempt.activity = { kind: "model", text: "" };
  return modelOrPark(tx, task, duties.role);
}

export function progressOf({ terms }: Transaction, task: Task, turn: Turn): Judgement {
  const { role } = turn.duties;
  const maxSteps = definitionFor(task, role, terms).maxSteps ?? terms.settings.max_steps;
  return judgeProgress(turn.conversation.history, agentOf(task, role).attempt, maxSteps);
}
