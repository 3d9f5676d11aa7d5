import type { History, Reply, ToolSpec } from "./history.ts";
import type { Usage } from "./usage.ts";

export const EFFORTS = ["low", "medium", "high", "xhigh", "max"] as const;
export type Effort = (typeof EFFORTS)[number];

export interface ModelRequest {
  /** The same for every request of one conversation: a key for the vendor's cache. */
  conversation: string;
  system: string;
  tools: readonly ToolSpec[];
  /** Every call has its result, and the last entry is not a reply. */
  history: History;
  /** Left out on the wire for a model that takes none. */
  effort?: Effort;
  signal: AbortSignal;
  /** Each piece of the reply's text, as it arrives. */
  onText?: (text: string) => void;
}

/**
 * - `transient`: worth trying again soon: a server error, a broken or stalled stream, an empty reply.
 * - `rate-limit`: the account must pause.
 * - `auth`: a key, login or bill needs a person.
 * - `unknown-model`: the provider has no such model.
 * - `overflow`: the conversation cannot be sent as it stands, and a new one can.
 * - `fatal`: trying again cannot help.
 */
export type FailureKind =
  "transient" | "rate-limit" | "auth" | "unknown-model" | "overflow" | "fatal";

export interface Failure {
  kind: FailureKind;
  /** One line for a person, which never holds a key. */
  message: string;
  retryAfterMs?: number;
  /** What to tell the model before the next try, since the same request would fail the same way. */
  advice?: string;
}

export type ModelResult = ({ reply: Reply } | { failure: Failure }) & {
  /** What this one try consumed, as far as the provider said. A failure can cost too. */
  usage: Usage;
  /** For a person: what the provider turned down, and the request went without. */
  notices?: string[];
};

export interface Model {
  /** As `provider/name`. */
  readonly name: string;
  /** The size of its context window, where known. */
  readonly contextTokens: number | undefined;
  /** One try. A failure is data: this rejects only when `signal` aborts. */
  call(request: ModelRequest): Promise<ModelResult>;
}
