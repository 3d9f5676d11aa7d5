import { SerialQueue } from "../../src/serial-queue.ts";
import { OpenShells } from "../../src/shell/open-shells.ts";
import { Store } from "../../src/store/store.ts";
import { createEngine } from "../../src/supervisor/lease.ts";

/** Each is new, since one that was shared would keep every dead process in memory. */
const never = () => new Promise(() => {});
const sameError = async (_, error) => error;
const nothing = async () => {};

/** One process of Muster's: the real engine, on effects that can crash or freeze at any point. */
export class Process {
  isAlive = true;
  /** Set while it is frozen. */
  thawed: Promise<void> | undefined;
  #listener;
  #world;

  constructor(world, pid) {
    this.#world = world;
    this.pid = pid;
    this.holder = `process-${pid}`;
  }

  async open() {
    const world = this.#world;
    const { time, dice } = world;
    this.clock = {
      now: () => time.now,
      steadyNow: () => time.now,
      random: dice.random,
      sleep: (ms, signal) => this.#sleep(ms, signal),
    };
    const effect = (label, action) => this.effect(label, action);
    const repository = world.git.repository(effect, (copy) => world.ledger.onFilesUsed(this, copy));
    const channel = { grant: async () => ({}), revoke() {}, serve() {}, close: nothing };
    this.engine = createEngine({
      store: await this.#openStore(),
      clock: this.clock,
      process: {
        holder: this.holder,
        machine: "here",
        home: "home",
        pid: this.pid,
        isRunning: world.isRunning,
      },
      health: { require() {}, explain: sameError, nameCulprit: sameError },
      channel,
      openShells: new OpenShells(channel),
      checkQueue: new SerialQueue(),
      checkout: { ...world.delivery.effects(effect), ...world.forge.checkout(effect) },
      forge: async () => world.forge.client(effect),
      memory: {
        recall: async (key) => world.memory.get(key),
        keep: (key, value) => effect("remember", () => void world.memory.set(key, value)),
      },
      runCheck: async (copy, { command, name }) => ({
        tests: null,
        notes: [],
        ...(await copy.run(command, name)),
      }),
      raiseFence: (_, fence) => effect("raise a fence", () => world.git.raiseFence(fence)),
      mcp: { tools: async () => [], keepDuring: (_, step) => step() },
      policy: async () => ({
        ruleOn: async ({ command }) =>
          command?.startsWith("held") ? { kind: "hold", reason: "Held." } : { kind: "pass" },
      }),
      model: async (name) => ({
        name,
        contextTokens: 2000,
        call: (request) => this.#call(request),
      }),
      repository: async () => repository,
      shells: async () => world.commands.shells(this),
      folderOf: () => "/run",
    });
    return this;
  }

  /** A place where a fault may strike. A dead process never gets past it. */
  async point(label) {
    await this.#awake();
    this.#world.atPoint(this, label);
    await this.#awake();
  }

  async effect(label, action) {
    await this.point(`before ${label}`);
    const result = action();
    this.#world.changes += 1;
    if (result instanceof Promise) await this.point(`during ${label}`);
    else await this.#sleep(this.#world.dice.below(20));
    const settled = await result;
    if (result instanceof Promise) this.#world.changes += 1;
    await this.point(`after ${label}`);
    return settled;
  }

  hear(change) {
    void this.#awake().then(() => this.#listener?.(change));
  }

  async #awake() {
    while (this.thawed !== undefined) await this.thawed;
    if (!this.isAlive) await never();
  }

  async #sleep(ms, signal?) {
    await new Promise((resolve) => {
      const wake = () => {
        cancel();
        signal?.removeEventListener("abort", wake);
        resolve();
      };
      const cancel = this.#world.time.after(ms, wake);
      if (signal?.aborted) wake();
      else signal?.addEventListener("abort", wake);
    });
    await this.#awake();
  }

  #call(request) {
    const { dice, model } = this.#world;
    return this.effect("model call", async () => {
      await this.#sleep(dice.below(500), request.signal);
      request.signal.throwIfAborted();
      return model(request);
    });
  }

  /** A transaction that changed nothing is no commit, and so no point. */
  async #openStore() {
    const world = this.#world;
    const database = world.store.databaseOf(this.pid, {
      announce: (change) => world.announce(this, change),
      listen: (listener) => {
        this.#listener = listener;
      },
    });
    const store = await Store.open(database);
    const read = store.read.bind(store);
    store.read = (body) => this.#awake().then(() => read(body));
    for (const method of ["write", "writeShared"]) {
      const write = store[method].bind(store);
      store[method] = async (...args) => {
        await this.#awake();
        const at = args.findIndex((arg) => typeof arg === "function");
        const commit = { isReal: false };
        const result = await write(
          ...args.with(at, (tx) => this.#body(tx, args[at], commit)),
        ).catch(async (error) => {
          await this.#awake();
          throw error;
        });
        await (commit.isReal ? this.point("after commit") : this.#awake());
        return result;
      };
    }
    return store;
  }

  /** A crash before the commit rolls the transaction back. A frozen process holds no lock. */
  async #body(tx, body, commit) {
    const world = this.#world;
    const before = world.store.changeCount();
    const result = await body(tx);
    const flush = tx.flush?.bind(tx);
    const changed = await flush?.();
    if (flush) tx.flush = async () => changed;
    commit.isReal = world.store.changeCount() > before;
    if (commit.isReal) world.atPoint(this, "before commit");
    if (!this.isAlive) throw new Error("Crashed.");
    if (!commit.isReal) return result;
    world.changes += 1;
    world.ledger.afterCommit(this);
    return result;
  }
}
