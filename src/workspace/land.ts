import { tmpdir } from "node:os";
import { resolve } from "node:path";
import type { Environment } from "../environment.ts";
import { MusterError } from "../errors.ts";
import { identityOf, identityVariables, readConfig } from "./checkout-facts.ts";
import { statOf, writingTo } from "./disk.ts";
import { Git } from "./git.ts";
import { branchName } from "./refs.ts";
import type { Commit, Merge } from "./repository.ts";
import {
  commitTree,
  isAncestor,
  lookUp,
  mergeCommits,
  namePaths,
  setEntries,
  treeWith,
} from "./trees.ts";
import { judgeUncommitted } from "./uncommitted.ts";

export interface ReadyLanding {
  kind: "ready";
  /** The current branch, such as `main`. */
  onto: string;
  head: Commit;
  /** The run's tip if that is a fast-forward, else a merge commit. */
  commit: Commit;
}

export type Landing = { kind: "already-landed"; onto: string } | ReadyLanding;

export interface LandingRequest {
  checkout: string;
  env: Environment;
  /** The run's branch, by its short or its full name. */
  branch: string;
  base: Commit;
  /** For a merge commit. */
  message: string;
}

/** Files in the git directory that mark an unfinished operation. */
const OPERATIONS = {
  MERGE_HEAD: "merge",
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
};

/** Works out what landing would do. It adds objects at most, and changes no file or ref. */
export async function planLanding(request: LandingRequest): Promise<Landing> {
  const { checkout, env, base, message } = request;
  const git = Git.at(checkout, env);
  const branch = branchName(request.branch);
  const [onto, [head, tip]] = await Promise.all([
    currentBranch(git),
    lookUp(git, ["HEAD", `refs/heads/${branch}`]),
  ]);
  if (!tip) refuse(`The branch ${branch} no longer exists, so there is nothing to land.`);
  if (!head) refuse(`${onto} has no commits. Switch to the branch that should take the work.`);
  if (await isAncestor(git, tip, head)) return { kind: "already-landed", onto };
  if (await isAncestor(git, head, tip)) return { kind: "ready", onto, head, commit: tip };
  if (!(await git.test(["merge-base", head, tip]))) {
    refuse(
      `${onto} shares no history with ${branch}. Switch to the branch that the run started from.`,
    );
  }

  const author = git.with(identityVariables(identityOf(await readConfig(git), env)));
  const { tree, conflicts } = await mergeRun(author, head, tip, base);
  if (conflicts.length > 0) {
    refuse(
      `${branch} conflicts with ${onto} in ${namePaths(conflicts)}. Nothing was changed. ` +
        `Run \`git merge ${branch}\` and resolve the conflicts.`,
    );
  }
  const commit = await commitTree(author, tree, [head, tip], message);
  return { kind: "ready", onto, head, commit };
}

/** If the person has since committed what a `working-tree` base held, that is no conflict. */
async function mergeRun(git: Git, head: Commit, tip: Commit, base: Commit): Promise<Merge> {
  const plain = await mergeCommits(git, head, tip);
  if (plain.conflicts.length === 0) return plain;
  const [withBase, [headTree]] = await Promise.all([
    mergeCommits(git, head, base),
    lookUp(git, [`${head}^{tree}`]),
  ]);
  if (withBase.conflicts.length > 0 || withBase.tree !== headTree) return plain;
  return mergeCommits(git, await commitTree(git, head, [head, base], "Head with the base"), tip);
}

/** Moves the current branch and its files to the planned commit. Safe to repeat after a crash. */
export function applyLanding(request: {
  checkout: string;
  env: Environment;
  landing: ReadyLanding;
  base: Commit;
}): Promise<void> {
  const { checkout, env, landing, base } = request;
  const { onto, head, commit } = landing;
  const git = Git.at(checkout, env);
  return writingTo(checkout, async () => {
    const [branch, [now]] = await Promise.all([currentBranch(git), lookUp(git, ["HEAD"])]);
    if (branch === onto && now === commit) return;
    if (branch !== onto || now !== head) {
      refuse("HEAD moved while the landing was being checked. Nothing was changed. Land again.");
    }
    const { blocking, replaceable } = await judgeUncommitted(git, { head, base, commit });
    if (blocking.length > 0) {
      refuse(
        `Landing would overwrite uncommitted files: ${namePaths(blocking)}. Nothing was changed. ` +
          "Commit, stash or move them, then land again.",
      );
    }
    // `merge --ff-only` refuses every uncommitted file, also one whose content the run started
    // from.
    const from = replaceable.length > 0 ? await treeWith(git, tmpdir(), head, replaceable) : head;
    await setEntries(git, replaceable);
    await git.bytes(["update-index", "-q", "--ignore-submodules", "--refresh"]);
    await git.bytes(["read-tree", "-m", "-u", from, commit]);
    await git
      .with(identityVariables(identityOf(await readConfig(git), env)))
      .bytes(["update-ref", "-m", "muster land", `refs/heads/${onto}`, commit, head]);
  });
}

/** Refuses unless the checkout is on a branch and at rest. */
async function currentBranch(git: Git): Promise<string> {
  const [gitDirectory, head] = await Promise.all([
    git.text(["rev-parse", "--git-dir"]),
    git.attempt(["symbolic-ref", "--quiet", "HEAD"]),
  ]);
  const pathOf = (name: string): string => resolve(git.directory, gitDirectory, name);
  for (const [mark, operation] of Object.entries(OPERATIONS)) {
    if (await statOf(pathOf(mark))) {
      refuse(`A ${operation} is under way in this checkout. Finish or abort it, then land again.`);
    }
  }
  if (head.exit !== 0) {
    refuse("HEAD is detached. Switch to the branch that should take the work, then land again.");
  }
  return branchName(head.stdout.toString().trim());
}

function refuse(message: string): never {
  throw new MusterError("refused", message);
}
