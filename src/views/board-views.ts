// What the web board shows beyond `views.ts`. Times are milliseconds since 1970.
import type { Outcome } from "../store/records/agent.ts";
import type { ModeView } from "../store/records/checkout.ts";
import type { Role, RunEvent } from "../store/records/event.ts";
import type { PullRequestRecord } from "../store/records/pull-request.ts";
import type { Receipt } from "../store/records/receipt.ts";
import type { Evidence } from "../store/records/task.ts";
import type { DiffSize, FileStat, Range } from "../workspace/repository.ts";
import type { DecisionView, RunSummary, TaskView } from "./views.ts";

export interface CheckoutView extends ModeView {
  path: string;
}

export interface AskedDecision extends DecisionView {
  /** The start of the ask that it serves. Null if no run started it. */
  ask: string | null;
}

export interface Span {
  /** `queue` is the wait to land, once the work has passed. */
  kind: "work" | "wait" | "check" | "review" | "queue";
  from: number;
  /** Null while it goes on. */
  to: number | null;
  /** What a `wait` is for. */
  on?: string;
}

export interface Lane {
  task: string;
  /** In order, and never overlapping. */
  spans: Span[];
}

export interface Timeline {
  /** The tasks that have started, in the order that they did. */
  lanes: Lane[];
}

export type Notice = Extract<RunEvent, { kind: "notice" }>;

export interface Notices {
  /** Oldest first. */
  notices: Notice[];
  /** The last event that was looked at. Give it as `after` to get only later notices. */
  seq: number;
}

export interface AgentView {
  id: string;
  role: Role;
  outcome: Outcome | null;
}

export interface TaskDetail {
  task: TaskView;
  /** For `root`, the ask. */
  description: string;
  /** The worker, and then each reviewer. */
  agents: AgentView[];
  /** The newest checks that failed, oldest first. Those that passed are in the receipt. */
  failedChecks: Extract<RunEvent, { kind: "check" }>[];
  /** The newest verdicts, oldest first, whether or not the work held. */
  verdicts: Extract<RunEvent, { kind: "verdict" }>[];
  /** What is known of work that has passed its checks, and is yet to be accepted or to land. */
  evidence: Evidence | null;
  /** That of the work which passed before a follow-up, until the follow-up has its own. */
  earlierReceipt: Receipt | null;
  /** The last of a person's messages and answers to it, or for `root` to any task. Oldest first. */
  said: Said[];
}

export interface Said {
  task: string;
  text: string;
  /** It is still in the worker's inbox. */
  isUnread: boolean;
}

/** Which of a task's changes: all, those since a person's comments, or those that passed earlier. */
export type Scope = "all" | "since-comments" | "earlier";

export interface ChangedFile extends FileStat {
  kind: "added" | "changed" | "deleted" | "renamed";
}

export interface Changes {
  scope: Scope;
  /** The scopes that this task has now. */
  scopes: Scope[];
  range: Range;
  /** What a message with comments on these is about. */
  whole: Range;
  /** The first 5,000. `size` covers them all. */
  files: ChangedFile[];
  size: DiffSize;
  /** What the files do not show, such as why they are of an earlier snapshot. */
  notice?: string;
}

export interface FilePatch {
  /** With all of the file's unchanged lines, unless the file is large. */
  patch: string;
  /** It ends early, at the end of a line. */
  isCut: boolean;
}

/** What landing a run would do, as the checkout now stands. */
export interface Prospect {
  /** `none` while no work has passed. */
  state: "none" | "ready" | "landed" | "refused";
  /** The current branch, if it is ready or has landed. */
  onto: string | null;
  /** Why it would be refused, or how it differs from the run's diff. */
  notices: string[];
  /** The branch that the run started from, if that has moved on and an update can follow it. */
  behind: string | null;
}

export type PullRequestDetail = Required<
  Pick<PullRequestRecord, "results" | "reviews" | "pastRounds">
>;

/** A run that no longer moves by itself, and waits for no answer. */
export type Ended = Pick<RunSummary, "run" | "title" | "status" | "unfinished" | "endedAt">;

/** A long text is cut, with a mark. A result comes after its call, maybe on the next page. */
export type TranscriptPart =
  /** The brief, a message, or what a check found. */
  | { kind: "told"; text: string }
  | { kind: "said"; text: string }
  | { kind: "thought"; text: string }
  /** `text` says in a line what it does, and `input` holds its arguments, if they are known. */
  | { kind: "call"; call: string; name: string; text: string; input: string | null }
  | { kind: "result"; call: string; text: string; isError: boolean }
  /** The agent's conversation starts anew here, as after a compaction. */
  | { kind: "compacted" };

export interface TranscriptEntry {
  /** Rises along the transcript, from 1, maybe with gaps. An entry never changes. */
  position: number;
  parts: TranscriptPart[];
}

export interface TranscriptPage {
  /** An outside agent's calls are only events. Positions hold within one source. */
  source: "history" | "events";
  /** Oldest first. */
  entries: TranscriptEntry[];
  /** Whether more lies in the direction that was read: later with `after`, and else earlier. */
  hasMore: boolean;
}
