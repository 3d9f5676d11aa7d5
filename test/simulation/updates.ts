// A person who commits to their branch, or amends it, and then updates the run.
import assert from "node:assert/strict";
import { tasksToUpdate, updateRun } from "../../src/rules/update.ts";
import { standingTaskId, topLineOf } from "../../src/store/records/run.ts";

/** No agent writes it, so it tells which of the person's commits a tree has taken in. */
const THEIRS = "theirs";

export class Updates {
  /** The commits that the run was told to follow. */
  asked = [];
  /** The tip of their branch, which is also the forge's. */
  head;
  #commits = 0;
  /** By task, the words of its work that had landed when it was last updated. */
  #landed = new Map();
  #world;

  constructor(world) {
    this.#world = world;
  }

  /** Commits to these files too. */
  move(paths, isAmend = false) {
    const { git } = this.#world;
    const parent = isAmend ? git.commits.get(this.head).parents[0] : this.head;
    const files = git.filesOf(parent);
    for (const path of [THEIRS, ...paths])
      files[path] = `${files[path] ?? ""}p${++this.#commits}\n`;
    this.head = git.commit(git.writeTree(files), [parent], "Mine");
    return this.head;
  }

  moveAndUpdate(mayAmend) {
    const { dice } = this.#world;
    const isAmend = mayAmend && this.#commits > 0 && dice.chance(0.3);
    return this.updateTo(this.move(dice.chance(0.4) ? ["shared"] : [], isAmend));
  }

  updateTo(commit) {
    const { git } = this.#world;
    return this.#world.act(async (tx) => {
      await updateRun(tx, { commit, name: "main" });
      this.asked.push(commit);
      for (const task of await tasksToUpdate(tx))
        this.#landed.set(task.id, git.filesOf(topLineOf(tx.run, task).line)[task.id]);
    });
  }

  /** After each commit to the store. */
  checkDiffs() {
    const { git, ledger } = this.#world;
    if (this.asked.length === 0) return;
    const [run] = ledger.records("runs");
    for (const task of ledger.records("tasks").filter(({ update, files }) => update && files)) {
      const { base, line } = topLineOf(run, task);
      // A colleague's push from before an update is the line until that update is made again.
      const isTheirs = line === run.pullRequest?.head && task.update.state === "due";
      for (const commit of [isTheirs ? base : line, task.files.snapshot])
        assert.equal(
          git.filesOf(commit)[THEIRS],
          git.filesOf(base)[THEIRS],
          `The diff of ${task.id} holds the person's commits.`,
        );
    }
  }

  /** For a run that has ended done. */
  checkDone(run) {
    const { git, ledger } = this.#world;
    const task = ledger.records("tasks").find(({ id }) => id === standingTaskId(run));
    if (task.update === undefined) return;
    assert.equal(run.base, task.update.commit, "The run is done without its last update.");
    const work = git.filesOf(run.line)[task.id] ?? "";
    for (const word of this.#landed.get(task.id)?.match(/\bw\d+\b/g) ?? [])
      assert(work.includes(`${word}\n`), `An update lost the landed work ${word}.`);
  }
}
