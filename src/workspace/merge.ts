import { join } from "node:path";
import { withTempPath } from "./disk.ts";
import type { Git } from "./git.ts";
import { writeGitDirectory } from "./git-directory.ts";
import type { Commit, Merge, Tree } from "./repository.ts";
import type { RunGit } from "./run-git.ts";
import { commitTree, mergeCommits } from "./trees.ts";

type Pair<T> = readonly [T, T];

export async function merge(
  run: RunGit,
  base: Tree,
  sides: Pair<Tree>,
  labels: Pair<string>,
): Promise<Merge> {
  const { git, known } = run;
  const [root, ours, theirs] = await Promise.all([
    known.treeOf(base),
    known.treeOf(sides[0]),
    known.treeOf(sides[1]),
  ]);
  if (root === theirs || ours === theirs) return { tree: ours, conflicts: [] };
  if (root === ours) return { tree: theirs, conflicts: [] };
  const commits = known.partAt(base, ...sides) ? sides : await makeHistory(git, root, ours, theirs);
  const plain = await mergeCommits(git, ...commits);
  const merged = plain.conflicts.length === 0 ? plain : await mergeLabelled(run, commits, labels);
  known.noteTree(merged.tree);
  return merged;
}

/** Before 2.40 `merge-tree` finds the base itself, so the trees get a history made for it. */
async function makeHistory(git: Git, base: Tree, ours: Tree, theirs: Tree): Promise<Pair<Commit>> {
  const root = await commitTree(git, base, [], "Base");
  return Promise.all([
    commitTree(git, ours, [root], "Ours"),
    commitTree(git, theirs, [root], "Theirs"),
  ]);
}

/** Markers show the names that `merge-tree` was given, so each label becomes a private branch. */
function mergeLabelled(run: RunGit, sides: Pair<Commit>, labels: Pair<string>): Promise<Merge> {
  const ours = asBranchName(labels[0]) || "ours";
  const wanted = asBranchName(labels[1]) || "theirs";
  const theirs = wanted.toLowerCase() === ours.toLowerCase() ? `${wanted}-2` : wanted;
  return withTempPath(run.gitDirectory, async (temp) => {
    writeGitDirectory(temp, {
      objectFormat: run.facts.objectFormat,
      borrows: [],
      shallow: run.facts.shallow,
      config: { "core.bare": "true" },
      branches: { [ours]: sides[0], [theirs]: sides[1] },
    });
    const objects = join(run.gitDirectory, "objects");
    const git = run.git.with({ GIT_DIR: temp, GIT_OBJECT_DIRECTORY: objects });
    return mergeCommits(git, ours, theirs);
  });
}

function asBranchName(label: string): string {
  const words = label.match(/[\p{L}\p{N}_]+/gu) ?? [];
  return words
    .join("-")
    .slice(0, 60)
    .replace(/^HEAD$/i, "");
}
