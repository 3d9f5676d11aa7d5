import type { Lease } from "../engine/lease.ts";
import type { Hear } from "../engine/line.ts";
import type { Place } from "../engine/places.ts";
import { type History, type ToolResult, textOf } from "../model/history.ts";
import type { CallWait } from "../records/agent.ts";
import type { Role } from "../records/event.ts";
import type { Task } from "../records/task.ts";
import type { Conversation } from "../store/reader.ts";
import type { Transaction } from "../store/transaction.ts";
import type { ToolDefinition } from "../tools/tool.ts";

/** A tool whose effect commits with its call's id, so that its outcome is never unknown. */
export interface StoredTool<Input = unknown> extends ToolDefinition<Input> {
  /** One line that tells a person what this call does. */
  describe(input: Input): string;
  /** What a person must allow first, in a run whose plan is yet to be approved. */
  plan?(input: Input): string;
  /** Work outside the store that must come first. It is safe to repeat. */
  prepare?(lease: Lease, input: Input): Promise<void>;
  /** A `refused` error becomes an error result, and undoes the transaction. */
  apply(tx: Transaction, task: Task, input: Input): Promise<ToolResult | { wait: CallWait }>;
}

/** Where a worker and a reviewer differ. */
export interface Duties {
  role: Role;
  tools: readonly StoredTool[];
  /** A transaction in which the agent may be told of its messages. */
  hearing<T>(
    lease: Lease,
    body: (tx: Transaction, task: Task, hear: Hear) => Promise<T>,
  ): Promise<T>;
  /** Its last reply had no call, and there is nothing to tell it. */
  onReport(tx: Transaction, task: Task, conversation: Conversation): Promise<void>;
  /** Its attempt has ended as a failure. */
  onFailure(tx: Transaction, task: Task, text: string): Promise<void>;
}

/** One agent, for the length of one step. */
export interface Turn {
  lease: Lease;
  duties: Duties;
  place: Place;
  conversation: Conversation;
}

export function lastReplyOf(history: History): string {
  const reply = history.findLast((entry) => entry.role === "assistant");
  return reply === undefined ? "" : textOf(reply);
}
