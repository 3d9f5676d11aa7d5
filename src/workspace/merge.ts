import { join } from "node:path";
import { withTempPath } from "./disk.ts";
import { writeGitDirectory } from "./git-directory.ts";
import type { Commit, Merge, Tree } from "./repository.ts";
import type { RunGit } from "./run-git.ts";
import { commitTree, mergeCommits } from "./trees.ts";

type Pair<T> = readonly [T, T];

/** Before 2.40 `merge-tree` finds the base itself, so the trees get a history made for it. */
export async function mergeTrees(
  run: RunGit,
  base: Tree,
  [ours, theirs]: Pair<Tree>,
  labels: Pair<string>,
): Promise<Merge> {
  if (base === theirs || ours === theirs) return { tree: ours, conflicts: [] };
  if (base === ours) return { tree: theirs, conflicts: [] };
  const root = await commitTree(run.git, base, [], "Base");
  const sides = await Promise.all([
    commitTree(run.git, ours, [root], "Ours"),
    commitTree(run.git, theirs, [root], "Theirs"),
  ]);
  const merge = await mergeCommits(run.git, ...sides);
  return merge.conflicts.length === 0 ? merge : mergeLabelled(run, sides, labels);
}

/** Markers show the names that `merge-tree` was given, so each label becomes a private branch. */
function mergeLabelled(run: RunGit, sides: Pair<Commit>, labels: Pair<string>): Promise<Merge> {
  const ours = asBranchName(labels[0]) || "ours";
  const wanted = asBranchName(labels[1]) || "theirs";
  const theirs = wanted.toLowerCase() === ours.toLowerCase() ? `${wanted}-2` : wanted;
  return withTempPath(run.gitDirectory, async (temp) => {
    await writeGitDirectory(temp, {
      objectFormat: run.facts.objectFormat,
      borrows: [],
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
