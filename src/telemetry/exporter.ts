import type { Clock } from "../clock.ts";
import type { Environment } from "../environment.ts";
import { messageOf } from "../errors.ts";
import type { Run } from "../store/records/run.ts";
import type { Store } from "../store/store.ts";
import { capturesContent, collectorOf, type Send } from "./collector.ts";
import type { Span } from "./otlp.ts";
import { Trace } from "./trace.ts";

const EVERY_MS = 1000;
const AFTER_FAILURE_MS = 30_000;
const CLOSING_MS = 2000;
const PAGE = 500;
const KEPT_TRACES = 100;

/** A span, and the number of the event that ended it. */
interface Ended {
  seq: number;
  span: Span;
}

interface Followed {
  trace: Trace;
  unsent: Ended[];
}

/**
 * Sends runs' logs as traces, beside their steps and never in their way. What could not be sent, or
 * what a crash left, is sent by the next process that serves the run.
 */
export class Exporter {
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #send: Send;
  readonly #withContent: boolean;
  readonly #served = new Set<string>();
  readonly #changed = new Set<string>();
  readonly #kept = new Map<string, Followed>();
  /** The runs that have been told of a failure. */
  readonly #told = new Set<string>();
  readonly #closing = new AbortController();
  readonly #givingUp = new AbortController();
  #sending: Promise<void> | undefined;
  #stopListening: (() => void) | undefined;
  #servesFleet = false;

  constructor({ store, clock }: { store: Store; clock: Clock }, env: Environment) {
    this.#store = store;
    this.#clock = clock;
    this.#send = collectorOf(env);
    this.#withContent = capturesContent(env);
  }

  follow(run: string): void {
    this.#served.add(run);
    this.#listen();
    this.#noteChange(run);
  }

  /** Follows every run that has a remote. */
  followFleet(): void {
    this.#servesFleet = true;
    this.#listen();
  }

  /** Sends what is left, unless the last try failed, and does not wait long for that. */
  async close(): Promise<void> {
    this.#closing.abort();
    const timer = setTimeout(() => this.#givingUp.abort(), CLOSING_MS);
    await this.#sending;
    clearTimeout(timer);
    this.#stopListening?.();
  }

  #listen(): void {
    this.#stopListening ??= this.#store.onChange(({ run }) => {
      if (run !== null && (this.#servesFleet || this.#served.has(run))) this.#noteChange(run);
    });
  }

  #noteChange(run: string): void {
    this.#changed.add(run);
    if (!this.#closing.signal.aborted) this.#sending ??= this.#keepSending();
  }

  async #keepSending(): Promise<void> {
    const { signal } = this.#closing;
    for (let isWell = true, isLast = false; !isLast && this.#changed.size > 0; ) {
      await this.#clock.sleep(isWell ? EVERY_MS : AFTER_FAILURE_MS, signal);
      isLast = signal.aborted;
      if (isLast && !isWell) break;
      isWell = true;
      for (const run of [...this.#changed]) {
        this.#changed.delete(run);
        await this.#export(run).catch((error: unknown) => {
          isWell = false;
          return this.#noteFailure(run, error);
        });
      }
    }
    this.#sending = undefined;
  }

  async #export(id: string): Promise<void> {
    const store = this.#store;
    const run = await store.read((reader) => reader.findRun(id));
    if (run === undefined || !(this.#served.has(id) || run.remote !== undefined)) return;
    const { trace, unsent } = await this.#followed(run);
    while (trace.seq < run.lastEvent) {
      for (const event of await store.read((reader) => reader.events(id, trace.seq, PAGE))) {
        const span = trace.add(event, run);
        if (span && event.seq > (run.tracedTo ?? 0)) unsent.push({ seq: event.seq, span });
      }
    }
    while (unsent.length > 0) {
      await this.#sendOnce(id, unsent.slice(0, PAGE));
      unsent.splice(0, PAGE);
    }
  }

  /** Spans are claimed before they are sent, since several machines may be following the run. */
  async #sendOnce(id: string, batch: readonly Ended[]): Promise<void> {
    const move = (to: (tracedTo: number) => number): Promise<number> =>
      this.#store.write(id, ({ run }) => {
        const { tracedTo = 0 } = run;
        run.tracedTo = to(tracedTo);
        return tracedTo;
      });
    const from = await move((tracedTo) => Math.max(tracedTo, batch.at(-1)?.seq ?? 0));
    const spans = batch.filter(({ seq }) => seq > from).map(({ span }) => span);
    try {
      if (spans.length > 0) await this.#send(spans, this.#givingUp.signal);
    } catch (error) {
      await move((tracedTo) => Math.min(tracedTo, from));
      throw error;
    }
  }

  /** One that has been dropped is read again from its log. */
  async #followed(run: Run): Promise<Followed> {
    const { ask } = await this.#store.instructionsOf(run);
    const kept = this.#kept;
    const followed = kept.get(run.id) ?? {
      trace: new Trace(run, ask, this.#withContent),
      unsent: [],
    };
    kept.delete(run.id);
    kept.set(run.id, followed);
    for (const oldest of [...kept.keys()].slice(0, -KEPT_TRACES)) kept.delete(oldest);
    return followed;
  }

  async #noteFailure(run: string, error: unknown): Promise<void> {
    this.#changed.add(run);
    if (this.#told.has(run)) return;
    this.#told.add(run);
    const text = `Traces are not being sent: ${messageOf(error)}. The run is not affected.`;
    // If the store is what failed, the run's supervisor says so.
    await this.#store.write(run, (tx) => tx.log(null, { kind: "notice", text })).catch(() => {});
  }
}
