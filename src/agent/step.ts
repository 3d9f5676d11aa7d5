import type { Lease } from "../engine/lease.ts";
import type { Hear } from "../engine/line.ts";
import type { Place } from "../engine/places.ts";
import { startAttempt } from "../plan/attempts.ts";
import { agentOf, type Task } from "../records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { settleCalls } from "./calls.ts";
import { compact, mustCompact } from "./compaction.ts";
import { whatIsDue } from "./due.ts";
import { definitionFor } from "./model-choice.ts";
import { failAttempt, modelOrPark } from "./obstacles.ts";
import { judgeProgress } from "./progress.ts";
import { getReply } from "./reply.ts";
import type { Duties, Turn } from "./turn.ts";

const CARRY_ON = "Your reply hit the output limit. Carry on, and send less at once.";

/** One step of the built-in agent: settle its calls, tell it its messages, and get one reply. */
export async function converse(lease: Lease, duties: Duties, place: Place): Promise<void> {
  const conversation = await lease.conversationOf(agentOf(lease.task, duties.role));
  const turn: Turn = { lease, duties, place, conversation };
  if (!(await settleCalls(turn))) return;
  const name = await duties.hearing(lease, (tx, task, hear) => readyToCall(tx, task, turn, hear));
  if (name === undefined) return;
  const model = await lease.engine.model(name, lease.terms.settings);
  if (mustCompact(agentOf(lease.task, duties.role), model)) return compact(turn, model);
  if (await getReply(turn, model)) await settleCalls(turn);
}

/** Gives the model to call, if a call is due and allowed. */
async function readyToCall(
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
  const maxSteps =
    definitionFor(task, duties.role, tx.terms).maxSteps ?? tx.terms.settings.max_steps;
  const progress = judgeProgress(conversation.history, agent.attempt, maxSteps);
  if (progress.kind === "abort") {
    await failAttempt(tx, task, duties, "aborted", progress.text);
    return undefined;
  }
  if (progress.kind !== "go-on") await tell(progress.text);
  agent.attempt.toldToWrapUp ||= progress.kind === "wrap-up";
  agent.attempt.activity = { kind: "model", text: "" };
  return modelOrPark(tx, task, duties.role);
}
