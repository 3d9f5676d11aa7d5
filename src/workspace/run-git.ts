import { mkdir } from "node:fs/promises";
import { delimiter, join, resolve } from "node:path";
import type { Environment } from "../environment.ts";
import { suggest } from "../project/kinds/kinds.ts";
import { remembered } from "../remembered.ts";
import { withAttributesOf } from "./attributes.ts";
import {
  type CheckoutFacts,
  conversionsOf,
  identityVariables,
  readCheckoutFacts,
} from "./checkout-facts.ts";
import { placeFolder, removeAll, replaceFile, statOf, withTempPath } from "./disk.ts";
import { driversOf, lfsDriverOf } from "./drivers.ts";
import { Git } from "./git.ts";
import type { GitConfig } from "./git-directory.ts";
import { bareGit, configVariables, writeGitDirectory } from "./git-directory.ts";
import type { Likeness } from "./likeness.ts";
import { readLikeness } from "./likeness.ts";
import type { Commit, Tree, Treeish } from "./repository.ts";
import { Trash } from "./trash.ts";
import { type Entry, listSubmodules, projectIn } from "./trees.ts";

export interface RunRepositoryOptions {
  /** The run's own folder. */
  directory: string;
  checkout: string;
  /** Whether `checkout` is only a fleet machine's bare cache of a remote. */
  isCache?: boolean;
  /** What copies call their branch: null for none, and by default the checkout's own. */
  branch?: string | null | undefined;
  /** Holds setup's results, for all runs. */
  cacheDirectory: string;
  env: Environment;
}

/** A run's git directory, and the person's repository behind it. */
export interface RunGit {
  directory: string;
  gitDirectory: string;
  cacheDirectory: string;
  env: Environment;
  /** Runs in `gitDirectory`, and reads no config but the one there and `drivers`. */
  git: Git;
  /** The person's filters and merge drivers, made safe to run. */
  drivers: GitConfig;
  isCache: boolean;
  /** What the copies' own `.git` folders take over from the checkout. */
  likeness(): Promise<Likeness>;
  known: KnownObjects;
  trash: Trash;
  checkout: Git;
  facts: CheckoutFacts;
}

export async function openRunGit(options: RunRepositoryOptions): Promise<RunGit> {
  const { cacheDirectory, env, isCache = false } = options;
  const directory = resolve(options.directory);
  const gitDirectory = join(directory, "git");
  const checkout = isCache ? bareGit(options.checkout, env) : Git.at(options.checkout, env);
  const facts = await readCheckoutFacts(checkout, env);

  // If the run's folder is deleted under a step, that step may leave empty folders in its place.
  if ((await statOf(gitDirectory)) && !(await statOf(join(gitDirectory, "objects"))))
    await removeAll(gitDirectory);
  if (!(await statOf(gitDirectory))) await createGitDirectory(directory, facts, env);
  else if (facts.shallow) await replaceFile(join(gitDirectory, "shallow"), facts.shallow);

  const drivers = {
    ...driversOf(facts.config, facts.directory, env),
    // What a fleet's machine put in its own store of LFS files would never reach the person.
    ...(isCache ? {} : lfsDriverOf(facts.config, facts.commonDirectory)),
  };
  const git = bareGit(gitDirectory, env).with({
    ...identityVariables(facts.identity),
    ...configVariables(drivers),
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_CONFIG_PARAMETERS: undefined,
    // Git starts in copies, where a folder such as `node_modules/.bin` is an agent's.
    PATH: env.PATH?.split(delimiter)
      .map((folder) => resolve(facts.directory, folder))
      .join(delimiter),
  });
  const read = new Map<string, Promise<Likeness>>();
  return {
    directory,
    gitDirectory,
    cacheDirectory,
    env,
    git,
    drivers,
    isCache,
    checkout,
    facts,
    likeness: () => remembered(read, "", () => readLikeness(checkout, options.branch)),
    known: new KnownObjects(git),
    trash: new Trash(join(directory, "trash"), env),
  };
}

/** Line ends are fixed here for the whole run, since its copies have files written by them. */
async function createGitDirectory(
  directory: string,
  facts: CheckoutFacts,
  env: Environment,
): Promise<void> {
  await mkdir(directory, { recursive: true, mode: 0o700 });
  await withTempPath(directory, async (temp) => {
    writeGitDirectory(temp, {
      objectFormat: facts.objectFormat,
      borrows: [join(facts.commonDirectory, "objects")],
      shallow: facts.shallow,
      durable: true,
      files: facts.attributes ? { "info/attributes": Buffer.from(facts.attributes, "latin1") } : {},
      config: {
        ...conversionsOf(facts, env),
        "core.bare": "true",
        "core.excludesFile": "/dev/null",
        "checkout.workers": "0",
        "checkout.thresholdForParallelism": "2000",
      },
    });
    await placeFolder(temp, join(directory, "git"));
  });
}

/** What this process has learnt of a run's objects. They never change, so git is asked once. */
class KnownObjects {
  readonly #git: Git;
  readonly #trees = new Map<Treeish, Promise<Tree>>();
  readonly #submodules = new Map<Treeish, Promise<Entry[]>>();
  readonly #outlines = new Map<Treeish, Promise<{ files: number; setup: string | undefined }>>();
  readonly #attributes = new Map<Treeish, Promise<Git>>();
  readonly #onlyParents = new Map<Treeish, Commit | undefined>();

  constructor(git: Git) {
    this.#git = git;
  }

  /** For an id that git has just given as a tree's. */
  noteTree(id: string): Tree {
    const tree = id as Tree;
    this.#trees.set(tree, Promise.resolve(tree));
    return tree;
  }

  noteCommit(commit: Commit, tree: Tree, parents: readonly Commit[]): void {
    this.#trees.set(commit, Promise.resolve(tree));
    if (parents.length === 1) this.#onlyParents.set(commit, parents[0]);
  }

  treeOf(id: Treeish): Promise<Tree> {
    return remembered(this.#trees, id, async () =>
      this.noteTree(await this.#git.text(["rev-parse", "--verify", `${id}^{tree}`])),
    );
  }

  submodulesOf(id: Treeish): Promise<Entry[]> {
    return remembered(this.#submodules, id, () => listSubmodules(this.#git, id));
  }

  async inferredSetupOf(id: Treeish): Promise<string | undefined> {
    return (await this.#outlineOf(id)).setup;
  }

  async filesIn(id: Treeish): Promise<number> {
    return (await this.#outlineOf(id)).files;
  }

  #outlineOf(id: Treeish): Promise<{ files: number; setup: string | undefined }> {
    return remembered(this.#outlines, id, async () => {
      const project = await projectIn(this.#git, id);
      return { files: project.files.length, setup: (await suggest(project)).setup };
    });
  }

  /** Gives a git that follows the `.gitattributes` files of this tree. */
  withAttributesOf(id: Treeish): Promise<Git> {
    const folders = join(this.#git.directory, "attributes");
    return remembered(this.#attributes, id, () => withAttributesOf(this.#git, id, folders));
  }

  /** Whether two commits are known to part at `base`, which is then their only merge base. */
  partAt(base: Treeish, sides: readonly [Treeish, Treeish]): sides is readonly [Commit, Commit] {
    const [one, other] = sides.map((tip) => this.#firstAfter(base, tip));
    return one !== undefined && other !== undefined && one !== other;
  }

  #firstAfter(base: Treeish, tip: Treeish): Treeish | undefined {
    let at: Treeish | undefined = tip;
    while (at !== undefined && this.#onlyParents.get(at) !== base) at = this.#onlyParents.get(at);
    return at;
  }
}
