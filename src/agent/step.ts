import type { Lease } from "../effects.ts";
import { type Reply, textOf } from "../model/history.ts";
import type { Failure, Model, ModelResult } from "../model/model.ts";
import { tokensOf } from "../model/usage.ts";
import { estimateTokens } from "../model/window.ts";
import { charge } from "../rules/attempts.ts";
import { outsideAgentOf } from "../settings/agent-names.ts";
import { settingsFor } from "../settings/tries.ts";
import { agentOf, type Task } from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { clip, paragraphs } from "../text.ts";
import type { WorkingCopy } from "../workspace/working-copy.ts";
import { givePathsOnly, showsAttachments } from "./attachments.ts";
import { settleCalls } from "./calls.ts";
import { compact, mustCompact } from "./compaction.ts";
import { type RoleBehaviour, type Step, startConversation } from "./conversation.ts";
import { afterFailure, chooseEffort, clearObstacles, failAttempt } from "./model-choice.ts";
import { handOver } from "./outside/prompt.ts";
import { stepOutside } from "./outside/turn.ts";
import { dropHold } from "./permission.ts";
import { readyToCall } from "./ready.ts";

type Ready = WorkingCopy | Promise<WorkingCopy | undefined>;

/**
 * One step of a worker or a reviewer, by whichever agent the settings name now. The calls of its reply
 * wait for `ready`, and are left for a later step unless that gives the copy.
 */
export async function converse(
  lease: Lease,
  behaviour: RoleBehaviour,
  copy: WorkingCopy,
  ready: Ready = copy,
): Promise<void> {
  const agent = agentOf(lease.task, behaviour.role);
  const step: Step = { lease, behaviour, copy, conversation: await lease.conversationOf(agent) };
  const outside = outsideAgentOf(settingsFor(lease.task, lease.settings), behaviour.role);
  if (outside !== agent.outside?.name) return lease.write((tx, task) => takeOver(tx, task, step));
  return outside === undefined ? stepBuiltIn(step, ready) : stepOutside(step);
}

/** Settle its calls, tell it its messages, and get one reply. */
async function stepBuiltIn(step: Step, ready: Ready): Promise<void> {
  const { lease, behaviour } = step;
  if (!(await settleCalls(step))) return;
  const name = await behaviour.hearing(lease, (tx, task, hear) =>
    readyToCall(tx, task, step, hear),
  );
  if (
    name === undefined ||
    name === outsideAgentOf(settingsFor(lease.task, lease.settings), behaviour.role)
  )
    return;
  const model = await lease.effects.model(name, lease.settings, lease.instructions.gateways);
  if (mustCompact(agentOf(lease.task, behaviour.role), step.conversation.history, model))
    return compact(step, model);
  if ((await getReply(step, model)) && (await ready)) await settleCalls(step);
}

/** One agent cannot read another's conversation, so it starts its own. */
async function takeOver(tx: Transaction, task: Task, step: Step): Promise<void> {
  const agent = agentOf(task, step.behaviour.role);
  const { system, tools, history } = step.conversation;
  await dropHold(tx, agent);
  await clearObstacles(tx, agent);
  agent.call = null;
  const brief = handOver(history.filter((entry) => !showsAttachments(entry)));
  await startConversation(tx, task, agent, { system, tools: [...tools], brief });
}

const SHOW_EVERY_MS = 1000;
const SHOWN_CHARACTERS = 300;

/** Calls the model once, and saves what came of it. True if there may be calls to settle. */
async function getReply(step: Step, model: Model): Promise<boolean> {
  const { lease, behaviour } = step;
  const { clock } = lease.effects;
  const startedAt = clock.steadyNow();
  const result = await callShowingText(step, model);
  const ms = Math.round(clock.steadyNow() - startedAt);
  if ("reply" in result) {
    await lease.record((tx, task) => saveReply(tx, task, step, model, { ...result, ms }));
    return true;
  }
  const { failure, usage } = result;
  await lease.record((tx, task) => charge(tx, agentOf(task, behaviour.role), usage));
  await lease.write((tx, task) => onFailure(tx, task, step, failure));
  return false;
}

async function onFailure(tx: Transaction, task: Task, step: Step, failure: Failure): Promise<void> {
  const { behaviour, conversation } = step;
  const { history } = conversation;
  const { advice, message } = failure;
  const last = history.at(-1);
  if (advice !== undefined && !(last?.role === "user" && last.text === advice)) {
    await tx.append(conversation, { role: "user", text: advice });
  }
  if (failure.kind !== "overflow") return afterFailure(tx, task, step, failure);
  const agent = agentOf(task, behaviour.role);
  if (history.some(({ role }) => role === "assistant")) agent.overflow = message;
  else if (!agent.getsPathsOnly && history.some(showsAttachments))
    await startWithPaths(tx, task, step, failure);
  else {
    const text = `The brief is too long for the model. ${message}`;
    await failAttempt(tx, task, behaviour, "error", text);
  }
}

/** Nothing has been done that a summary could shorten, so it is the attached files that must go. */
async function startWithPaths(
  tx: Transaction,
  task: Task,
  step: Step,
  failure: Failure,
): Promise<void> {
  const agent = agentOf(task, step.behaviour.role);
  const { system, tools, history } = step.conversation;
  const told = history.map(
    (entry) => entry.role === "user" && !showsAttachments(entry) && entry.text,
  );
  givePathsOnly(tx, task, agent, failure);
  await startConversation(tx, task, agent, { system, tools, brief: paragraphs(...told) });
}

async function callShowingText(
  { lease, behaviour, conversation }: Step,
  model: Model,
): Promise<ModelResult> {
  const { clock } = lease.effects;
  let text = "";
  let shownAt = clock.steadyNow();
  const onText = (piece: string): void => {
    text = (text + piece).slice(-SHOWN_CHARACTERS);
    if (clock.steadyNow() - shownAt < SHOW_EVERY_MS) return;
    shownAt = clock.steadyNow();
    const show = (task: Task): void => {
      const { attempt } = agentOf(task, behaviour.role);
      if (attempt.activity?.kind === "model") attempt.activity.text = text;
    };
    showing = showing.then(() => lease.write((_, task) => show(task))).catch(() => {});
  };
  let showing: Promise<void> = Promise.resolve();
  try {
    return await model.call({
      ...conversation,
      conversation: `${lease.run.id}.${conversation.id}`,
      effort: chooseEffort(lease.task, behaviour.role, lease.instructions),
      signal: lease.signal,
      onText,
    });
  } finally {
    await showing;
  }
}

async function saveReply(
  tx: Transaction,
  task: Task,
  step: Step,
  model: Model,
  { reply, usage, notices = [], ms }: ModelResult & { reply: Reply; ms: number },
): Promise<void> {
  const { role } = step.behaviour;
  const agent = agentOf(task, role);
  charge(tx, agent, usage);
  // A reply that was asked for before a stop and a resume is no step of the new attempt.
  if (agent.attempt.status !== "queued") agent.attempt.steps += 1;
  // Some servers count nothing.
  agent.contextTokens = tokensOf(usage) || estimateTokens(step.conversation);
  agent.windowTokens = model.contextTokens;
  for (const text of notices) tx.log(task, { kind: "notice", text });
  await clearObstacles(tx, agent);
  await tx.append(step.conversation, reply);
  const text = clip(textOf(reply), 4000);
  tx.log(task, { kind: "reply", role, text, usage, ms, model: model.name });
}
