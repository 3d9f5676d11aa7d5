import { callsOf, type Entry, type History } from "../model/history.ts";
import { startAttempt } from "../rules/attempts.ts";
import type { Attempt } from "../store/records/agent.ts";
import { agentOf, type Task } from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { tellAttachments } from "./attachments.ts";
import { type Step, whatIsDue } from "./conversation.ts";
import { definitionFor, failAttempt, modelOrPark } from "./model-choice.ts";
import type { Hear } from "./workspace.ts";

const CARRY_ON =
  "Your reply hit the output limit. Send less at once: your next tool call, or a shorter report, whole.";

/** Gives the model or outside agent to call, if a call is due and allowed. */
export async function readyToCall(
  tx: Transaction,
  task: Task,
  step: Step,
  hear: Hear,
): Promise<string | undefined> {
  const { behaviour, conversation } = step;
  const agent = agentOf(task, behaviour.role);
  const tell = (text: string): Promise<void> => tx.append(conversation, { role: "user", text });
  startAttempt(tx, task, agent);
  const heard = await hear();
  const last = conversation.history.at(-1);
  if (heard !== "") await tell(heard);
  else if (last?.role === "assistant" && last.cutOff) await tell(CARRY_ON);
  if (whatIsDue(conversation.history).kind === "nothing") {
    await behaviour.onReport(tx, task, conversation);
    return undefined;
  }
  const progress = progressOf(tx, task, step);
  if (progress.kind === "abort") {
    await failAttempt(tx, task, behaviour, "aborted", progress.text);
    return undefined;
  }
  await tellAttachments(tx, task, step);
  const aside = behaviour.aside?.(tx, task);
  if (aside) await tell(aside);
  if (progress.kind !== "go-on") await tell(progress.text);
  agent.attempt.toldToWrapUp ||= progress.kind === "wrap-up";
  agent.attempt.activity = { kind: "model", text: "" };
  return modelOrPark(tx, task, behaviour.role);
}

export function progressOf({ instructions }: Transaction, task: Task, step: Step): Judgement {
  const { role } = step.behaviour;
  const maxSteps =
    definitionFor(task, role, instructions).maxSteps ?? instructions.settings.max_steps;
  return judgeProgress(step.conversation.history, agentOf(task, role).attempt, maxSteps);
}

const WRAP_UP_STEPS = 5;
const ROUNDS = { warned: 4, aborted: 8 };
const LONGEST_CYCLE = 8;

type Judgement = { kind: "go-on" } | { kind: "warn" | "wrap-up" | "abort"; text: string };

/** Whether an attempt that is about to call its model is getting anywhere. */
export function judgeProgress(history: History, attempt: Attempt, maxSteps: number): Judgement {
  if (attempt.toldToWrapUp && attempt.steps >= maxSteps + WRAP_UP_STEPS) {
    return {
      kind: "abort",
      text: `It reached its limit of ${maxSteps} steps, and did not wrap up.`,
    };
  }
  const repeats = repeatsAtEnd(history, attempt.steps);
  if (repeats.rounds >= ROUNDS.aborted) {
    return {
      kind: "abort",
      text: `It was stuck: the same calls gave the same results ${ROUNDS.aborted} times.`,
    };
  }
  if (isAlwaysCutOff(history, attempt.steps)) {
    return {
      kind: "abort",
      text: `It was stuck: its last ${ROUNDS.aborted} replies hit the output limit, and made no call.`,
    };
  }
  if (!attempt.toldToWrapUp && attempt.steps >= maxSteps) {
    const text = `You have reached your step limit. Leave the work in a sound state, and give your final reply within ${WRAP_UP_STEPS} steps. Say what is left undone.`;
    return { kind: "wrap-up", text };
  }
  if (repeats.rounds === ROUNDS.warned && repeats.isWhole && history.at(-1)?.role === "tool") {
    const text = `The same calls have given the same results ${ROUNDS.warned} times. Try another way, or report what blocks you. At ${ROUNDS.aborted} you will be stopped.`;
    return { kind: "warn", text };
  }
  return { kind: "go-on" };
}

/** A model that rambles would be told to send less until its steps ran out. */
function isAlwaysCutOff(history: History, steps: number): boolean {
  // Each such reply is followed by one message.
  const replies = history.slice(-2 * ROUNDS.aborted).filter((entry) => entry.role === "assistant");
  return (
    Math.min(steps, replies.length) >= ROUNDS.aborted &&
    replies.every((reply) => reply.cutOff && callsOf(reply).length === 0)
  );
}

/** How often the last cycle of steps has come round, looking at `most` steps. */
function repeatsAtEnd(history: History, most: number): { rounds: number; isWhole: boolean } {
  const steps = lastSteps(history, Math.min(most, LONGEST_CYCLE * ROUNDS.aborted));
  let best = { rounds: 0, isWhole: true };
  for (let cycle = 1; cycle <= LONGEST_CYCLE; cycle++) {
    let length = cycle;
    while (length < steps.length && isSameStep(steps[length], steps[length - cycle])) length++;
    const rounds = Math.floor(length / cycle);
    if (rounds > best.rounds) best = { rounds, isWhole: length % cycle === 0 };
  }
  return best;
}

/** Newest first, each as the texts of its calls and their results. */
function lastSteps(history: History, most: number): string[][] {
  const steps: string[][] = [];
  let results: string[] = [];
  for (let at = history.length - 1; at >= 0 && steps.length < most; at--) {
    const entry = history[at] as Entry;
    if (entry.role === "tool") results.push(entry.text, entry.image?.base64 ?? "");
    if (entry.role !== "assistant") continue;
    if (results.length === 0) break;
    steps.push([...callsOf(entry).flatMap(({ name, input }) => [name, input]), ...results]);
    results = [];
  }
  return steps;
}

function isSameStep(a: readonly string[] = [], b: readonly string[] = []): boolean {
  return a.length === b.length && a.every((text, at) => text === b[at]);
}
