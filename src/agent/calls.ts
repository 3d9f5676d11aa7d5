import type { WorkspaceTool } from "../effects.ts";
import { isRefusal, MusterError } from "../errors.ts";
import type { ToolCall, ToolResult } from "../model/history.ts";
import { type Call, PASS } from "../policy/ruling.ts";
import { planIsOwed, proposePlan } from "../rules/approval.ts";
import { startAttempt } from "../rules/attempts.ts";
import { passOnQuestions } from "../rules/messages.ts";
import { describePlan } from "../rules/plan.ts";
import { park, waitIsOver } from "../rules/waits.ts";
import type { Shell } from "../shell/shell.ts";
import { type CallWait, isLive } from "../store/records/agent.ts";
import { agentOf, type Task } from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { clip, paragraphs } from "../text.ts";
import { placeAttachments } from "./attachments.ts";
import { fitResult } from "./compaction.ts";
import { type Step, type StoredTool, whatIsDue } from "./conversation.ts";
import { newRulesFor } from "./path-rules.ts";
import { answerToHold, dropHold, hold, ruleOn, withAnswer } from "./permission.ts";
import { setUpFor } from "./ready-workspace.ts";
import { parseInput } from "./tools/arguments.ts";
import { bash } from "./tools/bash.ts";
import { serveTaskCommand } from "./tools/task-command.ts";
import { WORKSPACE_TOOLS } from "./tools/workspace-tools.ts";
import { type Hear, pushFiles } from "./workspace.ts";

const CUT_OFF =
  "Not run: your reply hit the output limit, so this call may be incomplete. Send less at once.";
const STOPPED = "Not run: you were stopped before this call.";
const NOT_SERVED =
  "Not run: this tool's MCP server did not start again, or no longer has it. Go on without it.";
const NOT_ALLOWED = "No task was added: the person answered your plan with changes, which follow.";

/** Gives each call of the last reply its result, in order. False if the agent cannot go on yet. */
export async function settleCalls(step: Step): Promise<boolean> {
  const { lease, behaviour, conversation } = step;
  for (
    let due = whatIsDue(conversation.history);
    due.kind === "settle";
    due = whatIsDue(conversation.history)
  ) {
    // A tool would make the folder anew, and the few files in it would pass for the whole tree.
    if (!(await step.copy.files.exists())) return false;
    const { length } = conversation.history;
    await settle(step, due.call, due.cutOff);
    const agent = agentOf(lease.task, behaviour.role);
    if (!isLive(agent.attempt)) return false;
    if (conversation.history.length === length && lease.task.waiting !== null) return false;
  }
  return true;
}

async function settle(step: Step, call: ToolCall, cutOff: boolean): Promise<void> {
  const agent = agentOf(step.lease.task, step.behaviour.role);
  if (agent.call?.state === "waiting") return continueWait(step, call, agent.call.wait);
  const tool = await toolOf(step, call.name);
  const mayRepeat = tool !== undefined && "readsOnly" in tool && tool.readsOnly;
  if (agent.call?.state === "started" && !mayRepeat) return refuse(step, call, UNKNOWN);
  if (agent.attempt.steps === 0) return refuse(step, call, STOPPED);
  if (cutOff) return refuse(step, call, CUT_OFF);
  if (tool === undefined) {
    if (step.conversation.tools.some(({ name }) => name === call.name))
      return refuse(step, call, NOT_SERVED);
    const names = step.conversation.tools.map(({ name }) => name).join(", ");
    return refuse(step, call, `There is no tool ${JSON.stringify(call.name)}. You have: ${names}.`);
  }
  const parsed = parseInput(tool, call.input);
  if ("error" in parsed) return refuse(step, call, parsed.error);
  return "apply" in tool
    ? applyStored(step, call, tool, parsed.input)
    : runCall(step, { call, tool, input: parsed.input });
}

async function toolOf(
  { conversation, behaviour, lease, copy }: Step,
  name: string,
): Promise<WorkspaceTool | StoredTool | undefined> {
  if (!conversation.tools.some((offered) => offered.name === name)) return undefined;
  const own = [...WORKSPACE_TOOLS, ...behaviour.tools].find((tool) => tool.name === name);
  if (own !== undefined) return own;
  const served = await lease.effects.mcp.tools(lease, await copy.shell(), name);
  return served.find((tool) => tool.name === name);
}

async function applyStored(
  step: Step,
  call: ToolCall,
  tool: StoredTool,
  input: unknown,
): Promise<void> {
  const { lease, behaviour } = step;
  try {
    await tool.prepare?.(lease, input);
    await lease.write(async (tx, task) => {
      if (tool.plan !== undefined && planIsOwed(tx.instructions)) {
        if (await answerToHold(tx, task.worker)) throw new MusterError("refused", NOT_ALLOWED);
        const decision = await proposePlan(tx, tool.plan(input));
        return hold(tx, task, task.worker, { id: call.id, decision });
      }
      await begin(tx, task, step, call, tool.describe(input));
      const result = await tool.apply(tx, task, input);
      if (!("wait" in result)) return answer(tx, task, step, call, result);
      agentOf(task, behaviour.role).call = { id: call.id, state: "waiting", wait: result.wait };
    });
  } catch (error) {
    if (!isRefusal(error)) throw error;
    await refuse(step, call, error.message);
  }
}

/** A waiting call has first claim on the messages that end its wait. */
function continueWait(step: Step, call: ToolCall, wait: CallWait): Promise<void> {
  return step.behaviour.hearing(step.lease, async (tx, task, hear) => {
    startAttempt(tx, task, task.worker);
    if (await waitIsOver(tx, task, wait)) {
      return answer(tx, task, step, call, { text: await endOfWait(tx, task, wait, hear) });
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

function refuse(step: Step, call: ToolCall, text: string): Promise<void> {
  return step.lease.write(async (tx, task) => {
    if (agentOf(task, step.behaviour.role).call?.state !== "started")
      await begin(tx, task, step, call, call.name);
    return answer(tx, task, step, call, { text, isError: true, ms: 0 });
  });
}

// A call of a workspace tool: ruled on, marked as started, and only then run.

interface Use {
  call: ToolCall;
  tool: WorkspaceTool;
  input: unknown;
}

async function runCall(step: Step, use: Use): Promise<void> {
  const { lease, behaviour, conversation } = step;
  const { call, tool, input } = use;
  const { signal } = lease;
  await placeAttachments(step);
  await setUpFor(callOf(use), step);
  const shell = await step.copy.shell();
  // A reviewer's commands run the code under review, which must not be able to give the verdict.
  if (behaviour.role === "worker") serveTaskCommand(lease, behaviour);
  if (!(await startIfAllowed(step, use, shell))) return;
  const { clock } = lease.effects;
  const startedAt = clock.steadyNow();
  const result = await tool.run(input, { shell, signal, callId: `${conversation.id}.${call.id}` });
  const ms = Math.round(clock.steadyNow() - startedAt);
  const wasCut = signal.aborted && result.isError;
  const added = paragraphs(wasCut && UNKNOWN, await newRulesFor(callOf(use), step));
  const text = fitResult(result.text, agentOf(lease.task, behaviour.role));
  const saved = { ...result, ms, text: added ? paragraphs(text, added) : text };
  const recordFiles = tool.readsOnly ? undefined : await pushFiles(step);
  await lease.record((tx, task) => {
    recordFiles?.(tx, task);
    return answer(tx, task, step, call, saved);
  });
  signal.throwIfAborted();
}

/**
 * False if the call is held or refused. The mark is durable before the call runs, so after a crash
 * a call without one is known not to have run, and one with it is never run again.
 */
async function startIfAllowed(step: Step, use: Use, shell: Shell): Promise<boolean> {
  const { lease, behaviour } = step;
  const { call, tool, input } = use;
  const asking = { role: behaviour.role, id: call.id, call: callOf(use) };
  const wasAllowed = agentOf(lease.task, asking.role).call?.state === "started";
  const fresh = wasAllowed ? PASS : await ruleOn(lease, asking, shell);
  return lease.write(async (tx, task) => {
    const ruling = await withAnswer(tx, task, asking, fresh);
    if (ruling.kind === "hold") return false;
    await begin(tx, task, step, call, tool.describe(input));
    if (ruling.kind === "refuse") {
      await answer(tx, task, step, call, { text: ruling.reason, isError: true });
      return false;
    }
    const agent = agentOf(task, asking.role);
    agent.call = { id: call.id, state: "started" };
    agent.hasJobs ||= tool.startsJob?.(input) ?? false;
    task.unsandboxed ||= !shell.sandboxed || tool.isOutsideSandbox === true;
    return true;
  });
}

function callOf({ tool: { name, readsOnly }, input }: Use): Call {
  const command = name === bash.name ? bash.input.parse(input).command : undefined;
  return { tool: name, input, command, readsOnly };
}

const UNKNOWN =
  "Outcome unknown: Muster was interrupted during this call, and did not run it again. It may have " +
  "done none, some or all of its work, and its processes and your background jobs were ended. " +
  "Check before you repeat it.";

async function begin(
  tx: Transaction,
  task: Task,
  { behaviour }: Step,
  call: ToolCall,
  text: string,
): Promise<void> {
  const { role } = behaviour;
  const agent = agentOf(task, role);
  await dropHold(tx, agent);
  startAttempt(tx, task, agent);
  agent.attempt.toolCalls += 1;
  agent.attempt.activity = { kind: "tool", name: call.name, text };
  tx.log(task, { kind: "tool-started", role, call: call.id, name: call.name, text });
}

async function answer(
  tx: Transaction,
  task: Task,
  step: Step,
  call: ToolCall,
  { ms, ...result }: ToolResult & { ms?: number },
): Promise<void> {
  const { role } = step.behaviour;
  const agent = agentOf(task, role);
  agent.call = null;
  if (isLive(agent.attempt)) agent.attempt.activity = { kind: "model", text: "" };
  await tx.append(step.conversation, { role: "tool", callId: call.id, ...result });
  const ended = { isError: result.isError ?? false, text: clip(result.text, 400), ms };
  tx.log(task, { kind: "tool-ended", role, call: call.id, name: call.name, ...ended });
}
