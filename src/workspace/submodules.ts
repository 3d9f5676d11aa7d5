import { createHash } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { MusterError } from "../errors.ts";
import { someOf } from "../text.ts";
import type { CheckoutFacts } from "./checkout-facts.ts";
import { conversionsOf, readCheckoutFacts } from "./checkout-facts.ts";
import { lookAt, removeAll, statOf } from "./disk.ts";
import { lfsDriverOf } from "./drivers.ts";
import type { Git } from "./git.ts";
import { configVariables, quoted } from "./git-directory.ts";
import { readLikeness } from "./likeness.ts";
import type { Commit, Tree } from "./repository.ts";
import type { RunGit } from "./run-git.ts";
import { stageFiles, withIndexCopy } from "./staging.ts";
import { differences, type Entry, listSubmodules, lookUpTree, writeTree } from "./trees.ts";
import { fill, type WorkTree, workTreeAt } from "./work-tree.ts";

export interface Submodule {
  /** From the top of the copy, for a nested one too. */
  path: string;
  commit: Commit;
  /** The person's objects for it. Absent if they lack the commit, which leaves it empty. */
  objects?: string;
  /** The files that it must keep. */
  files: Tree;
}

/** Fills the submodules of one copy from the person's checkout, and notices changes in them. */
export class Submodules {
  readonly #run: RunGit;
  readonly #directory: string;
  readonly #records: string;

  constructor(run: RunGit, directory: string, records: string) {
    this.#run = run;
    this.#directory = directory;
    this.#records = records;
  }

  async fill(links: readonly Entry[]): Promise<Submodule[]> {
    const filled: Submodule[] = [];
    for (const link of links) filled.push(...(await this.#fillOne(link.path, link.id as Commit)));
    return filled;
  }

  /** Keeps those that are already as `links` want them, and removes the rest. */
  async keepOnly(
    submodules: readonly Submodule[],
    links: readonly Entry[],
  ): Promise<{ kept: Submodule[]; missing: Entry[] }> {
    const kept: Submodule[] = [];
    const missing: Entry[] = [];
    for (const link of links) {
      const family = submodules.filter(({ path }) => `${path}/`.startsWith(`${link.path}/`));
      const intact = await Promise.all(
        family.map(async (one) => (await this.#filesOf(one)) === one.files),
      );
      if (family[0]?.commit === link.id && intact.every(Boolean)) kept.push(...family);
      else missing.push(link);
    }
    for (const one of submodules) if (!kept.includes(one)) await this.#remove(one.path);
    return { kept, missing };
  }

  /** Takes their files as they are now for the ones to keep. */
  accept(submodules: readonly Submodule[]): Promise<Submodule[]> {
    return Promise.all(
      submodules.map(async (one) => ({ ...one, files: (await this.#filesOf(one)) ?? one.files })),
    );
  }

  async requireUnchanged(submodules: readonly Submodule[]): Promise<void> {
    for (const submodule of submodules) {
      const files = await this.#filesOf(submodule);
      if (files === submodule.files) continue;
      const changed =
        files && (await differences(this.#open(submodule).git, submodule.files, files));
      const what = changed ? someOf(changed.map(({ path }) => path)) : "its folder is gone";
      throw new MusterError(
        "refused",
        `The submodule ${submodule.path} was changed (${what}). It is another repository, so ` +
          "the change cannot be saved. Undo it, and say in the report what the submodule needs.",
      );
    }
  }

  async #fillOne(path: string, commit: Commit): Promise<Submodule[]> {
    const source = await this.#findSource(path, commit);
    const objects = source && join(source.facts.commonDirectory, "objects");
    const tree = this.#open({ path, objects });
    await Promise.all([this.#remove(path), removeAll(tree.index)]);
    await mkdir(tree.git.directory, { recursive: true });
    if (!source) return [{ path, commit, files: await writeTree(tree.git) }];

    await fill(tree, {
      head: commit,
      files: commit,
      source: source.facts,
      likeness: readLikeness(source.git, null),
      config: conversionsOf(this.#run.facts, this.#run.env),
    });
    const links = await listSubmodules(tree.git, commit);
    const nested = await this.fill(
      links.map((link) => ({ ...link, path: `${path}/${link.path}` })),
    );
    return [{ path, commit, objects, files: source.files }, ...nested];
  }

  async #remove(path: string): Promise<void> {
    if (lookAt(this.#directory, path).obstacle) return;
    await removeAll(join(this.#directory, path));
  }

  async #findSource(
    path: string,
    commit: Commit,
  ): Promise<{ git: Git; facts: CheckoutFacts; files: Tree } | undefined> {
    const { checkout, env } = this.#run;
    // A linked worktree often leaves its submodules empty while the main one has them.
    const candidates = [
      join(checkout.directory, path, ".git"),
      join(this.#run.facts.commonDirectory, "modules", path),
    ];
    for (const gitDirectory of candidates) {
      if (!(await statOf(gitDirectory))) continue;
      const git = checkout.with({ GIT_DIR: gitDirectory, GIT_WORK_TREE: checkout.directory });
      if ((await git.attempt(["rev-parse", "--git-dir"])).exit !== 0) continue;
      const [facts, files] = await Promise.all([
        readCheckoutFacts(git, env),
        lookUpTree(git, commit),
      ]);
      if (files) return { git, facts, files };
    }
    return undefined;
  }

  async #filesOf(submodule: Submodule): Promise<Tree | undefined> {
    const { git, index } = this.#open(submodule);
    if (lookAt(this.#directory, `${submodule.path}/.git`).obstacle) return undefined;
    if (!(await statOf(git.directory))) return undefined;
    return withIndexCopy(git, index, async (own) => {
      await stageFiles(own, { excludes: join(this.#records, "exclude") });
      return writeTree(own);
    });
  }

  #open({ path, objects }: Pick<Submodule, "path" | "objects">): WorkTree {
    const git = this.#run.git.with({
      // The checkout's other filters have its own keys, and not a submodule's.
      ...configVariables(objects ? lfsDriverOf(this.#run.facts.config, dirname(objects)) : {}),
      GIT_ALTERNATE_OBJECT_DIRECTORIES: objects && quoted(objects),
    });
    const index = join(this.#records, `index-${createHash("sha256").update(path).digest("hex")}`);
    return workTreeAt(git, join(this.#directory, path), index);
  }
}
