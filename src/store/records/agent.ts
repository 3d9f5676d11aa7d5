import type { Effort } from "../../model/model.ts";
import { NO_USAGE, type Usage } from "../../model/usage.ts";
import type { Addressee } from "./decision.ts";
import type { Role } from "./event.ts";
import type { Verdict } from "./receipt.ts";

/** What a waiting tool call is waiting for. */
export type CallWait = { on: "children"; from: number } | { on: "answer" };

/** Calls run in order, so only the first one without a result has a state. */
type CallState =
  | { id: string; state: "started" }
  | { id: string; state: "held"; decision: string }
  | { id: string; state: "waiting"; wait: CallWait };

/** Where a conversation stands with the other program that holds it. */
interface Outside {
  /** As `--agent` names it. */
  name: string;
  /** The program's own id for the conversation. */
  id: string | null;
  /** What the conversation with that id has cost. */
  usd: number;
  /** How many entries of our history it is known to have had. */
  told: number;
  /** A held call that a person has answered for, until the agent makes it again. */
  answered: { id: string; decision: string } | null;
  /**
   * A reviewer's verdict must carry this. It is in the prompt alone, since the code under review runs
   * in the reviewer's shell and has all that the shell has.
   */
  verdictKey?: string;
}

export interface Agent {
  /** Unique in its run, and safe in a file name. */
  id: string;
  role: Role;
  /** How many conversations it has had. The last is the current one. */
  conversations: number;
  /** The size of its last request and reply. */
  contextTokens: number;
  /** How much the model of its last reply can take, where that is known. */
  windowTokens?: number;
  /** The `checkChanges` of the instructions that its current conversation has been told of. */
  checkChangesHeard?: number;
  /** How many attached files its current conversation has been told of, and where they then were. */
  attachmentsTold?: { count: number; folder: string };
  /** A request with the attached files in it was turned down. */
  getsPathsOnly?: boolean;
  /** Model calls that have failed in a row. */
  failures: number;
  /** How many of those met a rate limit, which uses up none of the tries that other failures get. */
  rateLimits?: number;
  /** Why it must start a new conversation before it can go on. */
  overflow: string | null;
  call: CallState | null;
  /** Whether it has started a background job in its current shell. */
  hasJobs: boolean;
  attempt: Attempt;
  earlier: Attempt[];
  /** The decision about its key, bill or model, until a call gets through. */
  blockedBy: string | null;
  /** Children whose questions it has heard, since it last waited. */
  asked: string[];
  verdict: Verdict | null;
  /** Unset while its conversation is with the built-in agent. */
  outside?: Outside;
}

export function newAgent(id: string, role: Role): Agent {
  return {
    id,
    role,
    conversations: 0,
    contextTokens: 0,
    failures: 0,
    overflow: null,
    call: null,
    hasJobs: false,
    attempt: newAttempt(1),
    earlier: [],
    blockedBy: null,
    asked: [],
    verdict: null,
  };
}

export function newOutside(name: string): Outside {
  return { name, id: null, usd: 0, told: 0, answered: null };
}

export function outsideOf({ id, outside }: Agent): Outside {
  if (outside === undefined) throw new Error(`${id} is not an outside agent.`);
  return outside;
}

export function attemptsOf(agent: Agent): Attempt[] {
  return [...agent.earlier, agent.attempt];
}

export function conversationId(agent: Agent, number = agent.conversations): string {
  return `${agent.id}.${number}`;
}

/** `steered` was told to wrap up at the step limit, and did. `aborted` did not, or was stuck. */
export type Outcome = "completed" | "steered" | "aborted" | "stopped" | "error";
type AttemptStatus = "queued" | "running" | Outcome;

/** What a live attempt is doing now. */
export type Activity =
  | { kind: "model"; text: string }
  | { kind: "tool"; name: string; text: string }
  | { kind: "compacting" }
  | { kind: "picking-model" };

export interface Question {
  to: Addressee | "parent";
  text: string;
  options: string[];
  recommended: string | null;
  /** Null while it is the parent's to answer. */
  decision: string | null;
}

/** One stretch of an agent's work, from a start or a resume to an outcome. */
export interface Attempt {
  number: number;
  status: AttemptStatus;
  result: string | null;
  error: string | null;
  /** A question that it asked, until the answer comes. */
  question: Question | null;
  /** The ref that holds its work, if that did not land. */
  kept: string | null;
  steps: number;
  toolCalls: number;
  compactions: number;
  usage: Usage;
  activity: Activity | null;
  /** Asked for by the newest message that named one. */
  effort: Effort | null;
  toldToWrapUp: boolean;
  startedAt: number | null;
  endedAt: number | null;
  /** When its outcome was written into its parent's history. */
  deliveredAt: number | null;
}

const KINDS: Record<AttemptStatus, "live" | "success" | "failure"> = {
  queued: "live",
  running: "live",
  completed: "success",
  steered: "success",
  aborted: "failure",
  stopped: "failure",
  error: "failure",
};

export function isLive(attempt: Attempt): boolean {
  return KINDS[attempt.status] === "live";
}

export function isSuccess(status: AttemptStatus): boolean {
  return KINDS[status] === "success";
}

export function outcomeOf({ status }: Attempt): Outcome | null {
  return status === "queued" || status === "running" ? null : status;
}

export function newAttempt(number: number): Attempt {
  return {
    number,
    status: "queued",
    result: null,
    error: null,
    question: null,
    kept: null,
    steps: 0,
    toolCalls: 0,
    compactions: 0,
    usage: NO_USAGE,
    activity: null,
    effort: null,
    toldToWrapUp: false,
    startedAt: null,
    endedAt: null,
    deliveredAt: null,
  };
}

/** The first ending is final: a later one leaves its text, and changes nothing else. */
export function withEnding(attempt: Attempt, outcome: Outcome, text: string, now: number): Attempt {
  if (!isLive(attempt)) {
    return isSuccess(outcome) ? { ...attempt, result: attempt.result ?? text } : attempt;
  }
  const ended = { ...attempt, status: outcome, endedAt: now, activity: null, question: null };
  if (isSuccess(outcome)) return { ...ended, result: text };
  return { ...ended, error: attempt.startedAt === null ? `${text} It never started.` : text };
}
