import { type Agent, conversationId } from "../records/agent.ts";
import type { Run, Terms } from "../records/run.ts";
import type { Task } from "../records/task.ts";
import type { Conversation } from "../store/reader.ts";
import type { Transaction } from "../store/transaction.ts";
import type { Engine } from "./engine.ts";

/** The lease was taken over, or the task was stopped or withdrawn, so this step must end. */
export class Superseded extends Error {}

type Body<T> = (tx: Transaction, task: Task) => Promise<T> | T;

interface Seen {
  run: Run;
  terms: Terms;
  task: Task;
}

/** The right to take a task's steps. It covers its worker, its checks and its reviewers. */
export class Lease {
  readonly engine: Engine;
  /** Set once another holder is found to have taken it over. */
  isLost = false;
  readonly #number: number;
  readonly #epoch: number;
  readonly #ending = new AbortController();
  #seen: Seen;
  #conversation: Conversation | undefined;

  private constructor(engine: Engine, seen: Seen) {
    this.engine = engine;
    this.#seen = seen;
    this.#number = seen.task.lease.number;
    this.#epoch = seen.task.epoch;
  }

  /**
   * `inherited` says that another process held it last, and may have left processes running.
   * `moved` says that it was on another machine.
   */
  static take(
    engine: Engine,
    run: string,
    id: string,
  ): Promise<
    { lease: Lease; inherited: boolean; moved: boolean } | "already-driven" | "nothing-due"
  > {
    const me = engine.presence.id;
    return engine.store.write(run, async (tx) => {
      const task = await tx.task(id);
      const { number, holder, lastHolder } = task.lease;
      if (task.stage.kind === "pending" || task.stage.kind === "ended") return "nothing-due";
      if (holder !== me && (await engine.presence.isAlive(tx, holder))) return "already-driven";
      const home = tx.run.remote && engine.process.home;
      const moved = task.lease.home !== undefined && task.lease.home !== home;
      if (moved && task.files !== null) task.files.workspace = "absent";
      const inherited = lastHolder !== null && lastHolder !== me;
      task.cleanCopy.isSpent ||= inherited;
      task.lease = { number: number + 1, holder: me, lastHolder: me, home };
      // Whatever it waited for is looked at afresh.
      Object.assign(task, { wakeAt: tx.now, waiting: null });
      const lease = new Lease(engine, { run: tx.run, terms: tx.terms, task });
      return { lease, moved, inherited };
    });
  }

  /** These three are as of its last transaction. */
  get run(): Run {
    return this.#seen.run;
  }

  get terms(): Terms {
    return this.#seen.terms;
  }

  get task(): Task {
    return this.#seen.task;
  }

  /** Aborts when what is under way should be dropped. */
  get signal(): AbortSignal {
    return this.#ending.signal;
  }

  readonly abort = (): void => this.#ending.abort(new Superseded());

  abortUnless(epoch: number): void {
    if (epoch > this.#epoch) this.abort();
  }

  /** Whether `write` would take a change to the task as it now stands. */
  mayMove({ epoch }: Task): boolean {
    return epoch <= this.#epoch && !this.signal.aborted;
  }

  /** A transaction that moves the task on. It fails if the task was stopped or withdrawn. */
  write<T>(body: Body<T>): Promise<T> {
    return this.record((tx, task) => {
      this.abortUnless(task.epoch);
      this.signal.throwIfAborted();
      return body(tx, task);
    });
  }

  /** A transaction that saves what has happened, which holds even after a stop. */
  async record<T>(body: Body<T>): Promise<T> {
    try {
      const { result, seen } = await this.engine.store.write(this.run.id, (tx) =>
        this.#fenced(tx, body),
      );
      this.#seen = seen;
      return result;
    } catch (error) {
      this.#conversation = undefined;
      throw error;
    }
  }

  /** Read once a lease: nobody else can append to it meanwhile. */
  async conversationOf(agent: Agent): Promise<Conversation> {
    const id = conversationId(agent);
    if (this.#conversation?.id !== id) {
      this.#conversation = await this.engine.store.read((reader) =>
        reader.conversation(this.run.id, id),
      );
    }
    return this.#conversation;
  }

  async release(): Promise<void> {
    this.abort();
    await this.engine.store.write(this.run.id, async (tx) => {
      const { lease } = await tx.task(this.task.id);
      if (lease.number === this.#number) lease.holder = null;
      // Supervisors look again, so that a message that raced this release is not stranded.
      tx.stirs = true;
    });
  }

  async #fenced<T>(tx: Transaction, body: Body<T>): Promise<{ result: T; seen: Seen }> {
    const task = await tx.task(this.task.id);
    if (task.lease.number !== this.#number || task.lease.holder === null) {
      this.isLost = task.lease.number !== this.#number;
      this.abort();
      throw new Superseded();
    }
    const result = await body(tx, task);
    return { result, seen: { run: tx.run, terms: tx.terms, task } };
  }
}
