import { randomUUID } from "node:crypto";
import { messageOf, refuse } from "../errors.ts";
import type { Commit } from "../workspace/repository.ts";
import { type ProgramRunner, runAsPerson } from "./program.ts";
import { remotesOf } from "./remotes.ts";

export interface Push {
  branch: string;
  commit: Commit;
  /** Earlier drafts of the branch, which the push may overwrite. Any other commit there is kept. */
  drafts: readonly Commit[];
  /** What the run started from, which is the pull request's base if `target` has such a branch. */
  from: string;
  /** The forge's `gitRemote`. From a fork, that is not where the branch goes. */
  target: string;
}

/** Pushes a run's branch. Gives the branch that its pull request should merge into, if one is known. */
export async function pushBranch(
  runner: ProgramRunner,
  { branch, commit, drafts, from, target }: Push,
): Promise<string | undefined> {
  const { pushed, current } = await remotesOf(runner);
  const remote = pushed.name;
  const prefix = [`${remote}/`, `${target}/`].find((each) => from.startsWith(each)) ?? "";
  const bases = [from.slice(prefix.length), current].filter((name) => name !== branch);
  const tips = await tipsOf(runner, remote, [branch, ...bases]);
  const targetTips = target === remote ? tips : await tipsOf(runner, target, [branch, ...bases]);
  const tip = tips.get(refOf(branch));
  const force = tip && drafts.includes(tip) ? [`--force-with-lease=${refOf(branch)}:${tip}`] : [];
  const refspec = `${commit}:${refOf(branch)}`;
  // The person's own hooks run, since git-lfs uploads its files from one.
  await runAsPerson(runner, "git", ["push", "--quiet", ...force, "--", remote, refspec]);
  return bases.find((name) => targetTips.has(refOf(name)));
}

/** A dry run logs in as a push does, and sends nothing. */
export async function requirePushing(runner: ProgramRunner): Promise<void> {
  const remote = (await remotesOf(runner)).pushed.name;
  const harmless = ["--dry-run", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"];
  const refspec = `HEAD:${refOf(`muster/${randomUUID()}`)}`;
  const args = ["push", "--quiet", ...harmless, "--", remote, refspec];
  await runAsPerson(runner, "git", args).catch((error) =>
    refuse(
      `A pull request needs a push to ${remote}. ${messageOf(error)}\n` +
        "Git has a login of its own: give it a credential helper or an SSH key that may write " +
        "there. If you may not write there, make a fork your origin, and that one your upstream.",
    ),
  );
}

/** By their refs. */
async function tipsOf(
  runner: ProgramRunner,
  remote: string,
  branches: readonly string[],
): Promise<Map<string, Commit>> {
  const args = ["ls-remote", "--", remote, ...branches.map(refOf)];
  const listed = await runAsPerson(runner, "git", args);
  return new Map(listed.split("\n").map((line) => line.split("\t").reverse() as [string, Commit]));
}

function refOf(branch: string): string {
  return `refs/heads/${branch}`;
}
