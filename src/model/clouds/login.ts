import { once } from "node:events";
import { causesOf, codeOf, messageOf } from "../../errors.ts";
import type { Failure } from "../model.ts";

/** A program that fetches credentials may wait for a person to unlock something. */
const PATIENCE_MS = 120_000;
const NETWORK_FAULT =
  /\b(ECONN\w+|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|E(NET|HOST)UNREACH|(network|endpoints_resolution)_error)\b/;

/** Gives credentials that are good now. A cloud's library keeps them, and renews them in time. */
type Source<Credentials> = () => Promise<Credentials>;

interface Way<Credentials> {
  cloud: string;
  /** The sentence that says how to log in again. */
  advice: string;
  open(): Promise<Source<Credentials>>;
}

/** The short-lived credentials with which one model is called. Each of their strings is a secret. */
export class Login<Credentials extends object> {
  readonly #way: Way<Credentials>;
  readonly #secrets = new Set<string>();
  #source: Promise<Source<Credentials>> | undefined;
  #current: Credentials | undefined;

  constructor(way: Way<Credentials>) {
    this.#way = way;
  }

  get current(): Credentials {
    if (this.#current === undefined) throw new Error("The login was used before it was renewed.");
    return this.#current;
  }

  /** All that it has held, since a call may outlast a renewal. */
  get secrets(): string[] {
    return [...this.#secrets];
  }

  /** Gives the failure, if there is one. Rejects only when `signal` aborts. */
  async renew(signal: AbortSignal): Promise<Failure | undefined> {
    const done = new AbortController();
    const limit = AbortSignal.timeout(PATIENCE_MS);
    const givenUp = async (cause: AbortSignal): Promise<never> => {
      if (!cause.aborted) await once(cause, "abort", { signal: done.signal });
      throw new Error(`No credentials came in ${PATIENCE_MS / 1000} s.`);
    };
    try {
      await Promise.race([this.#fetch(), givenUp(signal), givenUp(limit)]);
      return undefined;
    } catch (error) {
      signal.throwIfAborted();
      this.#source = undefined;
      const reason = messageOf(error).trim().replace(/[.,]$/, "");
      const message = `The ${this.#way.cloud} login failed: ${reason}.`;
      return { kind: causesOf(error).some(isTransient) ? "transient" : "auth", message };
    } finally {
      done.abort();
    }
  }

  /** For credentials that were refused: the next call reads the login anew. Gives the advice. */
  drop(): string {
    this.#source = undefined;
    return this.#way.advice;
  }

  async #fetch(): Promise<void> {
    this.#source ??= this.#way.open();
    this.#current = await (await this.#source)();
    for (const value of Object.values(this.#current)) {
      if (typeof value === "string") this.#secrets.add(value);
    }
  }
}

/** Whether the service that hands out credentials was out of reach or out of order. */
function isTransient(error: unknown): boolean {
  const { status, $metadata } = Object(error) as {
    status?: number;
    $metadata?: { httpStatusCode?: number };
  };
  const isOutOfOrder = (status ?? $metadata?.httpStatusCode ?? 0) >= 500;
  return isOutOfOrder || NETWORK_FAULT.test(`${codeOf(error)} ${messageOf(error)}`);
}
