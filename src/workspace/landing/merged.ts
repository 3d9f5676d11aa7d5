// Which runs' work a branch has, whoever put it there. It only reads, and takes a few calls of git
// however many runs there are.

import type { Environment } from "../../environment.ts";
import { Git } from "../git.ts";
import type { Commit } from "../repository.ts";
import { lookUp } from "../trees.ts";
import { currentBranch } from "./site.ts";

interface Work {
  base: Commit;
  published: Commit;
}

/**
 * Those whose tip the branch leads to, or that have no changed file which differs there, as after a
 * squash or a rebase. With no `branch`, it is the current one, unless that is one of Muster's.
 */
export async function findMerged<Run extends Work>(
  checkout: string,
  env: Environment,
  branch: string | null | undefined,
  runs: readonly Run[],
): Promise<{ onto: string; merged: Run[] }> {
  const git = Git.at(checkout, env).with({ GIT_NO_LAZY_FETCH: "1" });
  const onto = branch ?? (await currentBranch(git)) ?? "";
  const ends = runs.flatMap(({ base, published }) => [base, published]);
  const [head, ...present] = await lookUp(git, [`refs/heads/${onto}`, ...ends]);
  const known = runs.filter(
    ({ base, published }) => base !== head && present.includes(base) && present.includes(published),
  );
  if (head === undefined || onto.startsWith("muster/") || known.length === 0)
    return { onto, merged: [] };
  const ask = async (args: string[], lines: string[]): Promise<string[]> =>
    (await git.text([...args, "--stdin"], { input: `${lines.join("\n")}\n` })).split("\n");
  const [ahead, differing] = await Promise.all([
    ask(["rev-list"], [...known.map(({ published }) => published), `^${head}`]),
    // For a commit with these two parents, git lists the files that differ from both.
    ask(
      ["diff-tree", "-r", "-c", "--no-renames", "--raw"],
      known.map(({ base, published }) => `${published} ${base} ${head}`),
    ),
  ]);
  const isMerged = ({ published }: Work): boolean =>
    !ahead.includes(published) || !differing[differing.indexOf(published) + 1]?.startsWith("::");
  return { onto, merged: known.filter(isMerged) };
}

/** Changes whenever a branch moves, or another one is checked out. */
export async function stateOfBranches(checkout: string, env: Environment): Promise<string> {
  const format = "--format=%(HEAD)%(objectname)%(refname)";
  const { stdout } = await Git.at(checkout, env).attempt(["for-each-ref", format, "refs/heads"]);
  return stdout.toString();
}
