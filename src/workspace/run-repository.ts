import { MusterError } from "../errors.ts";
import { RunCopy } from "./copy.ts";
import { writingTo } from "./disk.ts";
import { fetchingFirst } from "./fetching.ts";
import { type Git, GitError } from "./git.ts";
import { filesWithMarkers, merge } from "./merge.ts";
import { promisorsOf, supplyOf } from "./partial-clone.ts";
import { readablePath } from "./paths.ts";
import { branchName, checkedOutBranches, checkedOutError, keepCommit, updateRef } from "./refs.ts";
import type {
  Change,
  Commit,
  DiffSize,
  DiffStat,
  FileStat,
  PatchPart,
  RunRepository,
  Treeish,
} from "./repository.ts";
import { openRunGit, type RunGit, type RunRepositoryOptions } from "./run-git.ts";
import {
  ABSENT_MODE,
  commitTree,
  differences,
  entriesWith,
  filesHolding,
  isAncestor,
  lookUp,
  readTreeFile,
  readTreeFiles,
  treeWith,
} from "./trees.ts";

/** Opens a run's repository, and makes it first if it is missing. */
export async function openRunRepository(options: RunRepositoryOptions): Promise<RunRepository> {
  const run = await writingTo(options.directory, () => openRunGit(options));
  const promisors = promisorsOf(run.facts.config);
  const local = repositoryOver(run);
  return promisors.length === 0 ? local : fetchingFirst(local, supplyOf(run, promisors));
}

function repositoryOver(run: RunGit): RunRepository {
  const { git, known } = run;
  return {
    copy: (name, fence) => new RunCopy(run, name, fence),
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
    withTexts: async (tree, texts) =>
      texts.size === 0
        ? known.treeOf(tree)
        : treeWith(git, run.gitDirectory, tree, await entriesWith(git, tree, texts)),
    changes: (from, to) => changes(git, from, to),
    diff: (from, to, maxBytes) => diff(run, from, to, maxBytes),
    patch: (from, to, part) => patch(run, from, to, part),
    diffSize: (from, to) => diffSize(git, from, to),
    diffStat: (from, to, columns) => diffStat(git, from, to, columns),
    readFile: (tree, path) => readTreeFile(git, tree, path),
    readFiles: (tree, paths, maxBytes) => readTreeFiles(git, tree, paths, maxBytes),
    filesHolding: (tree, strings) => filesHolding(git, tree, strings),
    filesWithMarkers: (tree, paths, labels) => filesWithMarkers(run, tree, paths, labels),
    tipOf: async (ref) => (await lookUp(run.checkout, [ref]))[0],
    publish: (ref, id, replacing) => publish(run, ref, id, replacing),
  };
}

async function commit(
  run: RunGit,
  tree: Treeish,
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

async function changes(git: Git, before: Treeish, after: Treeish): Promise<Change[]> {
  return (await differences(git, before, after)).map(({ path, from, to }) => {
    if (from.mode === ABSENT_MODE) return { path, kind: "added" };
    return { path, kind: to.mode === ABSENT_MODE ? "deleted" : "changed" };
  });
}

/** An encrypted file is shown as text, as by the person's `git diff`. A change cannot hide itself. */
async function patch(
  run: RunGit,
  from: Treeish,
  to: Treeish,
  { paths = [], context = 3, maxBytes }: Partial<PatchPart> = {},
): Promise<Buffer> {
  const converts = Object.keys(run.drivers).some((name) => name.endsWith(".textconv"));
  const git = converts ? await run.known.withAttributesOf(from) : run.git;
  const args = ["diff-tree", "-p", `-U${context}`, "-M", "--textconv", from, to, "--", ...paths];
  return git.bytes(args, { maxBytes });
}

async function diff(run: RunGit, from: Treeish, to: Treeish, maxBytes = Infinity): Promise<string> {
  const bytes = await patch(run, from, to, { maxBytes });
  if (bytes.length <= maxBytes) return bytes.toString();
  // Streaming holds back a character that the cut has split.
  const head = new TextDecoder().decode(bytes.subarray(0, maxBytes), { stream: true });
  return `${head}\n[The diff is cut here, at ${maxBytes} bytes.]\n`;
}

async function diffSize(git: Git, from: Treeish, to: Treeish): Promise<DiffSize> {
  const summary = await git.text(["diff-tree", "-r", "-M", "--shortstat", from, to, "--"]);
  const count = (noun: string): number =>
    Number(new RegExp(`(\\d+) ${noun}`).exec(summary)?.[1] ?? 0);
  return { files: count("file"), added: count("insertion"), removed: count("deletion") };
}

/** A file's counts, and then its name, or an empty one and the two of a rename. */
const NUMSTAT = /(\S+)\t(\S+)\t(?:\0([^\0]+)\0)?([^\0]+)\0/g;

async function diffStat(git: Git, from: Treeish, to: Treeish, columns: number): Promise<DiffStat> {
  const print = async (...format: string[]): Promise<string> => {
    const bytes = await git.bytes(["diff-tree", "-r", "-M", ...format, from, to, "--"]);
    return readablePath(bytes.toString("latin1"));
  };
  const [text, numbers] = await Promise.all([print(`--stat=${columns}`), print("--numstat", "-z")]);
  const count = (field?: string): number | null => (field === "-" ? null : Number(field));
  const files = [...numbers.matchAll(NUMSTAT)].map(
    ([, added, removed, before, path = ""]): FileStat => ({
      path,
      ...(before !== undefined && { from: before }),
      added: count(added),
      removed: count(removed),
    }),
  );
  return { text, files };
}

async function publish(
  run: RunGit,
  ref: string,
  commit: Commit,
  replacing?: Commit,
): Promise<void> {
  // A partial clone would ask its remote for a commit that it lacks.
  const [tip, present] = await lookUp(run.checkout.with({ GIT_NO_LAZY_FETCH: "1" }), [ref, commit]);
  if (tip === commit) return;
  const isBranch = ref.startsWith("refs/heads/");
  if (isBranch && tip && tip !== replacing) {
    if (await isAncestor(run.git, commit, tip)) return;
    if (!(await isAncestor(run.git, tip, commit))) {
      throw new MusterError(
        "refused",
        `The branch ${branchName(ref)} has commits that the run's work does not build on. ` +
          "Rename that branch to keep them, then try again.",
      );
    }
  }
  if (isBranch && tip && (await checkedOutBranches(run.checkout)).has(ref))
    throw checkedOutError(ref);
  if (!present) await sendObjects(run.git, run.checkout, commit);
  const update = { ref, commit, expected: isBranch ? (tip ?? "") : undefined } as const;
  await updateRef(run.checkout, run.facts.commonDirectory, update).catch((error) => {
    // As when another branch's name is the start of this one's. Trying again would not help.
    throw isBranch && error instanceof GitError
      ? new MusterError("refused", error.complaint)
      : error;
  });
}

/** A pack arrives whole or not at all, so a commit that is there has all of its objects. */
async function sendObjects(from: Git, to: Git, commit: Commit): Promise<void> {
  const objects = await from.bytes(["rev-list", "--objects", commit, "--not", "--alternate-refs"]);
  const pack = await from.bytes(["pack-objects", "--stdout", "--quiet"], { input: objects });
  await to.bytes(["index-pack", "--stdin"], { input: pack });
}
