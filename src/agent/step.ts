import type { Lease } from "../engine/lease.ts";
import type { Place } from "../engine/places.ts";
import { agentOf, type Task } from "../records/task.ts";
import { outsideAgentOf } from "../settings/agent-names.ts";
import type { Transaction } from "../store/transaction.ts";
import { settleCalls } from "./calls.ts";
import { compact, mustCompact } from "./compaction.ts";
import { startConversation } from "./conversations.ts";
import { clearObstacles } from "./obstacles.ts";
import { handOver } from "./outside-prompt.ts";
import { stepOutside } from "./outside-step.ts";
import { dropHold } from "./permission.ts";
import { readyToCall } from "./ready.ts";
import { getReply } from "./reply.ts";
import type { Duties, Turn } from "./turn.ts";

/** One step of a worker or a reviewer, by whichever agent the settings name now. */
export async function converse(lease: Lease, duties: Duties, place: Place): Promise<void> {
  const agent = agentOf(lease.task, duties.role);
  const turn: Turn = { lease, duties, place, conversation: await lease.conversationOf(agent) };
  const outside = outsideAgentOf(lease.terms.settings, duties.role);
  if (outside !== agent.outside?.name) return lease.write((tx, task) => takeOver(tx, task, turn));
  return outside === undefined ? stepBuiltIn(turn) : stepOutside(turn);
}

/** Settle its calls, tell it its messages, and get one reply. */
async function stepBuiltIn(turn: Turn): Promise<void> {
  const { lease, duties } = turn;
  if (!(await settleCalls(turn))) return;
  const name = await duties.hearing(lease, (tx, task, hear) => readyToCall(tx, task, turn, hear));
  if (name === undefined || name === outsideAgentOf(lease.terms.settings, duties.role)) return;
  const model = await lease.engine.model(name, lease.terms.settings);
  if (mustCompact(agentOf(lease.task, duties.role), model)) return compact(turn, model);
  if (await getReply(turn, model)) await settleCalls(turn);
}

/** One agent cannot read another's conversation, so it starts its own. */
async function takeOver(tx: Transaction, task: Task, turn: Turn): Promise<void> {
  const agent = agentOf(task, turn.duties.role);
  const { system, tools, history } = turn.conversation;
  await dropHold(tx, agent);
  await clearObstacles(tx, agent);
  agent.call = null;
  await startConversation(tx, agent, { system, tools: [...tools], brief: handOver(history) });
}
