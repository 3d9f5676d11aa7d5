// Git in memory: trees of text files, commits, refs, and copies that outlive a crash.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";

const idOf = (value) => createHash("sha1").update(JSON.stringify(value)).digest("hex");

/** The task that a copy, such as `check/a.1`, belongs to. */
export const taskOf = (directory) => directory.split(/[/.]/)[1].replace(/^run$/, "root");

/** What a setup that is cut off leaves in its copy. */
const HALF_SET_UP = "half-set-up";

export class Git {
  #trees = new Map();
  commits = new Map();
  refs = new Map();
  /** The files of each copy, by its directory. */
  disk = new Map();

  setupFails = () => false;

  /** The number of each task's latest fence. */
  fences = new Map();

  raiseFence({ task, number }) {
    if (number < this.fences.get(task)) return false;
    this.fences.set(task, number);
    return true;
  }

  /** What a holder finds behind its fence: once a later one stands, folders that nobody uses. */
  diskBehind({ task, number }) {
    return this.fences.get(task) === number ? this.disk : new Map();
  }

  writeTree(files) {
    const entries = Object.entries(files)
      .filter(([, text]) => text !== undefined)
      .sort();
    this.#trees.set(idOf(entries), Object.fromEntries(entries));
    return idOf(entries);
  }

  treeOf = (id) => this.commits.get(id)?.tree ?? id;
  filesOf = (id) => ({ ...this.#trees.get(this.treeOf(id)) });

  commit(id, parents, message) {
    assert(!(HALF_SET_UP in this.filesOf(id)), "What a setup left was saved as work.");
    const commit = { tree: this.treeOf(id), parents, message };
    this.commits.set(idOf(commit), commit);
    return idOf(commit);
  }

  ancestorsOf(commit) {
    const found = new Set([commit]);
    for (const each of found)
      for (const parent of this.commits.get(each).parents) found.add(parent);
    return found;
  }

  contains = (commit, other) => this.ancestorsOf(commit).has(other);

  mergeBase(one, other) {
    const others = this.ancestorsOf(other);
    const common = [...this.ancestorsOf(one)].filter((each) => others.has(each));
    return common.reduce((best, each) => (this.contains(each, best) ? each : best));
  }

  /** Any file that both sides changed differently is a conflict. */
  merge(...ids) {
    const [base, ours, theirs] = ids.slice(0, 3).map(this.filesOf);
    const files = {};
    const conflicts = [];
    for (const path of Object.keys({ ...base, ...ours, ...theirs })) {
      if (ours[path] === base[path] || ours[path] === theirs[path]) files[path] = theirs[path];
      else if (theirs[path] === base[path]) files[path] = ours[path];
      else {
        files[path] =
          `<<<<<<< yours\n${ours[path] ?? ""}=======\n${theirs[path] ?? ""}>>>>>>> landed\n`;
        conflicts.push(path);
      }
    }
    return { tree: this.writeTree(files), conflicts };
  }

  changes(from, to) {
    const [before, after] = [from, to].map(this.filesOf);
    return Object.keys({ ...before, ...after })
      .filter((path) => before[path] !== after[path])
      .map((path) => ({ path, kind: path in before ? "changed" : "added" }));
  }

  /** The repository as one process sees it. `onUse` is told when a task's real files are used. */
  repository(effect, onUse) {
    const copy = (directory, fence) => {
      const reach = () => (fence ? this.diskBehind(fence) : this.disk);
      const use = (label, action) =>
        effect(label, () => {
          if (reach() === this.disk) onUse(directory);
          return action(reach());
        });
      const filesIn = (disk) => disk.get(directory) ?? fail(`${directory} is gone.`);
      const setFiles = (tree) =>
        use("set files", (disk) => filesIn(disk) && disk.set(directory, this.filesOf(tree)));
      return {
        directory,
        path: directory,
        exists: async () => reach().has(directory),
        create: (head, files = head) =>
          use("make a copy", (disk) => disk.set(directory, this.filesOf(files))),
        prepare: () => use("prepare a copy", (disk) => disk.delete(directory)),
        foreseeSetup: async ({ command }) => (command ? undefined : null),
        setUp: async ({ command }) => {
          if (!command) return null;
          await use("begin setup", (disk) => (filesIn(disk)[HALF_SET_UP] = "half\n"));
          await use("end setup", (disk) => delete filesIn(disk)[HALF_SET_UP]);
          return { command, exit: this.setupFails() ? 1 : 0, output: "" };
        },
        snapshot: () => use("snapshot", (disk) => this.writeTree(filesIn(disk))),
        peek: async () => this.writeTree(filesIn(this.disk)),
        setFiles,
        resetFiles: setFiles,
        discard: () => use("remove a copy", (disk) => disk.delete(directory)),
      };
    };
    return {
      copy,
      commit: (...args) => effect("commit", () => this.commit(...args)),
      treeOf: async (id) => this.treeOf(id),
      merge: (...args) => effect("merge", () => this.merge(...args)),
      changes: async (from, to) => this.changes(from, to),
      diff: async (from, to) => JSON.stringify(this.changes(from, to)),
      diffSize: async (from, to) => ({
        files: this.changes(from, to).length,
        added: 0,
        removed: 0,
      }),
      filesWithMarkers: async (tree, paths) =>
        paths.filter((path) => /^<<<<<<</m.test(this.filesOf(tree)[path] ?? "")),
      readFiles: async (tree, paths) =>
        new Map(Object.entries(this.filesOf(tree)).filter(([path]) => paths.includes(path))),
      filesHolding: async () => [],
      withTexts: async (tree, texts) =>
        this.writeTree({ ...this.filesOf(tree), ...Object.fromEntries(texts) }),
      withFilesFrom: async (tree, source, paths) =>
        this.writeTree({
          ...this.filesOf(tree),
          ...Object.fromEntries(paths.map((path) => [path, this.filesOf(source)[path]])),
        }),
      tipOf: async (ref) => this.refs.get(ref),
      publish: (ref, commit, replacing) =>
        effect("publish", () => {
          const tip = ref.startsWith("refs/heads/") ? this.refs.get(ref) : undefined;
          const isPast = tip !== undefined && tip !== replacing && this.contains(tip, commit);
          if (!isPast) this.refs.set(ref, commit);
        }),
    };
  }
}

function fail(message) {
  throw new Error(message);
}
