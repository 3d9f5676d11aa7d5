import { spawn } from "node:child_process";
import { once } from "node:events";
import { canReachAnyone } from "../attention/sender.ts";
import type { Environment } from "../environment.ts";
import type { Run } from "../records/run.ts";
import type { Store } from "../store/store.ts";
import { COMMAND_FILE } from "./command-file.ts";

/**
 * Starts `muster notify` for the news that this process commits. That is a process of its own, so
 * a slow command neither delays this one's exit nor is cut off by it.
 */
export class Notifier {
  readonly #store: Store;
  readonly #home: string;
  readonly #env: Environment;
  #starting: Promise<void> = Promise.resolve();

  constructor(store: Store, home: string, env: Environment) {
    this.#store = store;
    this.#home = home;
    this.#env = { ...env, MUSTER_HOME: home };
    store.onNews((run) => this.#queue(() => this.#start(run)));
  }

  /** Also takes up the news that a crash left unsent, in any run. */
  close(): Promise<void> {
    this.#queue(async () => {
      for (const run of await this.#store.read((reader) => reader.runsWithOverdueNews())) {
        await this.#start(run);
      }
    });
    return this.#starting;
  }

  #queue(work: () => Promise<void>): void {
    // After a failure the cursor is still there, and a later process finds it overdue.
    this.#starting = this.#starting.then(work).catch(() => {});
  }

  async #start(id: string): Promise<void> {
    const [store, home, env] = [this.#store, this.#home, this.#env];
    const { settings } = await store.read(async (reader) =>
      store.termsOf((await reader.findRun(id)) as Run, reader),
    );
    if (!canReachAnyone({ settings, env, home })) {
      return store.write(id, (tx) => tx.removeCursor(id));
    }
    const options = { cwd: home, env, detached: true, stdio: "ignore" } as const;
    const child = spawn(process.execPath, [COMMAND_FILE, "notify", id], options);
    await once(child, "spawn");
    child.unref();
  }
}
