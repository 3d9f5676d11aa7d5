import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../environment.ts";
import { MusterError } from "../errors.ts";
import type { Run } from "../store/records/run.ts";
import type { Engine } from "../supervisor/lease.ts";
import { COMMAND_FILE } from "./context.ts";

interface Serving {
  /** In a process of its own, which outlives this one. */
  detach: boolean;
  /** Takes the run from a supervisor that is alive, whose environment is out of date. */
  replace?: boolean;
}

/** Whoever creates work sees to it that a supervisor is alive. */
export class Supervisors {
  readonly canDetach: boolean;
  /** Called when this process begins to serve a run. */
  onServing: (run: string) => void = () => {};
  readonly #engine: Engine;
  readonly #env: Environment;
  readonly #signal: AbortSignal;
  readonly #here = new Map<string, Promise<void>>();
  readonly #faults = new Map<string, unknown>();

  constructor(engine: Engine, env: Environment, signal: AbortSignal, canDetach: boolean) {
    this.canDetach = canDetach;
    this.#engine = engine;
    this.#env = env;
    this.#signal = signal;
  }

  /** `change` creates the work. A replacement is in place before it runs. */
  async afterChange<T>(run: Run, serving: Serving, change: () => Promise<T>): Promise<T> {
    // The fleet is woken by the change itself.
    if (run.remote !== undefined) return change();
    if (serving.detach && !this.canDetach) {
      const text =
        "A process in the background cannot use a model object. Leave out detach, or name the model in the settings.";
      throw new MusterError("input", text);
    }
    const { presence } = this.#engine;
    const work = async (): Promise<T> => {
      if (serving.replace) await this.#appoint(run, presence.id, true);
      const result = await change();
      await (serving.detach
        ? this.#serveDetached(run, serving.replace ?? false)
        : this.#serveHere(run));
      return result;
    };
    return presence.during(work);
  }

  /** Whether this process serves the run, or stands by to. Listeners are woken when that ends. */
  isServing(run: string): boolean {
    return this.#here.has(run);
  }

  /** Throws, once, the fault that ended this process's serving of the run. */
  throwFault(run: string): void {
    const fault = this.#faults.get(run);
    if (this.#faults.delete(run)) throw fault;
  }

  async allEnded(): Promise<void> {
    await Promise.all(this.#here.values());
  }

  async #serveHere(run: Run): Promise<void> {
    const { supervise } = await import("../supervisor/supervise.ts");
    await this.#appoint(run, this.#engine.presence.id, false);
    this.onServing(run.id);
    // One that is under way may have just found nothing to do, so another follows it.
    const earlier = this.#here.get(run.id);
    const serving = this.#engine.presence
      .during(async () => {
        await earlier;
        await supervise(this.#engine, run.id, this.#signal);
      })
      .catch((fault) => this.#faults.set(run.id, fault))
      .then(() => {
        if (this.#here.get(run.id) === serving) this.#here.delete(run.id);
        this.#engine.store.tell({ run: run.id, stirs: true });
      });
    this.#faults.delete(run.id);
    this.#here.set(run.id, serving);
  }

  async #serveDetached(run: Run, replace: boolean): Promise<void> {
    const { store, presence } = this.#engine;
    const isNeeded = await store.write(run.id, async (tx) => {
      const isServed = !replace && (await presence.isAlive(tx, tx.run.supervisor));
      return !isServed && (await tx.dueTasks(run.id, tx.now, 1)).length > 0;
    });
    if (!isNeeded) return;
    const holder = randomUUID();
    await presence.vouchFor(holder, await this.#spawn(run, holder));
    await this.#appoint(run, holder, replace);
  }

  async #spawn(run: Run, holder: string): Promise<number> {
    const folder = this.#engine.folderOf(run);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const log = openSync(join(folder, "supervisor.log"), "a", 0o600);
    const child = spawn(process.execPath, [COMMAND_FILE, "supervise", run.id], {
      cwd: folder,
      env: { ...this.#env, MUSTER_HOLDER: holder },
      detached: true,
      stdio: ["ignore", log, log],
    });
    closeSync(log);
    child.unref();
    await once(child, "spawn");
    return child.pid as number;
  }

  #appoint(run: Run, holder: string, replace: boolean): Promise<void> {
    const { store, presence } = this.#engine;
    return store.write(run.id, async (tx) => {
      if (!replace && (await presence.isAlive(tx, tx.run.supervisor))) return;
      tx.run.supervisor = holder;
      tx.stirs = true;
    });
  }
}
