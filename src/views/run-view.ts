import { chooseModel } from "../agent/model-choice.ts";
import { addressOf } from "../model/addresses.ts";
import { addUsage, NO_USAGE } from "../model/usage.ts";
import { GENERAL } from "../project/definitions.ts";
import { elapsedMs } from "../rules/limits.ts";
import { describeWait } from "../rules/waits.ts";
import { isOutside, needsModel } from "../settings/agent-names.ts";
import { durationMs } from "../settings/duration.ts";
import { goalOf } from "../settings/following.ts";
import { modelsOfTries, settingsFor, settingsInUse } from "../settings/tries.ts";
import type { Reader } from "../store/reader.ts";
import { type Attempt, attemptsOf, outcomeOf } from "../store/records/agent.ts";
import type { Decision } from "../store/records/decision.ts";
import { originsOf } from "../store/records/origins.ts";
import {
  branchOf,
  branchOfTry,
  type Instructions,
  lineOfTry,
  type Run,
} from "../store/records/run.ts";
import { pullRequestView } from "../store/records/standing.ts";
import {
  agentOf,
  endingOf,
  hasLanded,
  hasPassed,
  isAtRest,
  isChecking,
  isTry,
  ROOT,
  type Task,
} from "../store/records/task.ts";
import type { UnderWay } from "../store/records/under-way.ts";
import type { Presence } from "../supervisor/lease.ts";
import { firstLine } from "../text.ts";
import { BELIEVED_MS } from "../workspace/under-way.ts";
import { timeOf } from "./time.ts";
import type { TimeTally } from "./time-tally.ts";
import type {
  DecisionView,
  RunStatus,
  RunSummary,
  RunView,
  TaskStatus,
  TaskView,
  TryView,
} from "./views.ts";

export function decisionView(decision: Decision): DecisionView {
  const { id, checkout, run, task, kind, to, text, options, recommended, openedAt } = decision;
  return { id, checkout, run, task, kind, to, text, options, recommended, openedAt };
}

export async function runSummary(
  reader: Reader,
  presence: Presence,
  run: Run,
): Promise<RunSummary> {
  const root = (await reader.findTask(run.id, ROOT)) as Task;
  const standing = (run.choice && (await reader.findTask(run.id, run.choice.task))) ?? root;
  const now = await reader.time();
  const { status, report } = await stateOf(reader, presence, run, root);
  const pausedUntil = Math.max(0, ...Object.values(run.pauses));
  const hasEnded = root.stage.kind === "ended";
  return {
    run: run.id,
    status,
    title: run.title,
    checkout: run.checkout,
    readOnly: run.isQuestion ?? false,
    branch: status === "done" && run.published !== null ? branchOf(run) : null,
    earlierBranch: run.published !== null && !hasPassed(root) ? branchOf(run) : null,
    kept: standing.kept,
    pr: run.pr,
    pullRequest: run.pullRequest ? pullRequestView(run.pullRequest) : null,
    waitingFor: awaitedBy(root),
    resumesAt: pausedUntil > now && !hasEnded ? new Date(pausedUntil).toISOString() : null,
    report,
    usage: run.usage,
    size: isAtRest(root) ? run.size : null,
    landedOn: hasEnded ? run.landedOn : null,
    progress: { done: run.tasks.done, total: run.tasks.total },
    unfinished: status === "done" ? await countUnfinished(reader, run, standing) : 0,
    startedAt: run.createdAt,
    endedAt: root.endedAt,
    elapsedMs:
      status === "running" || hasEnded ? elapsedMs(run, root.endedAt ?? now) : run.activeMs,
  };
}

async function countUnfinished(reader: Reader, run: Run, standing: Task): Promise<number> {
  const { done, total } = run.tasks;
  if (run.tries === undefined || done === total) return total - done;
  const own = (await reader.tasks(run.id)).filter((task) => task.try === standing.try);
  return own.filter((task) => !hasLanded(task)).length;
}

function awaitedBy({ stage, decision }: Task): string | null {
  if (stage.kind !== "follow") return null;
  return decision === null ? (stage.waitingFor ?? "the forge") : `decision ${decision}`;
}

async function stateOf(
  reader: Reader,
  presence: Presence,
  run: Run,
  root: Task,
): Promise<{ status: RunStatus; report: string | null }> {
  if (root.stage.kind === "ended")
    return { status: root.stage.ending.status, report: root.stage.ending.text };
  if ((await reader.dueTasks(run.id, 0, 1)).length > 0) {
    const isServed = run.remote !== undefined || (await presence.isAlive(reader, run.supervisor));
    return isServed
      ? { status: "running", report: null }
      : { status: "interrupted", report: run.trouble };
  }
  const limit = (await reader.anyWaitingOn(run.id, "limit"))?.waiting;
  if (limit)
    return { status: "limited", report: `To go on, the run needs ${describeWait(limit)}.` };
  return { status: "waiting", report: null };
}

export function addressesOf({ settings, gateways = {} }: Instructions): RunView["addresses"] {
  const { model, worker_model, review_model } = settings;
  const names = settingsInUse(settings).some(needsModel)
    ? [model, worker_model, review_model, ...modelsOfTries(settings)]
    : [];
  return Object.fromEntries(
    names.flatMap((name) => {
      const address = name && addressOf(name, settings, gateways);
      return address ? [[name, address]] : [];
    }),
  );
}

export async function runView(
  reader: Reader,
  presence: Presence,
  run: Run,
  instructions: Instructions,
  tally: TimeTally,
): Promise<RunView> {
  const { model, check, budget, max_tokens, timeout, pr, merge = false } = instructions.settings;
  const tasks = await reader.tasks(run.id);
  const now = await reader.time();
  const unread = await reader.messagesFromPeople(run.id);
  const summary = await runSummary(reader, presence, run);
  const views: TaskView[] = [];
  for (const task of tasks)
    views.push(await taskViewIn(summary.status, task, { reader, presence, now }));
  return {
    ...summary,
    time: await timeOf(reader, { ...summary, lastEvent: run.lastEvent }, tasks, tally),
    model: settingsInUse(instructions.settings).some(needsModel) ? (model ?? null) : null,
    addresses: addressesOf(instructions),
    checks: check ?? [],
    checksInferred: instructions.checksInferred,
    attachments: (instructions.attachments ?? []).map(({ name, mediaType, size }) => ({
      name,
      mediaType,
      size,
    })),
    origins: originsOf(instructions),
    limits: {
      budget: budget ?? null,
      maxTokens: max_tokens ?? null,
      timeoutMs: timeout === undefined ? null : durationMs(timeout),
    },
    goal: pr || run.pr !== null ? { until: goalOf(instructions.settings), merges: merge } : null,
    tasks: views,
    tries: tasks.filter(isTry).map((task) => ({
      ...tryView(run, instructions, task, tasks),
      status: (views[tasks.indexOf(task)] as TaskView).status,
    })),
    decisions: (await reader.openDecisions({ run: run.id })).map(decisionView),
    unread: unread.map(({ task, text }) => ({ task, text: firstLine(text) })),
    isDelivering: tasks.some(isDelivering),
    onFleet: run.remote !== undefined,
    isDiscarded: run.discard !== undefined,
    lastEvent: run.lastEvent,
  };
}

function isDelivering({ stage, waiting }: Task): boolean {
  return stage.kind === "follow" ? !stage.isShown && waiting === null : stage.kind === "deliver";
}

/** In an interrupted run nobody is at work on a task, unless `muster advance` holds it. */
export async function taskViewIn(
  status: RunStatus,
  task: Task,
  { reader, presence, now }: { reader: Reader; presence: Presence; now: number },
): Promise<TaskView> {
  const view = taskView(task, now);
  const isDue = ["queued", "running", "checking"].includes(view.status);
  if (status !== "interrupted" || !isDue || (await presence.isAlive(reader, task.lease.holder)))
    return view;
  return { ...view, status: "queued", activity: "waiting for the run to be resumed", underWay: [] };
}

function taskView(task: Task, now: number): TaskView {
  const { id, parent, spec, receipt, kept, fixes, startedAt, endedAt } = task;
  const attempts = attemptsIn(task);
  const total = (count: (attempt: Attempt) => number): number =>
    attempts.reduce((sum, attempt) => sum + count(attempt), 0);
  return {
    id,
    parent,
    title: spec.title,
    after: spec.after ?? [],
    status: statusOf(task),
    outcome: outcomeOf(task.worker.attempt),
    result: endingOf(task)?.text ?? task.worker.attempt.result,
    receipt,
    kept,
    activity: activityOf(task),
    underWay: underWayOf(task, now),
    steps: total(({ steps }) => steps),
    toolCalls: total(({ toolCalls }) => toolCalls),
    compactions: total(({ compactions }) => compactions),
    usage: attempts.map(({ usage }) => usage).reduce(addUsage, NO_USAGE),
    fixes,
    startedAt,
    endedAt,
  };
}

function tryView(
  run: Run,
  instructions: Instructions,
  task: Task,
  all: readonly Task[],
): Omit<TryView, "status"> {
  const { published, size } = lineOfTry(run, task.id);
  const { agent = GENERAL.name } = settingsFor(task, instructions.settings);
  const choice = run.choice?.task === task.id ? run.choice : undefined;
  const attempts = all.filter((each) => each.try === task.try).flatMap(attemptsIn);
  const until = task.endedAt ?? run.savedAt ?? run.createdAt;
  return {
    task: task.id,
    branch: hasLanded(task) && published !== null ? branchOfTry(run, task.id) : null,
    chosen: choice !== undefined,
    reason: choice?.reason ?? null,
    agent: agent === GENERAL.name ? null : agent,
    model: isOutside(agent) ? null : (chooseModel(task, "worker", instructions).name ?? null),
    size: task.stage.kind === "ended" ? size : null,
    usage: attempts.map(({ usage }) => usage).reduce(addUsage, NO_USAGE),
    elapsedMs: until - (task.startedAt ?? until),
  };
}

function attemptsIn({ worker, reviewers }: Task): Attempt[] {
  return [worker, ...reviewers].flatMap(attemptsOf);
}

/** What has not been saved again for long was cut off by a crash. */
export function underWayOf({ underWay = [] }: Task, now: number): UnderWay[] {
  return underWay
    .filter(({ savedAt }) => Math.abs(now - savedAt) < BELIEVED_MS)
    .map(({ savedAt, ...shown }) => shown)
    .sort((a, b) => a.startedAt - b.startedAt);
}

function statusOf(task: Task): TaskStatus {
  const { stage, waiting } = task;
  if (stage.kind === "ended") return stage.ending.status;
  if (stage.kind === "pending") return "pending";
  // A poll is too short to be worth showing as work.
  if (stage.kind === "follow" && stage.isShown) return "waiting";
  if (waiting !== null && waiting.on !== "queue") return "waiting";
  if (isChecking(task)) return "checking";
  return task.lease.holder === null && stage.kind === "work" ? "queued" : "running";
}

function activityOf(task: Task): string | null {
  const { stage, waiting, spec } = task;
  if (waiting !== null) return `waiting for ${describeWait(waiting)}`;
  switch (stage.kind) {
    case "pending":
      return firstLine(`after ${spec.after?.join(", ")}`, 200);
    case "work":
      if (task.lease.holder === null) return "waiting for a free job";
      return task.files?.workspace === "ready"
        ? doing(task.worker.attempt)
        : "setting up its workspace";
    case "merge":
      return "saving its work";
    case "check":
      return "running the checks";
    case "review":
      return `review: ${doing(agentOf(task, "reviewer").attempt)}`;
    case "land":
      return "landing";
    case "deliver":
      return "making the branch";
    case "follow":
      return stage.isShown ? `waiting for ${awaitedBy(task)}` : "pushing to its pull request";
    case "close":
      return stage.ending.status === "done" ? "tidying up" : "keeping its work";
    case "ended":
      return null;
  }
}

function doing({ activity }: Attempt): string {
  switch (activity?.kind) {
    case "tool":
      return activity.text;
    case "compacting":
      return "summarising its context";
    case "picking-model":
      return "waiting for a person to pick a model";
    default:
      return firstLine(activity?.text.trimEnd().split("\n").at(-1) ?? "", 200) || "thinking";
  }
}
