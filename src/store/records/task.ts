import type { Effort } from "../../model/model.ts";
import type { Commit, CopyName, Range, Tree } from "../../workspace/repository.ts";
import { type Agent, type CallWait, newAgent } from "./agent.ts";
import type { Role } from "./event.ts";
import type { Polling } from "./pull-request.ts";
import type { Receipt } from "./receipt.ts";
import type { UnderWay } from "./under-way.ts";

export const ROOT = "root";

export interface TaskSpec {
  id: string;
  title: string;
  description: string;
  acceptance?: string;
  deliverables?: string[];
  checks?: string[];
  after?: string[];
  agent?: string;
  effort?: Effort;
  /** A failed or stopped sibling, whose followers come after this task instead. */
  replaces?: string;
}

/** A worker's files merged with the line that they would land on. */
export interface Candidate {
  commit: Commit;
  onto: Commit;
}

/** What is known of a candidate whose checks have passed. */
export interface Evidence
  extends Pick<Receipt, "checks" | "tests" | "newTests" | "findings" | "notes" | "waivedTests"> {
  /** The reviewer's reason, once the work holds. */
  holds: string | null;
}

export interface Ending {
  status: "done" | "failed" | "stopped";
  text: string;
  /** It was stopped because its parent ended, and goes on again when its parent does. */
  withParent?: boolean;
  /** It ended while it followed its pull request, so its work has passed and is on its branch. */
  wasFollowing?: boolean;
}

/**
 * Where a task stands. A stage holds all that its step needs, so any process can take that step. A
 * stage's `ending` is final, except in `follow`: a later stop only sets `isStopped`, to make it hurry.
 */
export type Stage =
  | { kind: "pending" }
  | { kind: "work" }
  /** With `again`, the work has been saved once, so it needs no workspace. */
  | { kind: "merge"; again?: boolean }
  /** A person is being asked about the findings of `evidence`, or about waiving the tests `red`. */
  | { kind: "check"; candidate: Candidate; evidence?: Evidence; red?: string[] }
  | { kind: "review"; candidate: Candidate; evidence: Evidence }
  /** In its parent's merge queue, where the lowest ticket goes first. */
  | { kind: "land"; candidate: Candidate; evidence: Evidence; ticket: number }
  /**
   * For a `root` or a try that has landed: its branch is made. For `root`, `--land` and `--pr` are
   * then carried out, unless a person is landing it by hand.
   */
  | { kind: "deliver"; ending: Ending; isStopped?: boolean; isByHand?: boolean }
  /** For a `root` that has been delivered: it stays with its pull request, and each step is a poll. */
  | ({ kind: "follow"; ending: Ending } & Polling)
  /** Its processes are being ended, and work that did not land is put on a ref. */
  | { kind: "close"; ending: Ending; isStopped?: boolean; reopen?: boolean }
  | { kind: "ended"; ending: Ending };

export type StageOf<Kind extends Stage["kind"]> = Extract<Stage, { kind: Kind }>;

export type Wait =
  | CallWait
  /** Its reply had no call, and a child or a question is still open. */
  | { on: "message" }
  /** Until no child can move: those of a plan file, or those that are being stopped. */
  | { on: "all-children" }
  | { on: "queue" }
  | { on: "decision"; id: string }
  /** Until the next poll of its pull request. */
  | { on: "forge"; reason: string }
  | { on: "limit"; reason: string }
  | { on: "provider"; reason: string };

/** Where a task's files stand in git. Only rules/files.ts changes it. */
export interface Files {
  /** The commit of its parent's line that its work is relative to. */
  readonly base: Commit;
  /** Its own line: what its children start from and land on. */
  readonly line: Commit;
  /** What its workspace and its line last had in common, and so the base of their next merge. */
  readonly shared: Commit;
  /** Its work as last saved, from which a workspace can be rebuilt on any machine. */
  readonly snapshot: Commit;
  /** A `stale` workspace is yet to be given the snapshot's files, so it must not be saved. */
  readonly workspace: "absent" | "stale" | "ready";
  /** Why the last try to save the workspace failed, which leaves `snapshot` behind it. */
  readonly unsaved?: string;
  /** How the workspace's setup ended, if it has one. */
  readonly setup?: { readonly command: string; readonly exit: number };
  /** A person has given a setup since the workspace had its own. */
  readonly setupIsDue?: boolean;
  /** The landed work that an update took off the line above. The next landing is a merge with it. */
  readonly replaced?: Commit;
  /** Other such commits, which `replaced` does not hold, as when a colleague pushed meanwhile. */
  readonly replacedEarlier?: readonly Commit[];
  /** Files that were given conflict markers. */
  readonly conflicts: readonly string[];
  readonly port: number;
}

/** A person has been given the task's workspace, which may hold their edits at any time. */
export interface Visit {
  /** Its files when they were given it, or when its worker was last told of their edits. */
  readonly seen: Tree;
  /** It was rebuilt for them, and its setup failed. */
  readonly setupIsDue?: boolean;
}

/** The last commit that a run was to be brought up to, for a task that does the whole ask. */
export interface Update {
  commit: Commit;
  /** What people and agents call it, such as `main`. */
  name: string;
  /** The commit from which to merge it, where it is not a branch that the run's base came from. */
  from?: Commit;
  /** It is merged into the work, and the worker is told of that at its next model call. */
  state: "due" | "merged" | "told";
  /** The work was done before. Its review stands while the files and the attempt are still these. */
  passed?: { tree: string; attempt: number; holds: string | null };
}

interface LeaseRecord {
  /** Rises each time that it is taken. A write under a lower number is refused. */
  number: number;
  holder: string | null;
  lastHolder: string | null;
  /** `number` as it was when `lastHolder` took over, which names that holder's fence. */
  fence?: number;
  /** In a run with a remote, the machine that has its workspace. */
  home?: string;
}

export interface Task {
  run: string;
  id: string;
  parent: string | null;
  /** Its place among all tasks of the run. */
  position: number;
  depth: number;
  /** The number of the try that it is, or is a part of. */
  try?: number;
  spec: TaskSpec;
  /** The name of its agent definition. */
  agent: string;
  /** The tools that it may be offered. Null for all. */
  tools: string[] | null;
  /** Nothing that it changes is kept. */
  readOnly: boolean;
  /** It is `readOnly` only as part of a question, and so may run any command in its copy. */
  runsCommands?: boolean;
  /** Only rules/stages.ts changes it. */
  readonly stage: Stage;
  /** Counts the times that its stage was changed from outside, which ends the step under way. */
  epoch: number;
  /** From when a step is due. Null while it waits on something other than time. */
  wakeAt: number | null;
  waiting: Wait | null;
  /** A decision about its setup or its checks, which lapses when its stage changes. */
  decision: string | null;
  lease: LeaseRecord;
  /**
   * Which clean copy it has. Without a sandbox, ending what an earlier holder started is best effort,
   * and a receipt must not rest on that. So a change of holder spends the copy.
   */
  readonly cleanCopy: { readonly number: number; readonly isSpent: boolean };
  /** Null until it starts. */
  readonly files: Files | null;
  /** Only rules/files.ts changes it. */
  readonly visit?: Visit;
  worker: Agent;
  reviewers: Agent[];
  fixes: number;
  /** Whether any of its commands, or its children's, ran outside the sandbox. */
  unsandboxed: boolean;
  /** One for each of its copies in which something slow is happening. A crash leaves its own behind. */
  underWay?: (UnderWay & { savedAt: number })[];
  receipt: Receipt | null;
  /** Set once it has been reopened after it landed, with the base that its line had then. */
  passedEarlier?: { receipt: Receipt; base: Commit };
  /** The change that a person last sent comments on. */
  commentedOn?: Range;
  update?: Update;
  /** What it landed. */
  readonly landing: Candidate | null;
  kept: string | null;
  startedAt: number | null;
  endedAt: number | null;
}

type Placement = Pick<
  Task,
  "run" | "parent" | "position" | "depth" | "try" | "agent" | "tools" | "readOnly" | "runsCommands"
>;

export function newTask(spec: TaskSpec, placement: Placement): Task {
  return {
    id: spec.id,
    ...placement,
    spec,
    stage: { kind: "pending" },
    epoch: 0,
    wakeAt: null,
    waiting: null,
    decision: null,
    lease: { number: 0, holder: null, lastHolder: null },
    cleanCopy: { number: 0, isSpent: false },
    files: null,
    worker: newAgent(`${spec.id}.worker`, "worker"),
    reviewers: [],
    fixes: 0,
    unsandboxed: false,
    receipt: null,
    landing: null,
    kept: null,
    startedAt: null,
    endedAt: null,
  };
}

/** A message withdraws work that is `checking`. Once a task is `ending`, its outcome is settled. */
const PHASES = {
  pending: "idle",
  work: "working",
  merge: "checking",
  check: "checking",
  review: "checking",
  land: "checking",
  deliver: "ending",
  follow: "following",
  close: "ending",
  ended: "idle",
} as const satisfies Record<Stage["kind"], string>;

const KINDS = Object.keys(PHASES) as Stage["kind"][];
export const ACTIVE_STAGES = KINDS.filter((kind) => PHASES[kind] !== "idle");
/** A stop waits for these, so they go ahead of other work and need no job slot. */
export const ENDING_STAGES = KINDS.filter((kind) => PHASES[kind] === "ending");

export function tryId(number: number): string {
  return `try-${number}`;
}

export function isTry(task: Pick<Task, "id" | "try">): boolean {
  return task.try !== undefined && task.id === tryId(task.try);
}

/** It is given the ask itself, and is held to the run's checks and review: `root`, or a try. */
export function doesWholeAsk(task: Task): boolean {
  return task.parent === null || isTry(task);
}

export function isChecking({ stage }: Task): boolean {
  return PHASES[stage.kind] === "checking";
}

/** How it has ended, or is about to. */
export function endingOf({ stage }: Task): Ending | undefined {
  return "ending" in stage ? stage.ending : undefined;
}

/** Whether a stop is waiting for it to end. */
export function isBeingStopped({ stage }: Task): boolean {
  if (stage.kind !== "deliver" && stage.kind !== "close") return false;
  return stage.isStopped === true || stage.ending.status === "stopped";
}

/** Whether its agent's definition, or that of one above it, keeps it to commands that look. */
export function onlyLooks(task: Task): boolean {
  return task.readOnly && !task.runsCommands;
}

/** Whether its work is on the line above it, with a receipt. */
export function hasPassed(task: Task): boolean {
  const ending = endingOf(task);
  return ending?.status === "done" || ending?.wasFollowing === true;
}

/** Whether it has passed, and nothing is left to do but to follow its pull request. */
export function hasLanded(task: Task): boolean {
  return isAtRest(task) && hasPassed(task);
}

/** It has ended, or only follows its pull request. To work again, it must be reopened. */
export function isAtRest({ stage }: Task): boolean {
  return stage.kind === "ended" || stage.kind === "follow";
}

/** Whether it follows its pull request, or would but for a stop. */
export function isFollower({ stage }: Task): boolean {
  return stage.kind === "follow" || (stage.kind === "ended" && stage.ending.wasFollowing === true);
}

export function agentOf(task: Task, role: Role): Agent {
  const agent = role === "worker" ? task.worker : task.reviewers.at(-1);
  if (agent === undefined) throw new Error(`Task ${task.id} has no reviewer.`);
  return agent;
}

export function filesOf(task: Task): Files {
  if (task.files === null) throw new Error(`Task ${task.id} has not started.`);
  return task.files;
}

/** No task's id holds a dot. */
export function cleanCopyName(task: Task, number: number = task.cleanCopy.number): CopyName {
  return number === 0 ? `check/${task.id}` : `check/${task.id}.${number}`;
}

export const TRIALS = ["trial", "second-trial"] as const;
export type Trial = (typeof TRIALS)[number];

export function trialCopyName(task: Task, trial: Trial): CopyName {
  return `check/${task.id}.${trial}`;
}

/** All that it may have, beside its workspace. */
export function copyNamesOf(task: Task): CopyName[] {
  const clean = Array.from({ length: task.cleanCopy.number + 1 }, (_, at) =>
    cleanCopyName(task, at),
  );
  return [...clean, ...TRIALS.map((trial) => trialCopyName(task, trial))];
}

/** What came of one call of `advance`. */
export type StepOutcome = "already-driven" | "nothing-due" | "stepped" | "held" | "ended";
