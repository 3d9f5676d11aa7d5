import type { Clock } from "../clock.ts";
import { messageOf } from "../errors.ts";
import type { Backend, Heard, Seen } from "../panes/backend.ts";
import { OWN_NAME } from "../panes/own-state.ts";
import type { PaneRecord, PaneState } from "../panes/record.ts";
import { StoreError } from "../store/database.ts";
import type { Store } from "../store/store.ts";
import { applyRecord } from "./panes.ts";

const POLL_MS = 3000;
const FIRST_RETRY_MS = 100;
/** Events that ask for a read come in bursts. */
const READ_GAP_MS = 50;

interface Watching {
  store: Store;
  clock: Clock;
  /** Where the decision of a pane that works in this folder belongs. */
  checkoutOf(folder: string | undefined): Promise<string>;
  /** Each change of a pane's state. */
  onRecord(record: PaneRecord): void;
  /** Why the backend cannot be reached, or null when it can be. Called when that changes. */
  onReach(trouble: string | null): void;
  pollMs?: number;
}

/** Keeps the stored panes of one server up to date: by its events, with a poll behind them. */
export class Watcher {
  readonly #backend: Backend;
  readonly #watching: Watching;
  readonly #pollMs: number;
  readonly #known = new Map<string, Seen>();
  /** The panes with an event since the last read began, for which that read may be stale. */
  readonly #overtaken = new Set<string>();
  #applying: Promise<void> = Promise.resolve();
  #pollAt = 0;
  #isReachable: boolean | undefined;

  constructor(backend: Backend, watching: Watching) {
    this.#backend = backend;
    this.#watching = watching;
    this.#pollMs = watching.pollMs ?? POLL_MS;
  }

  /** Ends only when `signal` aborts, or the store fails. */
  async run(signal: AbortSignal): Promise<void> {
    const { clock } = this.#watching;
    for (let pauseMs = FIRST_RETRY_MS; !signal.aborted; ) {
      const began = clock.steadyNow();
      const connection = new AbortController();
      const disconnect = (): void => connection.abort();
      signal.addEventListener("abort", disconnect);
      try {
        await this.#follow(connection.signal);
      } catch (error) {
        if (error instanceof StoreError) throw error;
        // A server that will not stream may still answer the poll.
        if (!signal.aborted) await this.#reconcile(signal).catch((why) => this.#lose(why));
      } finally {
        signal.removeEventListener("abort", disconnect);
        disconnect();
      }
      await this.#applying;
      if (clock.steadyNow() - began > this.#pollMs) pauseMs = FIRST_RETRY_MS;
      await clock.sleep(pauseMs, signal);
      pauseMs = Math.min(pauseMs * 2, this.#pollMs);
    }
  }

  /** One connection, until its stream ends or there is a pane that it does not cover. */
  async #follow(signal: AbortSignal): Promise<void> {
    const { clock } = this.#watching;
    const covered = (await this.#backend.read(signal)).map(({ record }) => record);
    const events = await this.#backend.subscribe(covered, signal);
    const names = new Set(covered.map(({ pane }) => pane));
    let alarm = new AbortController();
    let hasEnded = false;
    signal.addEventListener("abort", () => alarm.abort());
    void this.#listen(events, () => alarm.abort()).then(() => {
      hasEnded = true;
      alarm.abort();
    });
    while (!hasEnded && !signal.aborted) {
      alarm = new AbortController();
      const panes = await this.#reconcile(signal);
      if (panes.some(({ record }) => !names.has(record.pane))) return;
      await clock.sleep(READ_GAP_MS, signal);
      await clock.sleep(Math.max(0, this.#pollAt - clock.steadyNow()), alarm.signal);
    }
  }

  /** A broken stream is an ended one, and a failure of the store comes out of `#applying`. */
  async #listen(events: AsyncIterable<Heard>, readAgain: () => void): Promise<void> {
    try {
      for await (const heard of events) {
        if (heard !== "changed") {
          this.#overtaken.add(heard.record.pane);
          await this.#take(heard, "event");
        }
        if (heard === "changed" || heard.record.to === "gone") readAgain();
      }
    } catch {}
  }

  /** Reads every pane through the same path as an event. Only a read that is due is a poll. */
  async #reconcile(signal: AbortSignal): Promise<Seen[]> {
    const { store, clock } = this.#watching;
    const { name, server } = this.#backend;
    const source = clock.steadyNow() >= this.#pollAt ? "poll" : "event";
    if (source === "poll") this.#pollAt = clock.steadyNow() + this.#pollMs;
    this.#overtaken.clear();
    const stored = await store.read((reader) => reader.panes(name, server));
    const panes = await this.#backend.read(signal);
    const present = new Set(panes.map(({ record }) => record.pane));
    const missing = stored.filter(({ pane }) => !present.has(pane));
    for (const seen of [...panes, ...missing.map(({ pane }) => this.#lost(pane, "gone"))]) {
      if (!this.#overtaken.has(seen.record.pane)) await this.#take(seen, source);
    }
    for (const pane of this.#known.keys()) if (!present.has(pane)) this.#known.delete(pane);
    this.#reach(null);
    return panes;
  }

  /** An unreachable backend's panes are unknown, never gone. */
  async #lose(why: unknown): Promise<void> {
    if (why instanceof StoreError) throw why;
    this.#reach(messageOf(why));
    for (const pane of this.#known.keys()) await this.#take(this.#lost(pane, "unknown"), "event");
  }

  #lost(pane: string, to: PaneState): Seen {
    const { workspace = null, agent = null } = this.#known.get(pane)?.record ?? {};
    return { record: { pane, workspace, from: null, to, agent, detail: "" } };
  }

  #reach(trouble: string | null): void {
    if (this.#isReachable === (trouble === null)) return;
    this.#isReachable = trouble === null;
    this.#watching.onReach(trouble);
  }

  #take(seen: Seen, source: "event" | "poll"): Promise<void> {
    this.#applying = this.#applying.then(() => this.#apply(seen, source));
    return this.#applying;
  }

  async #apply(seen: Seen, source: "event" | "poll"): Promise<void> {
    const { store, checkoutOf, onRecord } = this.#watching;
    const { name: backend, server } = this.#backend;
    const { pane, to, agent } = seen.record;
    const last = this.#known.get(pane);
    const folder = seen.folder ?? last?.folder;
    this.#known.set(pane, { record: seen.record, folder });
    // What a run of Muster's waits for is in the inbox already.
    const record =
      agent === OWN_NAME && to === "blocked" ? this.#lost(pane, "idle").record : seen.record;
    const checkout = await checkoutOf(folder);
    const applied = await applyRecord(store, { backend, server, record, source, checkout });
    const from = last?.record.to ?? applied.record.from;
    const isNews = last === undefined ? to !== "gone" || from !== "gone" : from !== to;
    if (isNews) onRecord({ ...seen.record, from });
  }
}
