// Git in memory: trees of text files, commits, refs, and copies that outlive a crash.
import { createHash } from "node:crypto";

const idOf = (value) => createHash("sha1").update(JSON.stringify(value)).digest("hex");

export class Git {
  #trees = new Map();
  commits = new Map();
  refs = new Map();
  /** The files of each copy, by its directory. */
  disk = new Map();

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
    const commit = { tree: this.treeOf(id), parents, message };
    this.commits.set(idOf(commit), commit);
    return idOf(commit);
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

  /** The repository as one process sees it. `effect` marks what changes the world. */
  repository(effect) {
    const { disk } = this;
    const filesIn = (directory) => disk.get(directory) ?? fail(`${directory} is gone.`);
    const copy = (directory) => ({
      directory,
      exists: async () => disk.has(directory),
      create: (head, files = head) =>
        effect("make a copy", () => disk.set(directory, this.filesOf(files))),
      setUp: async () => null,
      snapshot: () => effect("snapshot", () => this.writeTree(filesIn(directory))),
      setFiles: (tree) =>
        effect("set files", () => filesIn(directory) && disk.set(directory, this.filesOf(tree))),
      resetFiles: (tree) => copy(directory).setFiles(tree),
      discard: () => effect("remove a copy", () => disk.delete(directory)),
    });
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
      readFile: async (tree, path) => this.filesOf(tree)[path],
      tipOf: async (ref) => this.refs.get(ref),
      publish: (ref, commit) => effect("publish", () => void this.refs.set(ref, commit)),
    };
  }
}

function fail(message) {
  throw new Error(message);
}
