import { type Attempt, newAttempt } from "./attempt.ts";
import type { Role } from "./event.ts";
import type { Verdict } from "./receipt.ts";

/** What a waiting tool call is waiting for. */
export type CallWait = { on: "children"; from: number } | { on: "answer" };

/** Calls run in order, so only the first one without a result has a state. */
export type CallState =
  | { id: string; state: "started" }
  | { id: string; state: "held"; decision: string }
  | { id: string; state: "waiting"; wait: CallWait };

export interface Agent {
  /** Unique in its run, and safe in a file name. */
  id: string;
  role: Role;
  /** How many conversations it has had. The last is the current one. */
  conversations: number;
  /** The size of its last request and reply. */
  contextTokens: number;
  /** Model calls that have failed in a row. */
  failures: number;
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

export function attemptsOf(agent: Agent): Attempt[] {
  return [...agent.earlier, agent.attempt];
}

export function conversationId(agent: Agent, number = agent.conversations): string {
  return `${agent.id}.${number}`;
}
