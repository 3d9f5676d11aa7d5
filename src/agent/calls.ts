import type { Hear } from "../engine/line.ts";
import { isRefusal, MusterError } from "../errors.ts";
import type { ToolCall } from "../model/history.ts";
import { planIsOwed, proposePlan } from "../plan/approval.ts";
import { startAttempt } from "../plan/attempts.ts";
import { passOnQuestions } from "../plan/messages.ts";
import { describePlan } from "../plan/plan-state.ts";
import { park, waitIsOver } from "../plan/waits.ts";
import type { CallWait } from "../records/agent.ts";
import { isLive } from "../records/attempt.ts";
import { agentOf, type Task } from "../records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { paragraphs } from "../text.ts";
import { parseInput } from "../tools/spec.ts";
import type { WorkspaceTool } from "../tools/tool.ts";
import { WORKSPACE_TOOLS } from "../tools/workspace-tools.ts";
import { answer, begin, UNKNOWN } from "./call-records.ts";
import { whatIsDue } from "./due.ts";
import { answerToHold, hold } from "./permission.ts";
import type { StoredTool, Turn } from "./turn.ts";
import { runCall } from "./workspace-call.ts";

const CUT_OFF =
  "Not run: your reply hit the output limit, so this call may be incomplete. Send less at once.";
const STOPPED = "Not run: you were stopped before this call.";
const NOT_ALLOWED = "No task was added: the person answered your plan with changes, which follow.";

/** Gives each call of the last reply its result, in order. False if the agent cannot go on yet. */
export async function settleCalls(turn: Turn): Promise<boolean> {
  const { lease, duties, conversation } = turn;
  for (
    let due = whatIsDue(conversation.history);
    due.kind === "settle";
    due = whatIsDue(conversation.history)
  ) {
    // A tool would make the folder anew, and the few files in it would pass for the whole tree.
    if (!(await turn.place.copy.exists())) return false;
    const { length } = conversation.history;
    await settle(turn, due.call, due.cutOff);
    const agent = agentOf(lease.task, duties.role);
    if (!isLive(agent.attempt)) return false;
    if (conversation.history.length === length && lease.task.waiting !== null) return false;
  }
  return true;
}

async function settle(turn: Turn, call: ToolCall, cutOff: boolean): Promise<void> {
  const agent = agentOf(turn.lease.task, turn.duties.role);
  if (agent.call?.state === "waiting") return continueWait(turn, call, agent.call.wait);
  const tool = await toolOf(turn, call.name);
  const mayRepeat = tool !== undefined && "readsOnly" in tool && tool.readsOnly;
  if (agent.call?.state === "started" && !mayRepeat) return refuse(turn, call, UNKNOWN);
  if (agent.attempt.steps === 0) return refuse(turn, call, STOPPED);
  if (cutOff) return refuse(turn, call, CUT_OFF);
  if (tool === undefined) {
    const names = turn.conversation.tools.map(({ name }) => name).join(", ");
    return refuse(turn, call, `There is no tool ${JSON.stringify(call.name)}. You have: ${names}.`);
  }
  const parsed = parseInput(tool, call.input);
  if ("error" in parsed) return refuse(turn, call, parsed.error);
  return "apply" in tool
    ? applyStored(turn, call, tool, parsed.input)
    : runCall(turn, { call, tool, input: parsed.input });
}

async function toolOf(
  { conversation, duties, lease }: Turn,
  name: string,
): Promise<WorkspaceTool | StoredTool | undefined> {
  if (!conversation.tools.some((offered) => offered.name === name)) return undefined;
  const own = [...WORKSPACE_TOOLS, ...duties.tools].find((tool) => tool.name === name);
  return (
    own ?? (await lease.engine.mcp.tools(lease.terms.settings)).find((tool) => tool.name === name)
  );
}

async function applyStored(
  turn: Turn,
  call: ToolCall,
  tool: StoredTool,
  input: unknown,
): Promise<void> {
  const { lease, duties } = turn;
  try {
    await tool.prepare?.(lease, input);
    await lease.write(async (tx, task) => {
      if (tool.plan !== undefined && planIsOwed(tx.terms)) {
        if (await answerToHold(tx, task.worker)) throw new MusterError("refused", NOT_ALLOWED);
        const decision = await proposePlan(tx, tool.plan(input));
        return hold(tx, task, task.worker, { id: call.id, decision });
      }
      await begin(tx, task, turn, call, tool.describe(input));
      const result = await tool.apply(tx, task, input);
      if (!("wait" in result)) return answer(tx, task, turn, call, result);
      agentOf(task, duties.role).call = { id: call.id, state: "waiting", wait: result.wait };
    });
  } catch (error) {
    if (!isRefusal(error)) throw error;
    await refuse(turn, call, error.message);
  }
}

/** A waiting call has first claim on the messages that end its wait. */
function continueWait(turn: Turn, call: ToolCall, wait: CallWait): Promise<void> {
  return turn.duties.hearing(turn.lease, async (tx, task, hear) => {
    startAttempt(tx, task, task.worker);
    if (await waitIsOver(tx, task, wait)) {
      return answer(tx, task, turn, call, { text: await endOfWait(tx, task, wait, hear) });
    }
    await passOnQuestions(tx, task);
    park(tx, task, wait);
  });
}

async function endOfWait(tx: Transaction, task: Task, wait: CallWait, hear: Hear): Promise<string> {
  if (wait.on === "children") return paragraphs(await hear(), await describePlan(tx, task));
  return (
    (await hear("answer")) || "You were stopped before an answer came. Ask again if you need one."
  );
}

function refuse(turn: Turn, call: ToolCall, text: string): Promise<void> {
  return turn.lease.write(async (tx, task) => {
    if (agentOf(task, turn.duties.role).call?.state !== "started")
      await begin(tx, task, turn, call, call.name);
    return answer(tx, task, turn, call, { text, isError: true });
  });
}
