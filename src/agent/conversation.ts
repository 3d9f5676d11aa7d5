import { randomUUID } from "node:crypto";
import type { Lease, ToolDefinition } from "../effects.ts";
import {
  callsOf,
  type Entry,
  type History,
  type ToolCall,
  type ToolResult,
  type ToolSpec,
  textOf,
} from "../model/history.ts";
import { outsideAgentOf } from "../settings/agent-names.ts";
import { settingsFor } from "../settings/tries.ts";
import type { Conversation } from "../store/reader.ts";
import { type Agent, type CallWait, conversationId, newOutside } from "../store/records/agent.ts";
import type { Role } from "../store/records/event.ts";
import type { Task } from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { clip, ends, paragraphs } from "../text.ts";
import type { WorkingCopy } from "../workspace/working-copy.ts";
import type { Hear } from "./workspace.ts";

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
export interface RoleBehaviour {
  role: Role;
  tools: readonly StoredTool[];
  /** A transaction in which the agent may be told of its messages. */
  hearing<T>(
    lease: Lease,
    body: (tx: Transaction, task: Task, hear: Hear) => Promise<T>,
  ): Promise<T>;
  /** What it is told along with a model call that is due anyway. Empty for nothing. */
  aside?(tx: Transaction, task: Task): string;
  /** Its last reply had no call, and there is nothing to tell it. */
  onReport(tx: Transaction, task: Task, conversation: Conversation): Promise<void>;
  /** Its attempt has ended as a failure. */
  onFailure(tx: Transaction, task: Task, text: string): Promise<void>;
}

/** One agent, for the length of one step. */
export interface Step {
  lease: Lease;
  behaviour: RoleBehaviour;
  /** The workspace of a worker, or the clean copy of a reviewer. */
  copy: WorkingCopy;
  conversation: Conversation;
}

/** A report goes into its task's record, a commit message and other agents' briefs. */
export const MAX_REPORT_CHARACTERS = 100_000;

export function lastReplyOf(history: History): string {
  const reply = history.findLast((entry) => entry.role === "assistant");
  return reply === undefined ? "" : clip(textOf(reply), MAX_REPORT_CHARACTERS);
}

type Due =
  | { kind: "settle"; call: ToolCall; cutOff: boolean }
  | { kind: "call-model" }
  | { kind: "nothing" };

/** What an agent owes next, read from the end of its history alone. */
export function whatIsDue(history: History): Due {
  const at = history.findLastIndex((entry) => entry.role !== "tool");
  const reply = history[at];
  if (reply?.role !== "assistant") return { kind: "call-model" };
  const answered = history.length - 1 - at;
  const call = callsOf(reply)[answered];
  if (call !== undefined) return { kind: "settle", call, cutOff: reply.cutOff ?? false };
  return answered === 0 ? { kind: "nothing" } : { kind: "call-model" };
}

interface Opening {
  system: string;
  tools: ToolSpec[];
  brief: string;
}

/** The system prompt and the tools are stored with it, and never change. */
export async function startConversation(
  tx: Transaction,
  task: Task,
  agent: Agent,
  opening: Opening,
): Promise<void> {
  agent.conversations += 1;
  agent.contextTokens = 0;
  agent.overflow = null;
  agent.checkChangesHeard = undefined;
  agent.attachmentsTold = undefined;
  const name = outsideAgentOf(settingsFor(task, tx.settings), agent.role);
  agent.outside = name === undefined ? undefined : newOutside(name);
  if (agent.outside && agent.role === "reviewer")
    agent.outside.verdictKey = randomUUID().slice(-12);
  const conversation = await tx.addConversation({ id: conversationId(agent), ...opening });
  await tx.append(conversation, { role: "user", text: opening.brief });
}

const ENTRY_CHARACTERS = { user: 20_000, assistant: 4000, tool: 2000 };

/**
 * A conversation as plain text of about `most` characters: its start, and as much of its end as
 * fits.
 */
export function transcriptOf(history: History, most: number): string {
  const [first, ...rest] = history;
  const start = first?.role === "user" ? ends(first.text, Math.floor(most / 3)) : "";
  const kept: string[] = [];
  let room = most - start.length;
  for (const entry of rest.toReversed()) {
    const text = ends(
      wordEntry(entry),
      Math.min(ENTRY_CHARACTERS[entry.role], Math.floor(most / 3)),
    );
    room -= text.length;
    if (room < 0) break;
    kept.push(text);
  }
  const gap = kept.length < rest.length && `[${rest.length - kept.length} entries are left out.]`;
  return paragraphs(start, gap, kept.reverse().join("\n\n"));
}

function wordEntry(entry: Entry): string {
  if (entry.role !== "assistant")
    return `[${entry.role === "user" ? "Told" : "Result"}] ${entry.text}`;
  const parts = entry.parts.map((part) => {
    if (part.type === "call") return `[Called ${part.name}] ${clip(part.input, 1500)}`;
    return part.type === "text" ? `[Said] ${part.text}` : "";
  });
  return parts.filter(Boolean).join("\n");
}
