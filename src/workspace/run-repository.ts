import { RunCopy } from "./copy.ts";
import { writingTo } from "./disk.ts";
import type { Git } from "./git.ts";
import { merge } from "./merge.ts";
import { publish } from "./publish.ts";
import { keepCommit } from "./refs.ts";
import type { Change, Commit, DiffSize, RunRepository, Tree } from "./repository.ts";
import { openRunGit, type RunGit, type RunRepositoryOptions } from "./run-git.ts";
import { ABSENT_MODE, commitTree, differences, lookUp, readTreeFile, treeWith } from "./trees.ts";

const PATCH = ["diff-tree", "-p", "-M"];

/** Opens a run's repository, and makes it first if it is missing. */
export async function openRunRepository(options: RunRepositoryOptions): Promise<RunRepository> {
  const run = await writingTo(options.directory, () => openRunGit(options));
  const { git, known } = run;
  return {
    copy: (name) => new RunCopy(run, name),
    commit: (tree, parents, message) =>
      writingTo(run.directory, () => commit(run, tree, parents, message)),
    treeOf: (id) => known.treeOf(id),
    merge: (base, ours, theirs, labels) =>
      writingTo(run.directory, () => merge(run, base, [ours, theirs], labels)),
    async withFilesFrom(tree, source, paths) {
      const wanted = new Set(paths);
      const found = await differences(git, tree, source);
      const entries = found.filter(({ path }) => wanted.has(path)).map(({ to }) => to);
      return entries.length === 0
        ? known.treeOf(tree)
        : treeWith(git, run.gitDirectory, tree, entries);
    },
    changes: (from, to) => changes(git, from, to),
    diff: (from, to, maxBytes) => diff(git, from, to, maxBytes),
    patch: (from, to) => git.bytes([...PATCH, from, to, "--"]),
    diffSize: (from, to) => diffSize(git, from, to),
    readFile: (tree, path) => readTreeFile(git, tree, path),
    tipOf: async (ref) => (await lookUp(run.checkout, [ref]))[0],
    publish: (ref, id) => publish(run, ref, id),
  };
}

async function commit(
  run: RunGit,
  tree: Tree,
  parents: readonly Commit[],
  message: string,
): Promise<Commit> {
  const [files, kept] = await Promise.all([run.known.treeOf(tree), independent(run.git, parents)]);
  const id = await commitTree(run.git, files, kept, message);
  await keepCommit(run.gitDirectory, id);
  run.known.noteCommit(id, files, kept);
  return id;
}

async function independent(git: Git, commits: readonly Commit[]): Promise<Commit[]> {
  const distinct = [...new Set(commits)];
  if (distinct.length < 2) return distinct;
  const kept = await git.text(["merge-base", "--independent", ...distinct]);
  return distinct.filter((id) => kept.includes(id));
}

async function changes(git: Git, before: Tree, after: Tree): Promise<Change[]> {
  return (await differences(git, before, after)).map(({ path, from, to }) => {
    if (from.mode === ABSENT_MODE) return { path, kind: "added" };
    return { path, kind: to.mode === ABSENT_MODE ? "deleted" : "changed" };
  });
}

async function diff(git: Git, from: Tree, to: Tree, maxBytes = Infinity): Promise<string> {
  const patch = await git.bytes([...PATCH, from, to, "--"], { maxBytes });
  if (patch.length <= maxBytes) return patch.toString();
  // Streaming holds back a character that the cut has split.
  const head = new TextDecoder().decode(patch.subarray(0, maxBytes), { stream: true });
  return `${head}\n[The diff is cut here, at ${maxBytes} bytes.]\n`;
}

async function diffSize(git: Git, from: Tree, to: Tree): Promise<DiffSize> {
  const summary = await git.text(["diff-tree", "-r", "-M", "--shortstat", from, to, "--"]);
  const count = (noun: string): number =>
    Number(new RegExp(`(\\d+) ${noun}`).exec(summary)?.[1] ?? 0);
  return { files: count("file"), added: count("insertion"), removed: count("deletion") };
}
