import assert from "node:assert/strict";
import { setImmediate as nextTurn } from "node:timers/promises";
import { answerDecision } from "../../src/rules/answers.ts";
import { addRoot } from "../../src/rules/plan.ts";
import { defaultSettings } from "../../src/settings/flags.ts";
import { newRun } from "../../src/store/records/run.ts";
import { supervise } from "../../src/supervisor/supervise.ts";
import { Delivery } from "./delivery.ts";
import { Forge } from "./forge.ts";
import { Git } from "./git.ts";
import { Ledger } from "./ledger.ts";
import { MemoryStore } from "./memory-store.ts";
import { Process } from "./process.ts";
import { Commands } from "./shell.ts";
import { makeDice, Time } from "./time.ts";
import { Updates } from "./updates.ts";

export const RUN = "s1m2";
const MOST_TICKS = 50_000;

/** One machine with one run. The engine and its SQLite store are real; all else is simulated. */
export class World {
  time = new Time();
  git = new Git();
  delivery = new Delivery(this.git);
  forge = new Forge(this);
  commands = new Commands(this);
  updates = new Updates(this);
  ledger = new Ledger(this);
  store = MemoryStore.take(this.time);
  /** How many commits and effects there have been. */
  changes = 0;
  /** The words of the held commands that a person has allowed. */
  allowed = new Set();
  /** The tasks whose loss of a test a reviewer or a person has accepted. */
  accepted = new Set();
  memory = new Map();
  processes = [];
  /** The first error that a supervisor or an invariant threw. */
  fault: unknown;
  /** Set these two: what the model answers, and which faults strike a supervisor. */
  model;
  onPoint = (_process, _label) => {};

  constructor(seed) {
    this.dice = makeDice(seed);
    // The engine would take a broken invariant for a fault of one task.
    for (const name of ["afterCommit", "onFilesUsed"]) {
      const check = this.ledger[name].bind(this.ledger);
      this.ledger[name] = (...args) => this.noting(() => check(...args));
    }
  }

  isRunning = (pid) => this.processes[pid].isAlive;

  async start(settings, plan, more = {}) {
    this.person = await this.spawn();
    const instructions = {
      ask: "Do it.",
      settings: { ...defaultSettings(), model: "simulated/model", check: ["check"], ...settings },
      ...{ checksInferred: false, houseRules: "", pickedModels: {} },
      ...{ mustPass: [], waived: [], definitions: [], amendments: [] },
    };
    const base = this.git.commit(
      this.git.writeTree({ shared: "start\n", "tests.txt": "one\ntwo\nthree\n" }),
      [],
      "Base",
    );
    this.updates.head = base;
    const run = newRun({
      id: RUN,
      checkout: "/checkout",
      title: "Do it",
      base,
      createdAt: this.time.now,
      ...more,
    });
    await this.person.engine.store.create(run, instructions, (tx) => addRoot(tx, plan));
    await this.supervise();
  }

  /** Starts a supervisor, as `resume` would, unless two are about already. */
  async supervise() {
    if (this.processes.filter((each) => each.isAlive && each !== this.person).length >= 2) return;
    const process = await this.spawn();
    supervise(process.engine, RUN, new AbortController().signal)
      .catch((error) => (this.fault ??= error))
      .then(() => process.engine.openShells.closeAll())
      .then(() => (process.isAlive = false));
  }

  crash(process, resumeAfterMs) {
    process.isAlive = false;
    this.time.after(resumeAfterMs, () => this.supervise());
  }

  /** Has each supervisor in turn die at the point with this number. Notes the points of each. */
  crashAt(numbers) {
    const crashes = { left: [...numbers], points: [[]] };
    this.onPoint = (process, label) => {
      const point = { label, changes: this.changes };
      if (crashes.points.at(-1).push(point) - 1 !== crashes.left[0]) return;
      crashes.left.shift();
      crashes.points.push([]);
      this.crash(process, 50);
    };
    return crashes;
  }

  freeze(process, ms) {
    process.thawed = new Promise((thaw) =>
      this.time.after(ms, () => {
        process.thawed = undefined;
        thaw();
      }),
    );
    this.time.after(1000, () => this.supervise());
  }

  atPoint(process, label) {
    if (process !== this.person) this.onPoint(process, label);
  }

  /** One wake-up in ten is lost, which leaves it to the poll. */
  announce(sender, change) {
    for (const other of this.processes) {
      if (other === sender || other === this.person || !other.isAlive || this.dice.chance(0.1))
        continue;
      this.time.after(this.dice.below(30), () => other.hear(change));
    }
  }

  /** A person's command. One that Muster refuses changes nothing. */
  async act(change) {
    await this.person.engine.store.write(RUN, change).catch((error) => {
      if (error.name !== "MusterError") this.fault ??= error;
    });
    await this.supervise();
  }

  openDecisions = () =>
    this.ledger.records("decisions").filter(({ closedAt }) => closedAt === null);

  answer({ id, kind, text, task }, allows = true) {
    if (kind === "permission" && allows) this.allowed.add(/held add \S+ (\S+)/.exec(text)[1]);
    if (kind === "check" && allows) this.accepted.add(task);
    const permission = allows ? "allow" : "deny";
    const setup = allows ? "retry" : "replace install again";
    const answers = { permission, check: permission, setup, auth: "retry", question: "Either." };
    answers["pull-request"] = allows && !/no longer the chosen/.test(text) ? "retry" : "leave";
    return this.act((tx) => answerDecision(tx, id, answers[kind]));
  }

  /** Runs until the run has ended. Whenever nothing can move, a decision must be open to answer. */
  async finish() {
    for (let ticks = 0; ; ) {
      while (await this.time.tick()) {
        if (this.fault) throw this.fault;
        assert(++ticks < MOST_TICKS, "The run never ends.");
      }
      if (this.fault) throw this.fault;
      if (this.#root().stage.kind === "ended") break;
      const [decision] = this.openDecisions();
      assert(decision, "Nothing can move, and no decision is open.");
      await this.answer(decision);
    }
    this.ledger.atEnd();
    const events = this.ledger.records("events");
    const unexpected = events.find(({ text }) => text?.includes("Muster could not go on"));
    const files = this.git.filesOf(this.ledger.records("runs")[0].line);
    const root = this.#root();
    this.store.giveBack();
    // Node keeps what weak references lead to until its event loop turns.
    await nextTurn();
    return {
      events,
      delivery: this.delivery,
      files,
      root,
      unexpected,
      status: events.findLast(({ task, kind }) => task === "root" && kind === "task-ended").status,
    };
  }

  #root = () => this.ledger.records("tasks").find(({ id }) => id === "root");

  spawn() {
    const process = new Process(this, this.processes.length);
    this.processes.push(process);
    return process.open();
  }

  noting(check) {
    try {
      return check();
    } catch (error) {
      this.fault ??= error;
    }
  }
}
