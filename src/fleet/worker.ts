import { setMaxListeners } from "node:events";
import type { Engine } from "../engine/engine.ts";
import { messageOf } from "../errors.ts";
import { countTime } from "../plan/limits.ts";
import { noteTrouble } from "../plan/trouble.ts";
import { Changes } from "../store/changes.ts";
import type { Job, Jobs, WakeUp } from "../store/database.ts";
import { advance } from "../supervisor/advance.ts";
import { heedingStops } from "../supervisor/interruptions.ts";
import { whoseTurn } from "./turn.ts";

const POLL_MS = 1000;
const KEEP_ALIVE_MS = 2500;
const AFTER_FAULT_MS = 2000;

export interface WorkerOptions {
  /** How many tasks it advances at once. */
  slots: number;
  /** It takes no more work, and hands each task over at the end of its step. */
  leave: AbortSignal;
  /** It drops the steps under way too. */
  abort: AbortSignal;
  onNews(text: string): void;
}

/** Advances the tasks of every run that has a remote. A job only wakes it: the lease decides. */
export class Worker {
  readonly #engine: Engine;
  readonly #jobs: Jobs;
  readonly #options: WorkerOptions;
  readonly #changes: Changes;
  readonly #busy = new Map<string, { run: string; job: Job | undefined; ended: Promise<void> }>();

  constructor(engine: Engine, jobs: Jobs, options: WorkerOptions) {
    this.#engine = engine;
    this.#jobs = jobs;
    this.#options = options;
    this.#changes = new Changes(engine.store, engine.clock, ({ stirs }) => stirs);
    setMaxListeners(0, options.abort);
  }

  async serve(): Promise<void> {
    const { presence } = this.#engine;
    const { leave, slots } = this.#options;
    const left = new AbortController();
    presence.slots = slots;
    await presence.during(async () => {
      const keeping = this.#keepAlive(left.signal);
      while (!leave.aborted) {
        await this.#look().catch((error) => this.#tell(error));
        await this.#changes.next(POLL_MS, leave);
      }
      await Promise.all([...this.#busy.values()].map(({ ended }) => ended));
      left.abort();
      await keeping;
    });
    this.#changes.close();
    await presence.withdraw();
  }

  /** Its own tasks come first: nobody else will take them while this machine lives. */
  async #look(): Promise<void> {
    const { store, process } = this.#engine;
    for (const wakeUp of await store.read((reader) => reader.dueOn(process.home))) {
      const isBusy = this.#busy.has(`${wakeUp.run}/${wakeUp.task}`);
      // Its siblings queue behind a landing, so that does not wait for a slot.
      const hasRoom = this.#free() > 0 || (wakeUp.stage === "land" && !this.#options.leave.aborted);
      if (!isBusy && hasRoom) await this.#consider(wakeUp, undefined);
    }
    while (this.#free() > 0) {
      const jobs = await this.#jobs.take(this.#free());
      if (jobs.length === 0) return;
      for (const job of jobs) await this.#consider(job, job);
    }
  }

  #free(): number {
    return this.#options.leave.aborted ? 0 : this.#options.slots - this.#busy.size;
  }

  async #consider({ run, task }: WakeUp, job: Job | undefined): Promise<void> {
    const key = `${run}/${task}`;
    const turn = await this.#engine.store.read((reader) =>
      whoseTurn(this.#engine, reader, run, task),
    );
    const busy = this.#busy.get(key);
    if (busy !== undefined && busy.job === undefined) busy.job = job;
    else if (turn === "mine" && busy === undefined) {
      this.#busy.set(key, {
        run,
        job,
        ended: this.#advance(run, task).then(() => this.#release(run, task)),
      });
    } else if (job !== undefined)
      await this.#finish(job, typeof turn === "object" ? turn.againAt : undefined);
  }

  async #advance(run: string, task: string): Promise<void> {
    const { leave, abort: signal } = this.#options;
    const engine = this.#engine;
    try {
      await this.#countTime(run);
      await heedingStops(engine, run, () =>
        advance(engine, { run, task, signal, goesOn: () => !leave.aborted }),
      );
      await this.#countTime(run);
    } catch (error) {
      this.#tell(error, `${run}/${task}`);
      const text = `The worker ${engine.process.home} cannot go on, and keeps trying. ${messageOf(error)}`;
      await engine.store.write(run, (tx) => noteTrouble(tx, text)).catch(() => {});
      await engine.clock.sleep(AFTER_FAULT_MS, leave);
    }
  }

  async #release(run: string, task: string): Promise<void> {
    const { job } = this.#busy.get(`${run}/${task}`) ?? {};
    this.#busy.delete(`${run}/${task}`);
    // If this fails the job stays active, and pg-boss hands it out again for want of a heartbeat.
    const again = async (): Promise<void> => {
      const turn = await this.#engine.store.read((reader) =>
        whoseTurn(this.#engine, reader, run, task),
      );
      if (job !== undefined) await this.#finish(job, turn === "nobody's" ? undefined : 0);
    };
    await again().catch((error) => this.#tell(error));
    this.#changes.ring();
  }

  /** The next job is added first, so that a crash between the two loses no wake-up. */
  async #finish(job: Job, againAt: number | undefined): Promise<void> {
    if (againAt !== undefined)
      await this.#jobs.add([{ run: job.run, task: job.task, at: againAt || undefined }]);
    await this.#jobs.finish(job);
  }

  async #keepAlive(left: AbortSignal): Promise<void> {
    const renew = async (): Promise<void> => {
      const busy = [...this.#busy.values()];
      const jobs = busy.flatMap(({ job }) => job ?? []);
      if (jobs.length > 0) await this.#jobs.keepAlive(jobs);
      for (const run of new Set(busy.map((each) => each.run))) await this.#countTime(run);
    };
    while (!left.aborted) {
      await renew().catch((error) => this.#tell(error));
      await this.#engine.clock.sleep(KEEP_ALIVE_MS, left);
    }
  }

  #countTime(run: string): Promise<void> {
    return this.#engine.store.write(run, async (tx) => {
      countTime(tx.run, tx.now, (await tx.dueTasks(run, tx.now, 1)).length > 0);
    });
  }

  #tell(error: unknown, about?: string): void {
    this.#options.onNews(`${about ? `${about}: ` : ""}${messageOf(error)}`);
  }
}
