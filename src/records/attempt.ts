import type { Effort } from "../model/model.ts";
import { NO_USAGE, type Usage } from "../model/usage.ts";
import type { Addressee } from "./decision.ts";

/** `steered` was told to wrap up at the step limit, and did. `aborted` did not, or was stuck. */
export type Outcome = "completed" | "steered" | "aborted" | "stopped" | "error";
export type AttemptStatus = "queued" | "running" | Outcome;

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
