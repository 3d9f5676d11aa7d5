import type { CommandResult } from "../shell/shell.ts";

/** The id of a git tree, or of a commit where only its tree matters. */
export type Tree = string;
export type Commit = string;

export interface Change {
  path: string;
  kind: "added" | "changed" | "deleted";
}

export interface DiffSize {
  files: number;
  added: number;
  removed: number;
}

export interface Merge {
  /** Holds conflict markers where there are conflicts. */
  tree: Tree;
  conflicts: string[];
}

export interface SetupRequest {
  /** What the copy holds, from which the cache key and an inferred command are drawn. */
  tree: Tree;
  /** Undefined to infer it from the lockfile; empty for none. */
  command: string | undefined;
  /** Globs of the checkout's ignored files to bring along, besides `.worktreeinclude`. */
  copy: readonly string[];
  /** Runs a command in the copy. */
  run(command: string): Promise<CommandResult>;
}

export type SetupResult = CommandResult & { command: string };

/** A folder of files with a git repository of its own, whose `.git` Muster never trusts. */
export interface Copy {
  readonly directory: string;
  /** False too for one whose making was cut off. */
  exists(): Promise<boolean>;
  /** Makes it afresh, with `head` as its HEAD and `files` (by default the same) on disk. */
  create(head: Commit, files?: Tree): Promise<void>;
  /**
   * For a copy that was just made: brings in ignored files, and runs setup or takes it from the
   * cache. Null if none ran.
   */
  setUp(request: SetupRequest): Promise<SetupResult | null>;
  /**
   * Its files as a tree, less the ignored ones and what setup did. Rejects with a `refused` error
   * that an agent can mend.
   */
  snapshot(): Promise<Tree>;
  /**
   * Writes the files where `tree` differs from what it last held or gave as a snapshot. What was
   * written elsewhere since then stays. Safe to repeat.
   */
  setFiles(tree: Tree): Promise<void>;
  /** Makes its files those of `tree`, apart from ignored ones and what setup did. */
  resetFiles(tree: Tree): Promise<void>;
  /** Takes it away at once. Its space is freed in the background. */
  discard(): Promise<void>;
  /** Resolves once its space is free, along with that of the run's discarded copies. */
  remove(): Promise<void>;
}

/** One run's own git directory, which borrows the objects of the person's repository. */
export interface RunRepository {
  /** `name` is a relative path, such as `work/root`. */
  copy(name: string): Copy;
  /**
   * Makes a commit, durable under a ref that never moves. A parent that is an ancestor of
   * another is left out.
   */
  commit(tree: Tree, parents: readonly Commit[], message: string): Promise<Commit>;
  treeOf(tree: Tree): Promise<Tree>;
  /** A three-way merge of trees. `labels` name the two sides in conflict markers. */
  merge(base: Tree, ours: Tree, theirs: Tree, labels: readonly [string, string]): Promise<Merge>;
  /** `tree`, with `paths` as they are in `source`. */
  withFilesFrom(tree: Tree, source: Tree, paths: readonly string[]): Promise<Tree>;
  /** A rename counts as one deleted and one added. */
  changes(from: Tree, to: Tree): Promise<Change[]>;
  /** A patch, cut with a mark at `maxBytes`. */
  diff(from: Tree, to: Tree, maxBytes?: number): Promise<string>;
  /** The whole patch, byte for byte. */
  patch(from: Tree, to: Tree): Promise<Uint8Array>;
  diffSize(from: Tree, to: Tree): Promise<DiffSize>;
  /** A text file, through symbolic links within the tree. Undefined if there is none. */
  readFile(tree: Tree, path: string): Promise<string | undefined>;
  /** Where a ref of the person's repository points. */
  tipOf(ref: string): Promise<Commit | undefined>;
  /**
   * Durably puts `commit` and its objects in the person's repository, under `ref`. Does nothing
   * if the ref already holds it. A branch only moves forward, and never while checked out: those
   * reject with a `refused` error.
   */
  publish(ref: string, commit: Commit): Promise<void>;
}
