import { lastReplyOf, type RoleBehaviour, startConversation } from "../agent/conversation.ts";
import { modelOrPark } from "../agent/model-choice.ts";
import { wordSkills } from "../agent/prompts/skills.ts";
import {
  type BriefFacts,
  briefOf,
  wordChangedChecks,
  workerSystem,
  workerTools,
} from "../agent/prompts/worker.ts";
import { foreseeWorkspace, readyWorkspace } from "../agent/ready-workspace.ts";
import { converse } from "../agent/step.ts";
import { PLAN_TOOLS } from "../agent/tools/plan-tools.ts";
import { type Hear, whenCaughtUp } from "../agent/workspace.ts";
import type { Lease, WorkspaceTool } from "../effects.ts";
import { parkForPlan, planIsOwed, proposePlan } from "../rules/approval.ts";
import { endAttempt } from "../rules/attempts.ts";
import { consume } from "../rules/inbox.ts";
import { passOnQuestions } from "../rules/messages.ts";
import { describePlan } from "../rules/plan.ts";
import { close, moveTo } from "../rules/stages.ts";
import { awaitTries } from "../rules/tries.ts";
import { tellOfUpdate } from "../rules/update.ts";
import { childCanMove, park } from "../rules/waits.ts";
import { outsideAgentOf } from "../settings/agent-names.ts";
import { settingsFor } from "../settings/tries.ts";
import type { Task } from "../store/records/task.ts";
import { doesWholeAsk } from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { paragraphs } from "../text.ts";
import type { WorkingCopy } from "../workspace/working-copy.ts";
import { workAhead } from "./ahead.ts";

const WORKER: RoleBehaviour = {
  role: "worker",
  tools: PLAN_TOOLS,
  hearing: whenCaughtUp,
  aside: (tx, task) => paragraphs(tellOfUpdate(task), tellOfChangedChecks(tx, task)),
  onReport: (tx, task, { history }) => takeReport(tx, task, lastReplyOf(history)),
  onFailure: (tx, task, text) => close(tx, task, { status: "failed", text }),
};

/** The `work` stage: one step of the worker, in its workspace. */
export async function stepWork(lease: Lease): Promise<void> {
  if (lease.task.parent === null && lease.run.tries !== undefined) return lease.write(awaitTries);
  if (planIsOwed(lease.instructions) && (await lease.write(parkForPlan))) return;
  const isNew = lease.task.worker.conversations === 0;
  if (isNew && !(await lease.write(mayStart))) return;
  const foreseen = isNew && needsNoFiles(lease) ? await foreseeWorkspace(lease) : undefined;
  const ready = readyWorkspace(lease).then((copy) => {
    if (copy !== undefined) workAhead(lease);
    return copy;
  });
  const step = async (): Promise<void> => {
    const copy = foreseen ?? (await ready);
    if (copy === undefined) return;
    await lease.effects.mcp.keepDuring(lease, async () => {
      if (isNew) {
        const more = await servedTools(lease, copy);
        await whenCaughtUp(lease, (tx, task, hear) => begin(tx, task, hear, copy, more));
      }
      await converse(lease, WORKER, copy, ready);
    });
  };
  for (const ended of await Promise.allSettled([ready, step()]))
    if (ended.status === "rejected") throw ended.reason;
}

/** For its first request. An outside agent, and an MCP server, start in the workspace. */
function needsNoFiles({ task, settings }: Lease): boolean {
  return !settings.mcp_config && !outsideAgentOf(settingsFor(task, settings), "worker");
}

/** No server is started for an agent that would get none of its tools. */
async function servedTools(lease: Lease, copy: WorkingCopy): Promise<readonly WorkspaceTool[]> {
  const { task, settings, effects } = lease;
  if (settings.mcp_config === undefined || task.tools) return [];
  if (outsideAgentOf(settingsFor(task, settings), "worker") !== undefined) return [];
  return effects.mcp.tools(lease, await copy.shell());
}

/** Asked before a workspace is made, so that a paused run does not make one for every task. */
async function mayStart(tx: Transaction, task: Task): Promise<boolean> {
  if (!(await childCanMove(tx, task))) return (await modelOrPark(tx, task, "worker")) !== undefined;
  park(tx, task, { on: "all-children" });
  return false;
}

async function begin(
  tx: Transaction,
  task: Task,
  hear: Hear,
  copy: WorkingCopy,
  more: readonly WorkspaceTool[],
): Promise<void> {
  const tools = workerTools(task, tx.instructions, more);
  const brief = briefOf(await gatherFacts(tx, task, hear, copy));
  // What a person has said so far amends the ask, so the brief has it.
  await consume(tx, task, { kind: "person" });
  await startConversation(tx, task, task.worker, {
    system: workerSystem(task, tx.instructions, tools),
    tools,
    brief,
  });
  task.worker.checkChangesHeard = tx.instructions.checkChanges;
}

/** It is no message, since work that has been reported goes to its new checks with no model call. */
function tellOfChangedChecks({ instructions }: Transaction, task: Task): string {
  if (instructions.settings.read_only) return "";
  if (!doesWholeAsk(task) || task.worker.checkChangesHeard === instructions.checkChanges) return "";
  task.worker.checkChangesHeard = instructions.checkChanges;
  return wordChangedChecks(task, instructions);
}

async function gatherFacts(
  tx: Transaction,
  task: Task,
  hear: Hear,
  copy: WorkingCopy,
): Promise<BriefFacts> {
  const before: Task[] = [];
  for (const id of task.spec.after ?? []) before.push(await tx.task(id));
  const outcomes = await hear("outcome");
  const canRead = task.tools?.some((tool) => tool === "read" || tool === "bash") ?? true;
  const outside = outsideAgentOf(settingsFor(task, tx.settings), "worker");
  return {
    task,
    instructions: tx.instructions,
    directory: copy.directory,
    checkout: tx.run.checkout,
    before,
    children: outcomes && paragraphs(outcomes, await describePlan(tx, task)),
    skills: canRead ? wordSkills(tx.instructions.skills?.listed ?? [], outside) : "",
  };
}

/** A worker does not end while a message, a child or a question of its own is open. */
async function takeReport(tx: Transaction, task: Task, report: string): Promise<void> {
  const { attempt } = task.worker;
  if (await tx.hasMessage(task)) return;
  if (attempt.question !== null || (await childCanMove(tx, task))) {
    await passOnQuestions(tx, task);
    return park(tx, task, { on: "message" });
  }
  if (planIsOwed(tx.instructions))
    return park(tx, task, { on: "decision", id: await proposePlan(tx, report) });
  const outcome = attempt.toldToWrapUp ? "steered" : "completed";
  await endAttempt(tx, task, task.worker, { outcome, text: report });
  // An answer has nothing to merge, check or land.
  const ending = { status: "done", text: report } as const;
  await moveTo(tx, task, tx.settings.read_only ? { kind: "close", ending } : { kind: "merge" });
}
