import type { ToolCall, ToolResult } from "../model/history.ts";
import { startAttempt } from "../plan/attempts.ts";
import { isLive } from "../records/attempt.ts";
import { agentOf, type Task } from "../records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { clip } from "../text.ts";
import { dropHold } from "./permission.ts";
import type { Turn } from "./turn.ts";

export const UNKNOWN =
  "Outcome unknown: Muster was interrupted during this call, and did not run it again. It may have " +
  "done none, some or all of its work, and its processes and your background jobs were ended. " +
  "Check before you repeat it.";

export async function begin(
  tx: Transaction,
  task: Task,
  { duties }: Turn,
  call: ToolCall,
  text: string,
): Promise<void> {
  const { role } = duties;
  const agent = agentOf(task, role);
  await dropHold(tx, agent);
  startAttempt(tx, task, agent);
  agent.attempt.toolCalls += 1;
  agent.attempt.activity = { kind: "tool", name: call.name, text };
  tx.log(task, { kind: "tool-started", role, call: call.id, name: call.name, text });
}

export async function answer(
  tx: Transaction,
  task: Task,
  turn: Turn,
  call: ToolCall,
  result: ToolResult,
): Promise<void> {
  const { role } = turn.duties;
  const agent = agentOf(task, role);
  agent.call = null;
  if (isLive(agent.attempt)) agent.attempt.activity = { kind: "model", text: "" };
  await tx.append(turn.conversation, { role: "tool", callId: call.id, ...result });
  const ended = { isError: result.isError ?? false, text: clip(result.text, 400) };
  tx.log(task, { kind: "tool-ended", role, call: call.id, name: call.name, ...ended });
}
