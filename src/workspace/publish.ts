import { MusterError } from "../errors.ts";
import { type Git, GitError } from "./git.ts";
import { branchName, checkedOutBranches, checkedOutError, updateRef } from "./refs.ts";
import type { Commit } from "./repository.ts";
import type { RunGit } from "./run-git.ts";
import { isAncestor, lookUp } from "./trees.ts";

export async function publish(run: RunGit, ref: string, commit: Commit): Promise<void> {
  const [tip, present] = await lookUp(run.checkout, [ref, commit]);
  if (tip === commit) return;
  const isBranch = ref.startsWith("refs/heads/");
  if (isBranch && tip) {
    if (await isAncestor(run.git, commit, tip)) return;
    if (!(await isAncestor(run.git, tip, commit))) {
      throw new MusterError(
        "refused",
        `The branch ${branchName(ref)} has commits that the run's work does not build on. ` +
          "Rename that branch to keep them, then try again.",
      );
    }
    if ((await checkedOutBranches(run.checkout)).has(ref)) throw checkedOutError(ref);
  }
  if (!present) await sendObjects(run.git, run.checkout, commit);
  const update = { ref, commit, expected: isBranch ? (tip ?? "") : undefined };
  await updateRef(run.checkout, run.facts.commonDirectory, update).catch((error) => {
    // As when another branch's name is the start of this one's. Trying again would not help.
    throw isBranch && error instanceof GitError
      ? new MusterError("refused", error.complaint)
      : error;
  });
}

/** A pack arrives whole or not at all, so a commit that is there has all of its objects. */
async function sendObjects(from: Git, to: Git, commit: Commit): Promise<void> {
  const objects = await from.bytes(["rev-list", "--objects", commit, "--not", "--alternate-refs"]);
  const pack = await from.bytes(["pack-objects", "--stdout", "--quiet"], { input: objects });
  await to.bytes(["index-pack", "--stdin"], { input: pack });
}
