// What the library returns and `--json` prints. Times are milliseconds since 1970.

import type { Usage } from "../model/usage.ts";
import type { Outcome } from "../store/records/agent.ts";
import type { Decision } from "../store/records/decision.ts";
import type { Origins } from "../store/records/origins.ts";
import type { Receipt } from "../store/records/receipt.ts";
import type { PullRequestView } from "../store/records/standing.ts";
import type { UnderWay } from "../store/records/under-way.ts";
import type { DiffSize } from "../workspace/repository.ts";

export type RunStatus =
  "running" | "waiting" | "limited" | "interrupted" | "done" | "failed" | "stopped";

export type TaskStatus =
  "pending" | "queued" | "running" | "waiting" | "checking" | "done" | "failed" | "stopped";

export interface TaskView {
  id: string;
  parent: string | null;
  title: string;
  after: string[];
  status: TaskStatus;
  /** Of its worker's newest attempt; null while there is none. */
  outcome: Outcome | null;
  /** Its report, or why it ended. */
  result: string | null;
  receipt: Receipt | null;
  /** A ref in the person's repository with work that did not land. */
  kept: string | null;
  /** What it is doing or waiting for, in one line. Null once it has ended. */
  activity: string | null;
  /** Its setup and checks that are running, oldest first. The base's can run beside its worker. */
  underWay: UnderWay[];
  /** These counts cover all attempts of its worker and its reviewers. */
  steps: number;
  toolCalls: number;
  compactions: number;
  usage: Usage;
  /** How often its work was sent back. */
  fixes: number;
  startedAt: number | null;
  endedAt: number | null;
}

/** One of several tries at the whole ask. Its figures cover its reviews and the tasks below it. */
export interface TryView {
  task: string;
  status: TaskStatus;
  /** Null unless done with changes. */
  branch: string | null;
  chosen: boolean;
  /** Why it was chosen. Null for the others. */
  reason: string | null;
  /** Null for the built-in agent with no definition. */
  agent: string | null;
  /** Null for an outside agent, which picks its own. */
  model: string | null;
  /** Of its branch, or else of its kept work. */
  size: DiffSize | null;
  usage: Usage;
  /** From its start to its last end. */
  elapsedMs: number;
}

export type DecisionView = Omit<Decision, "subject" | "closedAt" | "answer">;

export interface RunSummary {
  run: string;
  status: RunStatus;
  /** The first line of the ask. */
  title: string;
  checkout: string;
  /** It is a question, which has no branch, and whose report is the answer. */
  readOnly: boolean;
  /** Null unless done with changes. */
  branch: string | null;
  /** Set while a follow-up has not passed: the branch, which still holds the work that did. */
  earlierBranch: string | null;
  /** A ref in the person's repository with the root's unchecked work. */
  kept: string | null;
  pr: string | null;
  /** Null also for one that version 0.1.0 opened, of which only `pr` is known. */
  pullRequest: PullRequestView | null;
  /** What its pull request waits for, such as `CI to finish`. Null unless it only follows that now. */
  waitingFor: string | null;
  /** When a provider's limit ends, as an ISO date. */
  resumesAt: string | null;
  /** The root's last reply, or why the run ended. */
  report: string | null;
  usage: Usage;
  /** Of the branch, or else of the kept work. */
  size: DiffSize | null;
  /** The branch of the checkout that it was landed on, by Muster or with git. */
  landedOn: string | null;
  progress: { done: number; total: number };
  /** For a done run: how many of its tasks failed, were stopped or never started, other tries aside. */
  unfinished: number;
  startedAt: number;
  endedAt: number | null;
  /** Leaves out waiting on people, and time while interrupted. */
  elapsedMs: number;
}

/**
 * Where a run's time went, in milliseconds. The parts add up to the time from its start to its end,
 * or to now while it runs, or else to its last event. A moment in which several things went on
 * belongs to the first of them here.
 */
export interface TimeSpent {
  /** For an outside agent, all of its turn in which it had no tool call open. */
  model: number;
  /** Agents' tool calls. */
  commands: number;
  setup: number;
  checks: number;
  /** Waiting out a rate limit, or for another try at a model. */
  provider: number;
  /** Waiting for a decision, or for a higher limit. */
  people: number;
  /** Following its pull request. */
  forge: number;
  /** Interrupted, or ended and later taken up again. */
  idle: number;
  /** All the rest, such as making copies, merging and saving. */
  muster: number;
}

export interface RunView extends RunSummary {
  time: TimeSpent;
  model: string | null;
  /** By model, where it is called, if the user gave it an address. */
  addresses: Record<string, string>;
  checks: string[];
  checksInferred: boolean;
  /** Of the ask and of messages, oldest first. `size` is in bytes. */
  attachments: { name: string; mediaType: string; size: number }[];
  /** Where the setup and each check came from, and what of CI's was left out. */
  origins: Origins;
  limits: { budget: number | null; maxTokens: number | null; timeoutMs: number | null };
  /** What its pull request must be for it to end, and whether Muster merges it. Null if it wants none. */
  goal: { until: "done" | "green" | "merged"; merges: boolean } | null;
  /** In the order that they were added, so a parent comes before its children. */
  tasks: TaskView[];
  /** Empty without `--tries`. Each one's receipt is in `tasks`. */
  tries: TryView[];
  /** The open ones. */
  decisions: DecisionView[];
  /** A person's messages that no worker has read yet, oldest first, each by its first line. */
  unread: { task: string; text: string }[];
  /** Its branch is being made, landed or pushed, by programs that may ask for a passphrase. */
  isDelivering: boolean;
  /** It was started with `--remote`, so a message to it is preceded by a push. */
  onFleet: boolean;
  /** Only a follower sees this set, since a discarded run cannot be named. */
  isDiscarded: boolean;
  /** The number of the newest event that this view takes in. */
  lastEvent: number;
}

export interface WorkerView {
  /** Its host and `MUSTER_HOME`. */
  name: string;
  slots: number;
  /** What it is advancing, as `<run>/<task>`. */
  tasks: string[];
}

export interface Board {
  /** The machines on which `muster worker` is running. */
  workers: WorkerView[];
  /** Newest first. */
  runs: RunSummary[];
  decisions: DecisionView[];
}
