import type { Lease } from "../effects.ts";
import { type Call, PASS, type Ruling } from "../policy/ruling.ts";
import { planIsOwed } from "../rules/approval.ts";
import { openDecision, PERMISSION_OPTIONS, readPermission } from "../rules/decisions.ts";
import { park, withdrawDecision } from "../rules/waits.ts";
import type { Shell } from "../shell/shell.ts";
import type { Agent } from "../store/records/agent.ts";
import type { Role } from "../store/records/event.ts";
import { agentOf, type Task } from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { fenced, paragraphs } from "../text.ts";

const UNTIL_ALLOWED = "You only read until a person allows your plan: reply with it first.";

export interface Asking {
  role: Role;
  /** Unique among the agent's calls. */
  id: string;
  call: Call;
}

/**
 * The ruling on any agent's call: the floor, read-only, `hold`, `gate` and `unattended` applied.
 */
export async function ruleOn(
  lease: Lease,
  { role, call }: Omit<Asking, "id">,
  { directory: workspace, sandboxed }: Pick<Shell, "directory" | "sandboxed">,
): Promise<Ruling> {
  const { effects, run, task, instructions, signal } = lease;
  const mayRun = task.runsCommands && call.command !== undefined;
  const restriction =
    task.readOnly && !mayRun
      ? "You only read."
      : planIsOwed(instructions)
        ? UNTIL_ALLOWED
        : undefined;
  const onlyLooks = role === "worker" ? restriction : undefined;
  const caller = { run: run.id, checkout: run.checkout, task: task.id, role };
  const policy = await effects.policy(instructions.settings);
  return policy.ruleOn(call, { ...caller, workspace, sandboxed, onlyLooks }, signal);
}

/**
 * A fresh ruling, with what a person said of this call. If it is still a hold, the decision is open
 * and the task is parked.
 */
export async function withAnswer(
  tx: Transaction,
  task: Task,
  asking: Asking,
  ruling: Ruling,
): Promise<Ruling> {
  const agent = agentOf(task, asking.role);
  const permission = readPermission((await answerToHold(tx, agent)) ?? "");
  if (permission?.allowed === false) {
    const said = permission.reason && `They say: ${permission.reason}`;
    return { kind: "refuse", reason: paragraphs("Not run: a person denied this call.", said) };
  }
  if (ruling.kind !== "hold") return ruling;
  if (permission?.allowed) return PASS;
  const { id } = await openDecision(tx, task, {
    kind: "permission",
    subject: `${agent.id} ${asking.id}`,
    text: paragraphs(wordRequest(task, asking), ruling.reason),
    options: PERMISSION_OPTIONS,
  });
  hold(tx, task, agent, { id: asking.id, decision: id });
  return ruling;
}

export function hold(
  tx: Transaction,
  task: Task,
  agent: Agent,
  call: { id: string; decision: string },
): void {
  agent.call = { ...call, state: "held" };
  agent.attempt.activity = null;
  park(tx, task, { on: "decision", id: call.decision });
}

export async function answerToHold(tx: Transaction, { call }: Agent): Promise<string | null> {
  return call?.state === "held" ? ((await tx.findDecision(call.decision))?.answer ?? null) : null;
}

/** For a call that starts or is settled: an answer covers no other, and none is owed any more. */
export async function dropHold(tx: Transaction, agent: Agent): Promise<void> {
  if (agent.call?.state !== "held") return;
  await withdrawDecision(tx, agent.call.decision);
  agent.call = null;
}

/** Nothing is cut, since what is cut could be what matters. */
function wordRequest(task: Task, { role, call }: Asking): string {
  const who = role === "worker" ? `Task ${task.id}` : `The reviewer of task ${task.id}`;
  return call.command === undefined
    ? `${who} wants to call ${call.tool}:\n${fenced(JSON.stringify(call.input ?? {}, null, 2))}`
    : `${who} wants to run:\n${fenced(`${call.command}\n`)}`;
}
