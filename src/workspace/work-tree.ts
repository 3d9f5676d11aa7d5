import { lstatSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { CheckoutFacts } from "./checkout-facts.ts";
import { filtering } from "./conversion.ts";
import { removeEvenIfReadOnly, replaceFile } from "./disk.ts";
import { lfsFilterOf } from "./drivers.ts";
import type { Git } from "./git.ts";
import { configFileOf, type GitConfig, writeGitDirectory } from "./git-directory.ts";
import type { Likeness } from "./likeness.ts";
import { remotesOf } from "./likeness.ts";
import type { Commit, Treeish } from "./repository.ts";
import { copyIndex, updatingIndex } from "./staging.ts";

/** A folder of files, which Muster tracks with its own git directory and an index kept outside. */
export interface WorkTree {
  git: Git;
  index: string;
}

export function workTreeAt(git: Git, directory: string, index: string): WorkTree {
  return { git: git.with({ GIT_WORK_TREE: directory, GIT_INDEX_FILE: index }, directory), index };
}

export interface Filling {
  head: Commit;
  files: Treeish;
  /** The repository that the new `.git` borrows from, and is made to look like. */
  source: CheckoutFacts;
  /** Not yet waited for, since many refs take a while to list. */
  likeness: Promise<Likeness>;
  config: GitConfig;
  /** Object folders to borrow from, besides that of `source`. */
  borrows?: readonly string[];
}

/**
 * Writes the files, with a `.git` for whoever works there. The folder has none yet, and holds no
 * file that the index lacks. Only files that are not as they should be are written.
 */
export async function fill(tree: WorkTree, filling: Filling): Promise<void> {
  const { git, index } = tree;
  const { head, files } = filling;
  const dotGit = join(git.directory, ".git");
  mkdirSync(join(dotGit, "hooks"), { recursive: true });
  await Promise.all([writeFiles(tree, files), writeDotGit(dotGit, filling)]);
  const theirIndex = join(dotGit, "index");
  await copyIndex(index, theirIndex);
  if (files !== head) {
    await git.with({ GIT_INDEX_FILE: theirIndex }).bytes(["read-tree", "--reset", head]);
  }
}

export async function writeFiles({ git, index }: WorkTree, files: Treeish): Promise<void> {
  await updatingIndex(git, index, (own) => filtering(own, ["read-tree", "--reset", "-u", files]));
}

async function writeDotGit(path: string, filling: Omit<Filling, "files">): Promise<void> {
  const { head, source, borrows = [] } = filling;
  const { branch, refs } = await filling.likeness;
  writeGitDirectory(path, {
    objectFormat: source.objectFormat,
    // Git LFS too finds the person's files through this list, but follows no further one.
    borrows: [...borrows, join(source.commonDirectory, "objects")],
    shallow: source.shallow,
    branches: branch === null ? {} : { [branch]: head },
    files: {
      ...refs,
      HEAD: branch === null ? `${head}\n` : `ref: refs/heads/${branch}\n`,
      "info/attributes": Buffer.from(source.attributes, "latin1"),
    },
    config: configOf(filling),
  });
}

function configOf({ source, config }: Pick<Filling, "source" | "config">): GitConfig {
  return {
    ...remotesOf(source.config, source.directory),
    ...lfsFilterOf(source.config),
    // The person's global config may name a store that the sandbox keeps read-only.
    "lfs.storage": "lfs",
    ...config,
    "user.name": source.identity.name,
    "user.email": source.identity.email,
    "commit.gpgSign": "false",
  };
}

/**
 * A person's git would run what the settings and hooks of this `.git` name, outside any sandbox, and
 * so would that of a repository inside it. Commits, branches and the index stay.
 */
export async function resetDotGit(
  directory: string,
  filling: Omit<Filling, "files">,
): Promise<void> {
  const dotGit = join(directory, ".git");
  if (!lstatSync(dotGit, { throwIfNoEntry: false })?.isDirectory()) {
    await removeEvenIfReadOnly(dotGit);
    await writeDotGit(dotGit, filling);
  }
  for (const name of ["hooks", "commondir"]) await removeEvenIfReadOnly(join(dotGit, name));
  mkdirSync(join(dotGit, "hooks"));
  const config = { ...configOf(filling), "diff.ignoreSubmodules": "dirty" };
  const { objectFormat } = filling.source;
  await replaceFile(join(dotGit, "config"), configFileOf({ objectFormat, config }));
}
