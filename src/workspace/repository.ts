import type { CommandResult } from "../shell/shell.ts";
import type { Fence } from "./fence.ts";

declare const KIND: unique symbol;

/** The id of a commit. Only what git has given as one may be cast to it. */
export type Commit = string & { readonly [KIND]: "commit" };
/** The id of a tree, which never equals a commit's: to compare files, ask `treeOf` first. */
export type Tree = string & { readonly [KIND]: "tree" };
/** Either, where only the files matter. */
export type Treeish = Commit | Tree;

/** The two ends of a change. */
export interface Range {
  from: Treeish;
  to: Treeish;
}

/** Some files of a patch, with this many lines around each change. */
export interface PatchPart {
  paths: readonly string[];
  context: number;
  maxBytes: number;
}

export interface Change {
  path: string;
  kind: "added" | "changed" | "deleted";
}

export interface DiffSize {
  files: number;
  added: number;
  removed: number;
}

export interface FileStat {
  path: string;
  /** Set if the file was renamed. */
  from?: string;
  /** Both are null for a binary file. */
  added: number | null;
  removed: number | null;
}

export interface DiffStat {
  /** As `git diff --stat` prints it. */
  text: string;
  files: FileStat[];
}

export interface Merge {
  /** Holds conflict markers where there are conflicts. */
  tree: Tree;
  conflicts: string[];
}

export interface SetupRequest {
  /** What the copy holds, from which the cache key and an inferred command are drawn. */
  tree: Treeish;
  /** Undefined to infer it from the lockfile; empty for none. */
  command: string | undefined;
  /** Globs of the checkout's ignored files to bring along, besides `.worktreeinclude`. */
  copy: readonly string[];
  /** The copy has been worked in, so it neither takes from the cache nor gives to it. */
  isRepair?: boolean;
  /** Runs a command in the copy. */
  run(command: string): Promise<CommandResult>;
}

export interface SetupResult extends Pick<CommandResult, "exit" | "output"> {
  command: string;
  /** How long it ran, if it did. */
  ms?: number;
  /** It did not run, since the cache had what it makes. */
  isCached?: boolean;
}

/** A workspace, or a clean copy for checks and review. */
export type CopyName = `${"work" | "check"}/${string}`;

/** A folder of files with a git repository of its own, whose `.git` Muster never trusts. */
export interface Copy {
  /** Where agents and commands see it. */
  readonly directory: string;
  /** Where Muster itself reaches it, which is through the fence if it has one. */
  readonly path: string;
  /** False too for one whose making was cut off. */
  exists(): Promise<boolean>;
  /**
   * Does the slow part of `create` ahead of need, so that only what differs from `head` is left to
   * write. Until then the copy does not exist. It does nothing where a copy is quickly made.
   */
  prepare(head: Commit): Promise<void>;
  /** Makes it afresh, with `head` as its HEAD and `files` (by default the same) on disk. */
  create(head: Commit, files?: Treeish): Promise<void>;
  /**
   * For a copy that was just made, or has just given a snapshot: brings in ignored files, and runs
   * setup or takes it from the cache. Null if there is no setup.
   */
  setUp(request: SetupRequest): Promise<SetupResult | null>;
  /** What `setUp` would give, where that is known without running anything. */
  foreseeSetup(request: Omit<SetupRequest, "run">): Promise<SetupResult | null | undefined>;
  /**
   * Its files as a tree, less the ignored ones and what setup did. Rejects with a `refused` error
   * that an agent can mend.
   */
  snapshot(): Promise<Tree>;
  /** As `snapshot`, but it changes nothing that is kept about the copy, and so needs no lease. */
  peek(): Promise<Tree>;
  /** From what it last held or gave as a snapshot, to what `peek` gives. It needs no lease either. */
  edits(): Promise<{ from: Tree; to: Tree }>;
  /**
   * Makes its `.git` fit for a person's git: the settings are Muster's again, and it has no hooks.
   * One that is no folder is made afresh, at `head`.
   */
  resetGit(head: Commit): Promise<void>;
  /**
   * Writes the files where `tree` differs from what it last held or gave as a snapshot. What was
   * written elsewhere since then stays. Safe to repeat.
   */
  setFiles(tree: Treeish): Promise<void>;
  /** Makes its files those of `tree`, apart from ignored ones and what setup did. */
  resetFiles(tree: Treeish): Promise<void>;
  /** Takes it away at once. Its space is freed in the background. */
  discard(): Promise<void>;
  /** Resolves once its space is free, along with that of the run's discarded copies. */
  remove(): Promise<void>;
}

/** One run's own git directory, which borrows the objects of the person's repository. */
export interface RunRepository {
  /** Whoever changes a copy under a lease gives that lease's fence. */
  copy(name: CopyName, fence?: Fence): Copy;
  /**
   * Makes a commit, durable under a ref that never moves. A parent that is an ancestor of
   * another is left out.
   */
  commit(tree: Treeish, parents: readonly Commit[], message: string): Promise<Commit>;
  treeOf(tree: Treeish): Promise<Tree>;
  /** A three-way merge of trees. `labels` name the two sides in conflict markers. */
  merge(
    base: Treeish,
    ours: Treeish,
    theirs: Treeish,
    labels: readonly [string, string],
  ): Promise<Merge>;
  /** `tree`, with `paths` as they are in `source`. */
  withFilesFrom(tree: Treeish, source: Treeish, paths: readonly string[]): Promise<Tree>;
  /** `tree`, with these texts in place of those of files that it has. */
  withTexts(tree: Treeish, texts: ReadonlyMap<string, string>): Promise<Tree>;
  /** A rename counts as one deleted and one added. */
  changes(from: Treeish, to: Treeish): Promise<Change[]>;
  /** A patch, cut with a mark at `maxBytes`. */
  diff(from: Treeish, to: Treeish, maxBytes?: number): Promise<string>;
  /** The patch, byte for byte. A part that is longer than its `maxBytes` ends soon after those. */
  patch(from: Treeish, to: Treeish, part?: PatchPart): Promise<Uint8Array>;
  diffSize(from: Treeish, to: Treeish): Promise<DiffSize>;
  diffStat(from: Treeish, to: Treeish, columns: number): Promise<DiffStat>;
  /** A text file, through symbolic links within the tree. Undefined if there is none. */
  readFile(tree: Treeish, path: string): Promise<string | undefined>;
  /** By path, those of `paths` that are text files of at most `maxBytes`. */
  readFiles(
    tree: Treeish,
    paths: readonly string[],
    maxBytes: number,
  ): Promise<Map<string, string>>;
  /** The text files that hold any of `strings`. */
  filesHolding(tree: Treeish, strings: readonly string[]): Promise<string[]>;
  /** Those of `paths` that hold the markers of a merge whose sides had these labels. */
  filesWithMarkers(
    tree: Treeish,
    paths: readonly string[],
    labels: readonly [string, string],
  ): Promise<string[]>;
  /** Where a ref of the person's repository points. */
  tipOf(ref: string): Promise<Commit | undefined>;
  /**
   * Durably puts `commit` and its objects in the person's repository, under `ref`. Does nothing
   * if the ref already holds it. A branch only moves forward, or away from `replacing`, and never
   * while checked out: those reject with a `refused` error.
   */
  publish(ref: string, commit: Commit, replacing?: Commit): Promise<void>;
}
