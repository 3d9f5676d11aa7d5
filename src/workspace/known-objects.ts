import { remembered } from "../remembered.ts";
import type { Git } from "./git.ts";
import { inferFromTree } from "./infer.ts";
import type { Commit, Tree } from "./repository.ts";
import { type Entry, listSubmodules } from "./trees.ts";

/** What this process has learnt of a run's objects. They never change, so git is asked once. */
export class KnownObjects {
  readonly #git: Git;
  readonly #trees = new Map<Tree, Promise<Tree>>();
  readonly #submodules = new Map<Tree, Promise<Entry[]>>();
  readonly #setups = new Map<Tree, Promise<string | undefined>>();
  readonly #onlyParents = new Map<Commit, Commit | undefined>();

  constructor(git: Git) {
    this.#git = git;
  }

  /** For an id that git has just given as a tree's. */
  noteTree(tree: Tree): Tree {
    this.#trees.set(tree, Promise.resolve(tree));
    return tree;
  }

  noteCommit(commit: Commit, tree: Tree, parents: readonly Commit[]): void {
    this.#trees.set(commit, Promise.resolve(tree));
    if (parents.length === 1) this.#onlyParents.set(commit, parents[0]);
  }

  treeOf(id: Tree): Promise<Tree> {
    return remembered(this.#trees, id, async () =>
      this.noteTree(await this.#git.text(["rev-parse", "--verify", `${id}^{tree}`])),
    );
  }

  submodulesOf(id: Tree): Promise<Entry[]> {
    return remembered(this.#submodules, id, () => listSubmodules(this.#git, id));
  }

  inferredSetupOf(id: Tree): Promise<string | undefined> {
    return remembered(this.#setups, id, async () => (await inferFromTree(this.#git, id)).setup);
  }

  /** Whether two commits are known to part at `base`, which is then their only merge base. */
  partAt(base: Commit, ours: Commit, theirs: Commit): boolean {
    const [one, other] = [ours, theirs].map((tip) => this.#firstAfter(base, tip));
    return one !== undefined && other !== undefined && one !== other;
  }

  #firstAfter(base: Commit, tip: Commit): Commit | undefined {
    let at: Commit | undefined = tip;
    while (at !== undefined && this.#onlyParents.get(at) !== base) at = this.#onlyParents.get(at);
    return at;
  }
}
