import type { Environment } from "../../environment.ts";
import { UNCOMMITTED_SUBJECT } from "../checkout.ts";
import { Git } from "../git.ts";
import type { Commit } from "../repository.ts";
import { isAncestor } from "../trees.ts";
import { landedBefore } from "./history.ts";

/** A run's `base` and the `tip` of its work, and the `commit` that it is to be brought up to. */
export type Ends = Record<"base" | "tip" | "commit", Commit>;

/** How much of a run the commit has already. */
export interface Overlap {
  /**
   * The newest commit of the run's whose changes it has had. That is the base even if the base has
   * been dropped, amended or rebased, so that a merge from here undoes in the run what the person undid.
   */
  shared: Commit;
  /** The commit that the base was taken from: its parent, if it holds uncommitted files. */
  committed: Commit;
}

export async function readOverlap(
  checkout: string,
  env: Environment,
  ends: Ends,
): Promise<Overlap> {
  const git = Git.at(checkout, env);
  const [shared, committed] = await Promise.all([sharedBy(git, ends), committedIn(git, ends.base)]);
  return { shared, committed };
}

/** More than the base if the run has landed, or the person has merged into its branch by hand. */
async function sharedBy(git: Git, { base, tip, commit }: Ends): Promise<Commit> {
  const squashed = await landedBefore(git, commit, tip);
  const { stdout } = await git.attempt(["merge-base", "--all", tip, commit, ...squashed]);
  for (const common of stdout.toString().split("\n").filter(Boolean) as Commit[])
    if (await isAncestor(git, base, common)) return common;
  return base;
}

async function committedIn(git: Git, base: Commit): Promise<Commit> {
  const format = ["--no-commit-header", "--format=%s%n%P"];
  const [subject, parent] = (await git.text(["rev-list", "-1", ...format, base, "--"])).split("\n");
  return subject === UNCOMMITTED_SUBJECT ? (parent as Commit) : base;
}
