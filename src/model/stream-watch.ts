import { MAX_EVENT_BYTES, ReplyTooLong } from "./reply-limits.ts";

export interface Patience {
  /** How long the server may send nothing at all. A keep-alive counts as something. */
  stallMs: number;
  /** How long one reply may take, so that keep-alives alone cannot hold a task for ever. */
  replyMs: number;
}

export const PATIENCE: Patience = { stallMs: 5 * 60_000, replyMs: 60 * 60_000 };

/** A request's signal is all that a provider package hands on to its `fetch`. */
const watches = new WeakMap<AbortSignal, StreamWatch>();

/** Tells the watch of the request that has this signal, if it has one, that bytes have come. */
export function noteBytes(signal: AbortSignal | undefined, count: number): void {
  if (signal) watches.get(signal)?.noteBytes(count);
}

/** Ends a request that falls silent, takes too long, or sends an event too large to hold. */
export class StreamWatch {
  readonly #request = new AbortController();
  /** For the request. It aborts with the reason, which a person can read. */
  readonly signal: AbortSignal = this.#request.signal;
  readonly #stall: NodeJS.Timeout;
  readonly #overall: NodeJS.Timeout;
  /** A provider package holds all of one event, or of a body that is no stream, before it reads any. */
  #heldBytes = 0;

  constructor({ stallMs, replyMs }: Patience) {
    const abortAfter = (ms: number, what: string): NodeJS.Timeout =>
      setTimeout(() => this.abort(new Error(`${what} ${ms / 1000} s.`)), ms);
    this.#stall = abortAfter(stallMs, "The model sent nothing for");
    this.#overall = abortAfter(replyMs, "The model had not finished its reply after");
    watches.set(this.signal, this);
  }

  noteBytes(count: number): void {
    this.#stall.refresh();
    this.#heldBytes += count;
    if (this.#heldBytes > MAX_EVENT_BYTES) this.abort(new ReplyTooLong());
  }

  noteEvent(): void {
    this.#stall.refresh();
    this.#heldBytes = 0;
  }

  abort(reason: unknown): void {
    this.#request.abort(reason);
  }

  end(): void {
    watches.delete(this.signal);
    clearTimeout(this.#stall);
    clearTimeout(this.#overall);
  }
}
