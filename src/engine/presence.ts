import type { Reader } from "../store/reader.ts";
import type { Effects } from "./effects.ts";

const RENEW_MS = 2500;
const EXPIRY_MS = 10_000;

/** This process as a holder of leases. One renewal keeps all of them alive. */
export class Presence {
  readonly id: string;
  readonly #effects: Effects;
  /** Set by a worker, to how many tasks it advances at once. */
  slots: number | null = null;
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
    const { process } = this.#effects;
    if (holder === undefined) return false;
    return holder.machine !== process.machine || process.isRunning(holder.pid);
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
    return store.writeShared(
      async (writer) => writer.saveHolder({ ...holder, expiresAt: (await writer.time()) + forMs }),
      { quiet: true },
    );
  }
}
