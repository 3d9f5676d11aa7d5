import type { Gateways } from "../../model/addresses.ts";
import { NO_USAGE, type Usage } from "../../model/usage.ts";
import type { AgentDefinition } from "../../project/definitions.ts";
import type { RuleText } from "../../project/rule-scopes.ts";
import type { RunSkills } from "../../project/skills/skill.ts";
import type { Settings } from "../../settings/settings.ts";
import type { Commit, DiffSize } from "../../workspace/repository.ts";
import type { Attachment } from "./attachment.ts";
import type { Origins } from "./origins.ts";
import type { PullRequestRecord } from "./pull-request.ts";
import { ROOT, type Task, tryId } from "./task.ts";

/** The part of a run that changes with every step. */
export interface Run {
  id: string;
  checkout: string;
  title: string;
  createdAt: number;
  /** Its setting `read_only`, for the lists of runs, which read no instructions. */
  isQuestion?: boolean;
  /** The issue that it was started from, which its pull request closes. */
  issue?: RunIssue;
  /** Set if `muster backlog` started it. */
  backlog?: Membership;
  base: Commit;
  /** The bases that updates have replaced, the first one first. */
  earlierBases?: Commit[];
  /** The branch that `base` was taken from, whose name the run's copies have. Null for none. */
  baseBranch?: string | null;
  /** What `root` starts from and lands on. Only rules/files.ts changes it, and `published`. */
  readonly line: Commit;
  /** The branch's tip when Muster last wrote or read it. */
  readonly published: Commit | null;
  size: DiffSize | null;
  /** With `--tries`, by each one's id. */
  tries?: Record<string, TryLine>;
  /** Once a try is chosen, the run's line is that try's, and stays so until a person takes another. */
  choice?: Choice;
  landedOn: string | null;
  pr: string | null;
  /** More of that pull request. A run that an earlier release proposed has only `pr`. */
  pullRequest?: PullRequestRecord;
  /** Where its files are, if not in `MUSTER_HOME`. */
  folder?: string;
  /** Set if a fleet serves it, with its work moving through a git remote. */
  remote?: {
    url: string;
    /** The home of the machine that started it, which has `checkout`. */
    origin: string;
    /** The time of the last end of the run that the origin has fetched. */
    arrivedFor?: number;
    /** The holder at the origin that is delivering it now. */
    arriving?: string;
    /** `gc` has moved its refs from the remote to the origin. */
    isCleared?: boolean;
  };
  /** Set once a person has begun to discard it. `commit` holds its work, if it had any. */
  discard?: { commit: Commit | null; isFinished: boolean };
  /** Unchecked commits that were pushed for a draft pull request. */
  drafts?: Commit[];
  usage: Usage;
  lastEvent: number;
  /** The number of the last event whose span some process has taken to send to a collector. */
  tracedTo?: number;
  /** `added` leaves out `root` and the tasks of a plan file. */
  tasks: { total: number; added: number; done: number };
  /** The holder that schedules it. */
  supervisor: string | null;
  activeMs: number;
  /** Up to when `activeMs` is counted. Null while the run's clock stands. */
  countedAt: number | null;
  /** When it, or one of its tasks, last changed. Its timers were set by the clock of that time. */
  savedAt?: number;
  /** Until when each provider has asked for a pause. */
  pauses: Record<string, number>;
  /** Why its last supervisor gave up, or what last failed with its remote. */
  trouble: string | null;
  /** Counts the changes to its `Instructions`. */
  termsVersion: number;
}

export interface RunIssue {
  number: number;
  url: string;
  /** On one line. It is its author's text. */
  title: string;
}

/** A backlog is a label in a checkout. */
export interface BacklogName {
  checkout: string;
  /** In lower case. */
  label: string;
}

export interface Membership extends Pick<BacklogName, "label"> {
  /** What all of the backlog's runs may cost together, in US dollars. */
  budget?: number;
  /** The backlog process that started it, or last took it up. Null once that one has left. */
  holder: string | null;
}

/** What a try has of its own, where `root` has the run's. Only rules/files.ts changes the commits. */
export interface TryLine {
  readonly base: Commit;
  readonly line: Commit;
  readonly published: Commit | null;
  size: DiffSize | null;
}

export interface Choice {
  task: string;
  /** Why, in words that follow "chosen, since". */
  reason: string;
}

/** What a person said after the ask, to the worker of `task`. */
export interface Amendment {
  task: string;
  /** Set if that task belongs to a try, whose alone the amendment is. */
  try?: number;
  text: string;
}

/** The part of a run that only a person changes. It can be large, and is cached by its version. */
export interface Instructions {
  ask: string;
  settings: Settings;
  /** The addresses that variables gave its models, when it was last started or resumed. */
  gateways?: Gateways;
  checksInferred: boolean;
  /** Read them with `originsOf`, since settings change. */
  origins?: Origins;
  /** Checks that a person said must pass, although they fail on the base. */
  mustPass: string[];
  waived: string[];
  /** How often a person has changed what the checks demand. */
  checkChanges?: number;
  /** A person said that the agent must make the failing setup work. */
  agentFixesSetup?: boolean;
  /** The checkout's waivers as the run began, and those given since. */
  waivedTests?: string[];
  houseRules: string;
  /** House rules that are for some paths only. */
  pathRules?: RuleText[];
  /** The base's template for pull requests, as Markdown. */
  template?: string;
  skills?: RunSkills;
  definitions: AgentDefinition[];
  amendments: Amendment[];
  /** The last rounds of feedback on the pull request, as quoted material. No person sets this one. */
  feedback?: string[];
  /** Of the ask and of messages, oldest first. */
  attachments?: Attachment[];
  /** What a person chose in place of a model that was unknown, or left to them. */
  pickedModels: Record<string, string>;
  /** With `approve_plan`, whether a person has allowed a plan. */
  planAllowed?: boolean;
}

export function newInstructions(
  start: Omit<Instructions, "mustPass" | "amendments" | "pickedModels">,
): Instructions {
  return { ...start, mustPass: [], amendments: [], pickedModels: {} };
}

/** All but those that were said within another try than this task's. */
export function amendmentsOf({ amendments }: Instructions, task: Pick<Task, "try">): Amendment[] {
  return amendments.filter((each) => each.try === undefined || each.try === task.try);
}

export function newRun(
  start: Pick<
    Run,
    | "id"
    | "checkout"
    | "title"
    | "isQuestion"
    | "issue"
    | "backlog"
    | "base"
    | "baseBranch"
    | "createdAt"
  >,
): Run {
  return {
    ...start,
    line: start.base,
    published: null,
    size: null,
    landedOn: null,
    pr: null,
    usage: NO_USAGE,
    lastEvent: 0,
    tasks: { total: 0, added: 0, done: 0 },
    supervisor: null,
    activeMs: 0,
    countedAt: null,
    pauses: {},
    trouble: null,
    termsVersion: 0,
  };
}

export function branchOf(run: Pick<Run, "id">): string {
  return `muster/${run.id}`;
}

/** Git cannot keep branches below the run's own. */
export function branchOfTry(run: Pick<Run, "id">, id: string): string {
  return `${branchOf(run)}-${id}`;
}

/** The line that a task's work ends up on: its try's, or else the run's. */
export function topLineOf(run: Run, task: Pick<Task, "try">): Pick<Run, "base" | "line"> {
  if (task.try === undefined || tryId(task.try) === run.choice?.task) return run;
  return lineOfTry(run, tryId(task.try));
}

export function lineOfTry(run: Run, id: string): TryLine {
  const line = run.tries?.[id];
  if (line === undefined) throw new Error(`Run ${run.id} has no try ${id}.`);
  return line;
}

/** The task whose work the run stands for: the chosen try, or else `root`. */
export function standingTaskId(run: Pick<Run, "choice">): string {
  return run.choice?.task ?? ROOT;
}

export function refsOf(run: Pick<Run, "id">): string {
  return `refs/muster/${run.id}`;
}

/** It is named for its commit, so that a discard which is repeated overwrites none. */
export function discardedRefOf(run: Pick<Run, "id">, commit: Commit): string {
  return `${refsOf(run)}/discarded/${commit.slice(0, 12)}`;
}

/** What came of handing a run over to the person. */
export interface Landed {
  run: string;
  /** Null if there was nothing to land, or it had landed before. */
  commit: string | null;
  onto: string | null;
  /** The checks ran again, since the branch, the checks or, by a hook, the files had changed. */
  rechecked: boolean;
  /** For a squash, the commit's message. */
  message?: string;
  /** The address of the pull request, if one was asked for. */
  pr: string | null;
  /** What the person should know of it: commits that it left out or brought, and skipped hooks. */
  notices?: string[];
}

export function nothingLanded({ id, pr }: Run): Landed {
  return { run: id, commit: null, onto: null, rechecked: false, pr };
}
