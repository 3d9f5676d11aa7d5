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

/** Where a conversation stands with the other program that holds it. */
export interface Outside {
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
}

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
