// What following a pull request asks of git, in the person's checkout.
import type { Environment } from "../environment.ts";
import { Git } from "../workspace/git.ts";
import type { Commit } from "../workspace/repository.ts";
import { listTree } from "../workspace/trees.ts";
import { type ProgramRunner, runAsPerson } from "./program.ts";
import { remotesOf } from "./remotes.ts";

const CI_FILES = [
  ".github/workflows/",
  ".gitea/workflows/",
  ".forgejo/workflows/",
  ".gitlab-ci.yml",
  ".woodpecker/",
  ".woodpecker.yml",
  ".woodpecker.yaml",
  ".drone.yml",
  ".circleci/",
  ".buildkite/",
  "azure-pipelines.yml",
  "Jenkinsfile",
];

/** A branch on a forge. By default its remote is the one that the run's branch is pushed to. */
export interface RemoteBranch {
  name: string;
  remote?: string;
}

/** Gives the branch's tip, whose objects the checkout then has. It moves no ref. */
export async function fetchTip(
  runner: ProgramRunner,
  branch: RemoteBranch,
): Promise<Commit | undefined> {
  const remote = branch.remote ?? (await remotesOf(runner)).pushed.name;
  const ref = `refs/heads/${branch.name}`;
  const listed = (await runAsPerson(runner, "git", ["ls-remote", "--", remote, ref])).split("\n");
  const tip = listed.find((line) => line.endsWith(`\t${ref}`))?.split("\t")[0];
  if (tip) await fetchCommits(runner, remote, [tip as Commit]);
  return tip as Commit | undefined;
}

/** The checkout gains their objects, and none of its refs move. */
export async function fetchCommits(
  runner: ProgramRunner,
  remote: string,
  commits: readonly Commit[],
): Promise<void> {
  const quietly = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-maintenance"];
  const args = ["fetch", ...quietly, "--no-recurse-submodules", "--", remote, ...commits];
  await runAsPerson(runner, "git", args);
}

/** Undefined for a remote that has no commits. */
export async function defaultBranchOf(
  runner: ProgramRunner,
  remote: string,
): Promise<string | undefined> {
  const args = ["ls-remote", "--symref", "--", remote, "HEAD"];
  const listed = await runAsPerson(runner, "git", args);
  return /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listed)?.[1];
}

export async function mergeBaseOf(
  checkout: string,
  env: Environment,
  commits: readonly [Commit, Commit],
): Promise<Commit | undefined> {
  const { exit, stdout } = await Git.at(checkout, env).attempt(["merge-base", ...commits]);
  return exit === 0 ? (stdout.toString().trim() as Commit) : undefined;
}

export async function hasCiFiles(
  checkout: string,
  env: Environment,
  commit: Commit,
): Promise<boolean> {
  const found = await listTree(Git.at(checkout, env), commit, ["-r", "--full-tree"], CI_FILES);
  return found.some(({ path }) => /\.ya?ml$|^Jenkinsfile$/.test(path));
}
