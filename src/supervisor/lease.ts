import type { Effects, Lease, TaskChange } from "../effects.ts";
import { remembered } from "../remembered.ts";
import { loseWorkspace, spendCleanCopy } from "../rules/files.ts";
import type { Settings } from "../settings/settings.ts";
import type { Conversation, Reader } from "../store/reader.ts";
import { type Agent, conversationId } from "../store/records/agent.ts";
import type { Instructions, Run } from "../store/records/run.ts";
import type { Task } from "../store/records/task.ts";
import { ACTIVE_STAGES, isBeingStopped } from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import type { Writer } from "../store/writer.ts";
import type { Fence } from "../workspace/fence.ts";
import type { RunRepository } from "../workspace/repository.ts";

/** The lease was taken over, or the task was stopped or withdrawn, so this step must end. */
export class Superseded extends Error {}

interface Seen {
  run: Run;
  instructions: Instructions;
  task: Task;
}

/** What the last holder of a lease may have left behind. */
interface Takeover {
  /** It was another process, so some of what it started may still be running. */
  isInherited: boolean;
  /** It was on another machine, so the copies on this one are out of date. */
  hasMoved: boolean;
}

/** A lease that this process has taken. */
export class HeldLease implements Lease {
  readonly effects: Effects;
  readonly fence: Fence;
  readonly takeover: Takeover;
  readonly hurry: AbortSignal;
  /** Set once another holder is found to have taken it over. */
  isLost = false;
  readonly #number: number;
  readonly #epoch: number;
  readonly #ending = new AbortController();
  readonly #beside = new Map<string, Promise<unknown>>();
  #seen: Seen;
  #conversation: Conversation | undefined;

  private constructor(effects: Effects, seen: Seen, takeover: Takeover) {
    const { id, lease, epoch } = seen.task;
    this.effects = effects;
    this.fence = { task: id, number: lease.fence ?? lease.number };
    this.takeover = takeover;
    this.hurry = isBeingStopped(seen.task) ? AbortSignal.abort() : this.signal;
    this.#seen = seen;
    this.#number = lease.number;
    this.#epoch = epoch;
  }

  /** For a `visit`, it is taken in any stage, and no step becomes due. */
  static take(
    engine: Engine,
    run: string,
    id: string,
    purpose: "steps" | "visit" = "steps",
  ): Promise<HeldLease | "already-driven" | "nothing-due"> {
    const me = engine.presence.id;
    return engine.store.write(run, async (tx) => {
      const task = await tx.task(id);
      const last = task.lease;
      if (purpose === "steps" && !ACTIVE_STAGES.includes(task.stage.kind)) return "nothing-due";
      if (last.holder !== me && (await engine.presence.isAlive(tx, last.holder)))
        return "already-driven";
      const home = tx.run.remote && engine.process.home;
      const hasMoved = last.home !== undefined && last.home !== home;
      const isInherited = last.lastHolder !== null && last.lastHolder !== me;
      if (hasMoved) loseWorkspace(task);
      if (isInherited) spendCleanCopy(task);
      const number = last.number + 1;
      // A holder keeps its fence from lease to lease, since its background jobs go on meanwhile.
      const fence = last.lastHolder === me ? last.fence : number;
      task.lease = { number, holder: me, lastHolder: me, fence, home };
      if (purpose === "steps") {
        // Whatever it waited for is looked at afresh.
        task.wakeAt = tx.now;
        task.waiting = null;
      }
      const seen = { run: tx.run, instructions: tx.instructions, task };
      return new HeldLease(engine, seen, { isInherited, hasMoved });
    });
  }

  get run(): Run {
    return this.#seen.run;
  }

  get instructions(): Instructions {
    return this.#seen.instructions;
  }

  get settings(): Settings {
    return this.instructions.settings;
  }

  get task(): Task {
    return this.#seen.task;
  }

  get signal(): AbortSignal {
    return this.#ending.signal;
  }

  readonly abort = (): void => this.#ending.abort(new Superseded());

  /** Drops the step under way if the task has been stopped or withdrawn since it began. */
  abortUnless(epoch: number): void {
    if (epoch > this.#epoch) this.abort();
  }

  repository(): Promise<RunRepository> {
    return this.effects.repository(this.run, this.hurry);
  }

  write<T>(body: TaskChange<T>): Promise<T> {
    return this.record((tx, task) => {
      this.abortUnless(task.epoch);
      this.signal.throwIfAborted();
      return body(tx, task);
    });
  }

  async record<T>(body: TaskChange<T>): Promise<T> {
    try {
      const { result, seen } = await this.effects.store.write(this.run.id, (tx) =>
        this.#fenced(tx, body),
      );
      this.#seen = seen;
      return result;
    } catch (error) {
      this.#conversation = undefined;
      throw error;
    }
  }

  async conversationOf(agent: Agent): Promise<Conversation> {
    const id = conversationId(agent);
    if (this.#conversation?.id !== id) {
      this.#conversation = await this.effects.store.read((reader) =>
        reader.conversation(this.run.id, id),
      );
    }
    return this.#conversation;
  }

  beside<T>(name: string, work: () => Promise<T>): Promise<T> {
    return remembered(this.#beside, name, work) as Promise<T>;
  }

  async endOf(name: string): Promise<void> {
    await this.#beside.get(name);
    this.#beside.delete(name);
  }

  async release(): Promise<void> {
    this.abort();
    await Promise.allSettled(this.#beside.values());
    await this.effects.store.write(this.run.id, async (tx) => {
      const { lease } = await tx.task(this.task.id);
      if (lease.number === this.#number) lease.holder = null;
      // Supervisors look again, so that a message that raced this release is not stranded.
      tx.stirs = true;
    });
  }

  async #fenced<T>(tx: Transaction, body: TaskChange<T>): Promise<{ result: T; seen: Seen }> {
    const task = await tx.task(this.task.id);
    if (task.lease.number !== this.#number || task.lease.holder === null) {
      this.isLost = task.lease.number !== this.#number;
      this.abort();
      throw new Superseded();
    }
    const result = await body(tx, task);
    return { result, seen: { run: tx.run, instructions: tx.instructions, task } };
  }
}

const RENEW_MS = 2500;
const EXPIRY_MS = 10_000;

/** This process as a holder of leases. One renewal keeps all of them alive. */
export class Presence {
  readonly id: string;
  readonly #effects: Effects;
  /** Set by a machine of the fleet, to how many tasks it advances at once. */
  slots: number | null = null;
  /**
   * Until when, by the steady clock, each holder on this machine was last seen to be vouched for.
   * When the clock jumps forward, as after a laptop's sleep, all expire until they next renew.
   */
  readonly #seenHere = new Map<string, { pid: number; until: number }>();
  #users = 0;
  #renewing: { first: Promise<void>; stop: AbortController } | undefined;

  constructor(effects: Effects) {
    this.id = effects.process.holder;
    this.#effects = effects;
  }

  /** Others see this holder as alive while `work` runs. */
  async during<T>(work: () => Promise<T>): Promise<T> {
    this.#users += 1;
    try {
      this.#renewing ??= this.#startRenewing();
      await this.#renewing.first;
      return await work();
    } finally {
      this.#users -= 1;
      if (this.#users === 0) this.#stopRenewing();
    }
  }

  /** A holder is dead once it has expired, and at once if it died on this machine. */
  async isAlive(reader: Reader, id: string | null): Promise<boolean> {
    if (id === null) return false;
    if (id === this.id) return this.#users > 0;
    const holder = await reader.findHolder(id);
    const { process, clock } = this.#effects;
    if (holder !== undefined) {
      if (holder.machine !== process.machine) return true;
      const leftMs = Math.min(holder.expiresAt - (await reader.time()), EXPIRY_MS);
      this.#seenHere.set(id, { pid: holder.pid, until: clock.steadyNow() + leftMs });
    }
    const seen = this.#seenHere.get(id);
    if (seen && seen.until > clock.steadyNow() && process.isRunning(seen.pid)) return true;
    this.#seenHere.delete(id);
    return false;
  }

  /** Lets others take over now, rather than when this holder would expire. */
  withdraw(): Promise<void> {
    return this.vouchFor(this.id, this.#effects.process.pid, 0);
  }

  #startRenewing(): { first: Promise<void>; stop: AbortController } {
    const stop = new AbortController();
    const keepRenewing = async (): Promise<void> => {
      for (;;) {
        await this.#effects.clock.sleep(RENEW_MS, stop.signal);
        if (stop.signal.aborted) return;
        // A missed renewal risks only a takeover, which fencing makes safe.
        await this.vouchFor(this.id, this.#effects.process.pid).catch(() => {});
      }
    };
    void keepRenewing();
    return { first: this.vouchFor(this.id, this.#effects.process.pid), stop };
  }

  #stopRenewing(): void {
    this.#renewing?.stop.abort();
    this.#renewing = undefined;
  }

  /**
   * Makes a holder on this machine count as alive for a while: this one, or one that it started.
   */
  vouchFor(id: string, pid: number, forMs = EXPIRY_MS): Promise<void> {
    const { store, process } = this.#effects;
    const holder = { id, machine: process.machine, pid, home: process.home, slots: this.slots };
    const save = async (writer: Writer): Promise<void> => {
      const now = await writer.time();
      // One that was vouched for before the clock was set back gets no longer for it.
      await writer.expireHoldersBy(now + EXPIRY_MS);
      await writer.saveHolder({ ...holder, expiresAt: now + forMs });
    };
    return store.writeShared(save, { quiet: true });
  }
}

/**
 * The effects, and the little that one process keeps in memory. None of it matters after a crash.
 */
export interface Engine extends Effects {
  presence: Presence;
  /** By `<run>/<task>`, the leases that this process holds. Null while one is being taken. */
  leases: Map<string, HeldLease | null>;
}

export function createEngine(effects: Effects): Engine {
  return {
    ...effects,
    presence: new Presence(effects),
    leases: new Map(),
  };
}
