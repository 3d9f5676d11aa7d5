import { setMaxListeners } from "node:events";
import { messageOf } from "../errors.ts";
import { countTime } from "../rules/limits.ts";
import { proposeIfWanted, withoutLease } from "../stages/deliver.ts";
import { Changes } from "../store/changes.ts";
import type { DueTask } from "../store/reader.ts";
import type { Run } from "../store/records/run.ts";
import { ENDING_STAGES } from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { advance, heedingStops } from "./advance.ts";
import type { Engine } from "./lease.ts";

const POLL_MS = 1000;
const COUNT_TIME_EVERY_MS = 5000;
/** Closing is not bound by the job limit, so that a stop is prompt. */
const CLOSING_AT_ONCE = 8;

/**
 * Serves one run until nothing can move and no timer is set, or until `signal` aborts. While
 * another process serves it, this one stands by to take over.
 */
export async function supervise(engine: Engine, run: string, signal: AbortSignal): Promise<void> {
  const changes = new Changes(
    engine.store,
    engine.clock,
    (change) => change.run === run && change.stirs,
  );
  let hasServed = false;
  try {
    await engine.presence.during(async () => {
      while (!signal.aborted) {
        const role = await engine.store.write(run, (tx) => claim(engine, tx));
        if (role === "idle") return;
        hasServed ||= role === "serving";
        if (role === "standing-by") await changes.next(POLL_MS, signal);
        else
          await heedingStops(engine, run, () =>
            new Scheduler(engine, run, changes, signal).serve(),
          );
      }
    });
    if (signal.aborted) await giveUp(engine, run, null);
    else if (
      hasServed &&
      (await engine.store.read((reader) => reader.anyWaitingOn(run, "limit")))
    ) {
      await proposeIfWanted(await withoutLease(engine, run, { signal }));
    }
  } catch (error) {
    await giveUp(engine, run, messageOf(error));
    throw error;
  } finally {
    changes.close();
  }
}

async function giveUp(
  { store, presence }: Engine,
  run: string,
  trouble: string | null,
): Promise<void> {
  const leaving = store.write(run, (tx) => {
    if (tx.run.supervisor !== presence.id) return;
    countTime(tx.run, tx.now, false);
    tx.run.supervisor = null;
    tx.run.trouble = trouble;
    tx.stirs = true;
  });
  // If the store is what failed, this holder's expiry says the same.
  await leaving.catch(() => {});
}

/**
 * A supervisor leaves in the same transaction that finds nothing due, so no new work is stranded.
 */
async function claim(
  { presence }: Engine,
  tx: Transaction,
): Promise<"serving" | "standing-by" | "idle"> {
  const { run } = tx;
  const due = await tx.dueTasks(run.id, tx.now, 1);
  const isIdle = due.length === 0;
  if (run.supervisor !== presence.id && (await presence.isAlive(tx, run.supervisor))) {
    return isIdle ? "idle" : "standing-by";
  }
  countTime(run, tx.now, isAtWork(due));
  run.supervisor = isIdle ? null : presence.id;
  if (!isIdle) run.trouble = null;
  return isIdle ? "idle" : "serving";
}

/** The run's clock stands while it only follows its pull request. */
function isAtWork(due: readonly DueTask[]): boolean {
  return due.some(({ stage }) => stage !== "follow");
}

/** Keeps up to `jobs` tasks advancing. */
class Scheduler {
  readonly #engine: Engine;
  readonly #run: string;
  readonly #changes: Changes;
  readonly #failed = new AbortController();
  readonly #signal: AbortSignal;
  readonly #advancing = new Map<string, Promise<void>>();
  #isReplaced = false;
  #seen: Run | undefined;

  constructor(engine: Engine, run: string, changes: Changes, signal: AbortSignal) {
    this.#engine = engine;
    this.#run = run;
    this.#changes = changes;
    this.#signal = AbortSignal.any([signal, this.#failed.signal]);
    setMaxListeners(0, this.#signal);
  }

  async serve(): Promise<void> {
    try {
      for (let waitMs = await this.#look(); waitMs !== undefined; waitMs = await this.#look()) {
        await this.#changes.next(waitMs, this.#signal);
      }
    } catch (error) {
      this.#failed.abort(error);
    }
    await Promise.all(this.#advancing.values());
    const { aborted, reason } = this.#failed.signal;
    if (aborted)
      throw this.#seen ? await this.#engine.health.nameCulprit(this.#seen, reason) : reason;
  }

  /** Starts what is due, and gives how long to wait before the next look, if there is to be one. */
  async #look(): Promise<number | undefined> {
    if (this.#signal.aborted) return undefined;
    const { store, presence, health } = this.#engine;
    const { run, due, now, jobs } = await store.write(this.#run, async (tx) => {
      const { jobs } = tx.settings;
      this.#isReplaced = tx.run.supervisor !== presence.id;
      const due = await tx.dueTasks(this.#run, tx.now, 2 * jobs + CLOSING_AT_ONCE);
      if (tx.now - (tx.run.countedAt ?? 0) >= COUNT_TIME_EVERY_MS)
        countTime(tx.run, tx.now, isAtWork(due));
      return { run: tx.run, jobs, now: tx.now, due };
    });
    if (this.#isReplaced || (due.length === 0 && this.#advancing.size === 0)) return undefined;
    this.#seen = run;
    // Each step asks too, but a command that fills the disk may never end.
    if (due.some(({ stage }) => !ENDING_STAGES.includes(stage))) health.require(run);
    for (const task of due) if (task.wakeAt <= now) this.#startIfFree(task, jobs);
    return Math.min(POLL_MS, (due.find(({ wakeAt }) => wakeAt > now)?.wakeAt ?? Infinity) - now);
  }

  #startIfFree({ id, stage }: DueTask, jobs: number): void {
    const limit = ENDING_STAGES.includes(stage) ? jobs + CLOSING_AT_ONCE : jobs;
    if (this.#advancing.has(id) || this.#advancing.size >= limit) return;
    const advancing = {
      run: this.#run,
      task: id,
      signal: this.#signal,
      goesOn: () => !this.#isReplaced,
    };
    const ended = advance(this.#engine, advancing)
      .catch((error) => this.#failed.abort(error))
      .then((outcome) => {
        this.#advancing.delete(id);
        // The other holder's release will ring.
        if (outcome !== "already-driven") this.#changes.ring();
      });
    this.#advancing.set(id, ended);
  }
}
