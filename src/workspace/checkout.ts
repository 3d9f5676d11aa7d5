import { realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Environment } from "../environment.ts";
import { MusterError } from "../errors.ts";
import type { Project } from "../project/project.ts";
import { identityOf, identityVariables, readConfig, readStorage } from "./checkout-facts.ts";
import { statOf, withTempPath, writingTo } from "./disk.ts";
import { Git } from "./git.ts";
import { branchNamed } from "./likeness.ts";
import { downloading } from "./partial-clone.ts";
import { checkedOutBranches, checkedOutError, clearLock } from "./refs.ts";
import type { Commit } from "./repository.ts";
import { copyIndex, stageFiles } from "./staging.ts";
import {
  commitTree,
  lookUp,
  lookUpTree,
  parseDifferences,
  projectIn,
  readFields,
  SUBMODULE_MODE,
  writeTree,
} from "./trees.ts";

/** Of the commit that a `working-tree` base is, which is how a landing knows one. */
export const UNCOMMITTED_SUBJECT = "Add the changes that were uncommitted";

export interface Base {
  commit: Commit;
  /** The branch that it was taken from, if any. */
  branch: string | null;
  /** Paths with uncommitted changes that the run does not see. */
  leftOut: string[];
}

/** The real path of git's top level for `cwd`. Each linked worktree is a checkout of its own. */
export async function findCheckout(cwd: string, env: Environment): Promise<string> {
  const git = Git.at(cwd, env);
  const [version, found] = await Promise.all([
    git.text(["version"]),
    git.attempt(["rev-parse", "--is-bare-repository", "--show-toplevel"]),
  ]);
  requireVersion(version);
  const [bare, ...pathLines] = found.stdout.toString().replace(/\n$/, "").split("\n");
  if (found.exit === 0) return realpath(pathLines.join("\n"));
  throw new MusterError("input", whyNoCheckout(cwd, bare, found.stderr));
}

function requireVersion(version: string): void {
  const [, major, minor] = /(\d+)\.(\d+)/.exec(version) ?? [];
  if (Number(major) > 2 || (Number(major) === 2 && Number(minor) >= 38)) return;
  throw new MusterError(
    "input",
    `Muster needs git 2.38 or newer, and found ${version}. Install a newer git.`,
  );
}

function whyNoCheckout(cwd: string, bare: string | undefined, complaint: string): string {
  if (bare === "true") {
    return `${cwd} is a bare repository, which has no files to work on. Run Muster in a clone of it.`;
  }
  if (bare === "false") return `${cwd} is inside a git directory. Run Muster from the checkout.`;
  if (complaint.includes("not a git repository")) {
    return `${cwd} is not a git repository. Go to one, or make one with \`git init\` and a first commit.`;
  }
  return `git cannot use the repository at ${cwd}: ${complaint.trim()}`;
}

/** The commit that a run starts from. `from` is a ref, or `working-tree`. */
export async function resolveBase(checkout: string, from: string, env: Environment): Promise<Base> {
  const git = Git.at(checkout, env);
  const [base, branch] = await Promise.all([
    downloading(() =>
      from === "working-tree" ? workingTreeBase(git, env) : committedBase(git, from),
    ),
    branchFor(git, from),
  ]);
  return { ...base, branch };
}

function branchFor(git: Git, from: string): Promise<string | null> {
  return branchNamed(git, from === "working-tree" ? "HEAD" : from);
}

async function workingTreeBase(git: Git, env: Environment): Promise<Omit<Base, "branch">> {
  const head = await resolveCommit(git, "HEAD");
  const [commit, leftOut] = await Promise.all([
    writingTo(tmpdir(), () => commitWorkingTree(git, head, env)),
    changedSubmodules(git),
  ]);
  return { commit, leftOut };
}

async function committedBase(git: Git, from: string): Promise<Omit<Base, "branch">> {
  const [commit, status] = await Promise.all([
    resolveCommit(git, from),
    readFields(git, ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal"]),
  ]);
  return { commit, leftOut: [...new Set(status.map((line) => line.slice(3)))] };
}

const DEFAULT_BRANCHES = [
  "refs/remotes/origin/HEAD",
  "refs/remotes/origin/main",
  "refs/remotes/origin/master",
  "refs/heads/main",
  "refs/heads/master",
];

/** A change by anyone: `ref`, which may be `working-tree`, on its merge base with `base`. */
export async function resolveChange(
  checkout: string,
  { ref, base }: { ref: string; base?: string },
  env: Environment,
): Promise<{ commit: Commit; onto: Commit; branch: string | null }> {
  const git = Git.at(checkout, env);
  const commit =
    ref === "working-tree"
      ? (await resolveBase(checkout, ref, env)).commit
      : await resolveCommit(git, ref, "verify takes a branch, a tag, a commit or working-tree.");
  const [remoteHead] = (
    await git.text(["for-each-ref", "--format=%(refname)", "refs/remotes/*/HEAD"])
  ).split("\n");
  const usual = remoteHead ? DEFAULT_BRANCHES.toSpliced(1, 0, remoteHead) : DEFAULT_BRANCHES;
  const other =
    base === undefined
      ? (await lookUp(git, usual)).find(Boolean)
      : await resolveCommit(git, base, "--base takes a branch, a tag or a commit.");
  if (other === undefined)
    throw new MusterError(
      "input",
      "There is no branch main or master to compare with. Name one with --base.",
    );
  const { exit, stdout } = await git.attempt(["merge-base", commit, other]);
  const onto = stdout.toString().trim() as Commit;
  if (exit === 0) return { commit, onto, branch: await branchFor(git, ref) };
  throw new MusterError(
    "input",
    `${ref} and ${base ?? "the default branch"} have no commit in common. In a shallow clone, fetch their history first: git fetch --unshallow.`,
  );
}

async function resolveCommit(
  git: Git,
  from: string,
  hint = "--from takes a branch, a tag, a commit or working-tree.",
): Promise<Commit> {
  const args = ["rev-parse", "--verify", "--quiet", "--end-of-options", `${from}^{commit}`];
  const { exit, stdout } = await git.attempt(args);
  const commit = stdout.toString().trim();
  if (exit === 0 && /^[0-9a-f]+$/.test(commit)) return commit as Commit;
  throw new MusterError(
    "input",
    from === "HEAD"
      ? "This repository has no commits on its current branch. Make a first commit, then try again."
      : `"${from}" names no commit here. ${hint}`,
  );
}

async function commitWorkingTree(git: Git, head: Commit, env: Environment): Promise<Commit> {
  const [index, config, headTree] = await Promise.all([
    git.text(["rev-parse", "--git-path", "index"]),
    readConfig(git),
    lookUpTree(git, head),
  ]);
  const tree = await withTempPath(tmpdir(), async (temp) => {
    await copyIndex(resolve(git.directory, index), temp);
    const indexed = git.with({ GIT_INDEX_FILE: temp });
    await stageFiles(indexed, { filters: { config, checkout: git.directory } });
    return writeTree(indexed);
  });
  if (tree === headTree) return head;
  const author = git.with(identityVariables(identityOf(config, env)));
  return commitTree(author, tree, [head], UNCOMMITTED_SUBJECT);
}

async function changedSubmodules(git: Git): Promise<string[]> {
  if (!(await statOf(join(git.directory, ".gitmodules")))) return [];
  const changed = parseDifferences(await readFields(git, ["diff-files", "-z"]));
  return changed.filter(({ from }) => from.mode === SUBMODULE_MODE).map(({ path }) => path);
}

export function tipsOf(
  checkout: string,
  refs: readonly string[],
  env: Environment,
): Promise<(Commit | undefined)[]> {
  return lookUp(Git.at(checkout, env), refs);
}

export async function requireNotCheckedOut(
  checkout: string,
  refs: readonly string[],
  env: Environment,
): Promise<void> {
  const checkedOut = await checkedOutBranches(Git.at(checkout, env));
  const inUse = refs.find((ref) => checkedOut.has(ref));
  if (inUse) throw checkedOutError(inUse);
}

/** Deletes all of these refs of Muster's, or none if one is a branch that is checked out. */
export async function deleteRefs(
  checkout: string,
  refs: readonly string[],
  env: Environment,
): Promise<void> {
  if (refs.length === 0) return;
  const git = Git.at(checkout, env);
  const [storage] = await Promise.all([
    readStorage(git),
    requireNotCheckedOut(checkout, refs, env),
  ]);
  await Promise.all(refs.map((ref) => clearLock(storage.commonDirectory, ref)));
  const input = refs.map((ref) => `delete ${ref}\0\0`).join("");
  await git.bytes(["update-ref", "-z", "--stdin"], { input });
}

export function withProject<T>(
  checkout: string,
  commit: Commit,
  env: Environment,
  read: (project: Project) => Promise<T>,
): Promise<T> {
  return downloading(async () => read(await projectIn(Git.at(checkout, env), commit)));
}
