// What must hold after every commit, and at the end. It reads the store with SQL of its own.

import assert from "node:assert/strict";
import { checkStaysDiscarded } from "./discard.ts";
import { taskOf } from "./git.ts";
import { testsIn } from "./shell.ts";
import { checkTries } from "./tries.ts";

const recordIn = ({ data }) => JSON.parse(data);
const attemptsOf = (task) =>
  [task.worker, ...task.reviewers].flatMap((agent) => [...agent.earlier, agent.attempt]);

export class Ledger {
  /** Tokens that the model has charged, and those of them in replies that were saved. */
  tokens = { served: 0, saved: 0 };
  /** The marks, such as `MSG-3.`, that have been written into a history. */
  heard = new Set();
  #openCalls = new Map();
  #seen = { entries: 0, events: 0 };
  /** By a commit and its line, the last commit that landed on it. */
  #landed = new Map();
  /** By holder and task, the number of the last lease that the holder took. */
  #leases = new Map();
  /** By task, the highest lease number under which its files have been used. */
  #usedUnder = new Map();
  #world;

  constructor(world) {
    this.#world = world;
  }

  rows = (query, ...values) => this.#world.store.rows(query, ...values);
  records = (table) => this.rows(`select data from ${table}`).map(recordIn);
  #task = (id) => recordIn(this.rows("select data from tasks where id = ?", id)[0]);

  /** The rows of a query, or none if the table has had no write since the last commit. */
  #ifWritten = (table, query, value) =>
    this.#world.store.written.delete(table) ? this.rows(query, value) : [];

  /** One message may go to every try. */
  #keyOf = (task, mark) => `${this.#task(task).try} ${mark}`;

  /** Once a holder has used a task's files, no earlier holder reaches them. */
  onFilesUsed(process, directory) {
    const task = taskOf(directory);
    const number = this.#leases.get(`${process.holder} ${task}`);
    assert(number >= (this.#usedUnder.get(task) ?? 0), `An earlier holder has used ${directory}.`);
    this.#usedUnder.set(task, number);
  }

  afterCommit(process) {
    const held = "select id, data ->> '$.lease.number' as number from tasks where holder = ?";
    for (const { id, number } of this.#ifWritten("tasks", held, process.holder))
      this.#leases.set(`${process.holder} ${id}`, number);
    const entries = "select rowid, * from entries where rowid > ?";
    for (const row of this.#ifWritten("entries", entries, this.#seen.entries)) {
      this.#seen.entries = row.rowid;
      const { holder } = this.#task(row.conversation.split(".")[0]).lease;
      assert.equal(process.holder, holder, `${row.conversation} has a second writer.`);
      this.#checkEntry(row.conversation, JSON.parse(row.data), row.position);
    }
    const later = "select data from events where seq > ?";
    const events = this.#ifWritten("events", later, this.#seen.events).map(recordIn);
    for (const event of events) {
      assert.equal(event.seq, ++this.#seen.events, "The log has a gap.");
      if (event.kind === "reply") this.tokens.saved += event.usage.output;
      if (event.kind === "task-ended" && event.status === "done")
        this.#checkLanding(this.#task(event.task));
    }
    if (events.some(({ kind }) => kind === "task-ended")) checkTries(this.#world);
    if (events.length > 0) this.#world.updates.checkDiffs();
    if (events.some(({ kind }) => ["reply", "retry", "compacted"].includes(kind)))
      this.#checkCosts();
  }

  #checkEntry(conversation, entry, position) {
    const open = this.#openCalls.get(conversation) ?? [];
    if (entry.role === "tool")
      assert.equal(entry.callId, open.shift(), `${conversation} has a result with no call.`);
    else assert.deepEqual(open, [], `${conversation} has a call with no result.`);
    if (entry.role === "assistant") {
      this.#openCalls.set(
        conversation,
        entry.parts.flatMap((part) => part.id ?? []),
      );
      return;
    }
    const [task] = conversation.split(".");
    const isFirstBrief = position === 0 && conversation.endsWith(".worker.1");
    if ((position === 0 && !isFirstBrief) || conversation.includes("reviewer")) return;
    // A brief repeats what was said to other tasks, and a reviewer is shown it.
    const own = "select 1 from events where kind = 'message' and task = ? and instr(data, ?)";
    for (const [mark] of entry.text.matchAll(/(MSG|RESULT)-\d+\./g)) {
      if (isFirstBrief && this.rows(own, task, mark).length === 0) continue;
      const key = this.#keyOf(task, mark);
      assert(!this.heard.has(key), `${mark} was delivered twice.`);
      this.heard.add(key);
    }
  }

  #checkLanding({ id, receipt, landing }) {
    const { commands, git } = this.#world;
    assert(
      commands.passedTrees.has(receipt.tree),
      `Task ${id} landed a tree that passed no check.`,
    );
    assert(
      receipt.findings.every(({ acceptedBy }) => acceptedBy !== null),
      `Task ${id} landed a finding that was not accepted.`,
    );
    if (landing === null) return;
    const line = id.startsWith("try-") ? `above ${id}` : this.#task(id).parent;
    const [before, after] = [landing.onto, landing.commit].map((commit) =>
      testsIn(git.filesOf(commit)),
    );
    // They are the cases of one table, so one that still passes may give way to another.
    assert(
      new Set(after).size >= new Set(before).size || this.#world.accepted.has(id),
      `Task ${id} removed a test, and nobody accepted that.`,
    );
    assert.equal(
      git.treeOf(landing.commit),
      receipt.tree,
      `Task ${id} landed another tree than its receipt's.`,
    );
    const earlier = this.#landed.get(landing.onto + line);
    const buildsOn = (commit) =>
      commit === earlier || git.commits.get(commit).parents.some(buildsOn);
    assert(
      earlier === undefined || (id.startsWith("try-") && buildsOn(landing.commit)),
      `Task ${id} landed over another's work.`,
    );
    this.#landed.set(landing.onto + line, landing.commit);
  }

  #checkCosts() {
    const counted = this.records("runs")[0].usage.output;
    const byAttempt = this.records("tasks")
      .flatMap(attemptsOf)
      .reduce((sum, { usage }) => sum + usage.output, 0);
    assert.equal(counted, byAttempt, "The run's tokens are not those of its attempts.");
    assert(
      this.tokens.saved <= counted && counted <= this.tokens.served,
      "Tokens were counted twice, or not at all.",
    );
  }

  atEnd() {
    const { commands, git } = this.#world;
    const [run] = this.records("runs");
    const tasks = this.records("tasks");
    this.#checkCosts();
    assert.deepEqual(
      tasks.filter(({ stage }) => stage.kind !== "ended").map(({ id }) => id),
      [],
      "Tasks outlive their run.",
    );
    assert.equal(commands.running.size, 0, "A command is still running.");
    assert.deepEqual(
      this.rows("select id from decisions where open = 1"),
      [],
      "A decision outlives its run.",
    );
    const waitingFor = (task) =>
      this.rows("select data from messages where task = ?", task)
        .map(({ data }) => data)
        .join();
    for (const { kind, task, text } of this.records("events")) {
      const [mark] = (kind === "message" && /(MSG|RESULT)-\d+\./.exec(text)) || [];
      if (mark)
        assert(
          this.heard.has(this.#keyOf(task, mark)) !== waitingFor(task).includes(mark),
          `${mark} was lost, or is due again.`,
        );
    }
    if (run.discard) return checkStaysDiscarded(this.records("events"));
    const root = this.#task("root");
    if (root.stage.ending.status !== "done") return;
    this.#world.updates.checkDone(run);
    const unread = this.rows(
      "select kind from messages where task = ? and kind = 'person'",
      run.choice?.task ?? "root",
    );
    assert.deepEqual(unread, [], "The run is done with a person's message unread.");
    const tip = git.refs.get(`refs/heads/muster/${run.id}`) ?? run.base;
    assert.equal(
      git.treeOf(tip),
      root.receipt.tree,
      "The branch is not the tree that was checked.",
    );
  }
}
