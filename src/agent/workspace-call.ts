// A call of a workspace tool: ruled on, marked as started, and only then run.

import { shellIn } from "../engine/places.ts";
import { callsOf, type Reply, type ToolCall } from "../model/history.ts";
import { type Call, PASS, type Ruling } from "../policy/ruling.ts";
import { isLive } from "../records/attempt.ts";
import { agentOf, type Task } from "../records/task.ts";
import type { Shell } from "../shell/shell.ts";
import type { Transaction } from "../store/transaction.ts";
import { paragraphs } from "../text.ts";
import { bash } from "../tools/bash.ts";
import { parseInput } from "../tools/spec.ts";
import type { WorkspaceTool } from "../tools/tool.ts";
import { WORKSPACE_TOOLS } from "../tools/workspace-tools.ts";
import { answer, begin, UNKNOWN } from "./call-records.ts";
import { type Asking, ruleOn, withAnswer } from "./permission.ts";
import { pushFiles } from "./pushed-files.ts";
import { serveTaskCommand } from "./task-command.ts";
import type { Turn } from "./turn.ts";

interface Use {
  call: ToolCall;
  tool: WorkspaceTool;
  input: unknown;
}

interface Ruled extends Use {
  shell: Shell;
  asking: Asking;
  fresh: Ruling;
}

export async function runCall(turn: Turn, use: Use): Promise<void> {
  const ruled = await rule(turn, use);
  if (await turn.lease.write((tx, task) => markStarted(tx, task, turn, ruled)))
    await execute(turn, ruled);
}

/**
 * Saves a reply. If its first call may start at once, the same commit marks it as started, which
 * spares a sync, and it is run. False if that call has ended the attempt.
 */
export async function saveAndRunFirst(
  turn: Turn,
  reply: Reply,
  save: (tx: Transaction, task: Task) => Promise<void>,
): Promise<boolean> {
  const { lease, duties } = turn;
  const { termsVersion } = lease.run;
  // No fault may cost the reply. It is met again when the call is settled.
  const first = await passedAtOnce(turn, reply).catch(() => undefined);
  const hasStarted = await lease.record(async (tx, task) => {
    await save(tx, task);
    const rulingHolds = tx.run.termsVersion === termsVersion && lease.mayMove(task);
    return first !== undefined && rulingHolds && markStarted(tx, task, turn, first);
  });
  if (first === undefined || !hasStarted) return true;
  await execute(turn, first);
  return isLive(agentOf(lease.task, duties.role).attempt);
}

/** A gate can take seconds, which a reply must not spend unsaved. */
async function passedAtOnce(turn: Turn, reply: Reply): Promise<Ruled | undefined> {
  const { lease, conversation, place } = turn;
  const [call] = callsOf(reply);
  const tool = WORKSPACE_TOOLS.find(({ name }) => name === call?.name);
  if (!call || !tool || reply.cutOff || lease.terms.settings.gate) return undefined;
  if (!conversation.tools.some(({ name }) => name === tool.name)) return undefined;
  const parsed = parseInput(tool, call.input);
  if ("error" in parsed || !(await place.copy.exists())) return undefined;
  const ruled = await rule(turn, { call, tool, input: parsed.input });
  return ruled.fresh.kind === "pass" ? ruled : undefined;
}

async function rule({ lease, duties, place }: Turn, use: Use): Promise<Ruled> {
  const shell = await shellIn(place);
  serveTaskCommand(lease, duties);
  const asking = { role: duties.role, id: use.call.id, call: callOf(use) };
  const wasAllowed = agentOf(lease.task, duties.role).call?.state === "started";
  return { ...use, shell, asking, fresh: wasAllowed ? PASS : await ruleOn(lease, asking, shell) };
}

/** False if the call is held or refused. */
async function markStarted(
  tx: Transaction,
  task: Task,
  turn: Turn,
  ruled: Ruled,
): Promise<boolean> {
  const { call, tool, input, shell, asking, fresh } = ruled;
  const ruling = await withAnswer(tx, task, asking, fresh);
  if (ruling.kind === "hold") return false;
  await begin(tx, task, turn, call, tool.describe(input));
  if (ruling.kind === "refuse") {
    await answer(tx, task, turn, call, { text: ruling.reason, isError: true });
    return false;
  }
  const agent = agentOf(task, asking.role);
  agent.call = { id: call.id, state: "started" };
  agent.hasJobs ||= tool.startsJob?.(input) ?? false;
  task.unsandboxed ||= !shell.sandboxed || tool.isOutsideSandbox === true;
  return true;
}

async function execute(turn: Turn, { call, tool, input, shell }: Ruled): Promise<void> {
  const { lease, conversation } = turn;
  const { signal } = lease;
  const result = await tool.run(input, { shell, signal, callId: `${conversation.id}.${call.id}` });
  const wasCut = signal.aborted && result.isError;
  const saved = wasCut ? { ...result, text: paragraphs(result.text, UNKNOWN) } : result;
  const recordFiles = tool.readsOnly ? undefined : await pushFiles(turn);
  await lease.record((tx, task) => {
    recordFiles?.(task);
    return answer(tx, task, turn, call, saved);
  });
  signal.throwIfAborted();
}

function callOf({ tool: { name, readsOnly }, input }: Use): Call {
  const command = name === bash.name ? bash.input.parse(input).command : undefined;
  return { tool: name, input, command, readsOnly };
}
