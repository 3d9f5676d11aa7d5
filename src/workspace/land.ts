import type { Environment } from "../environment.ts";
import { refuse } from "../errors.ts";
import { paragraphs, someOf } from "../text.ts";
import { identityOf, identityVariables, readConfig } from "./checkout-facts.ts";
import { Git } from "./git.ts";
import { type History, landedTrailer, readHistory, wordHistory } from "./landing/history.ts";
import { alone, requireNoLocks } from "./landing/locks.ts";
import { moveCheckout, settleEarlierMove } from "./landing/move.ts";
import { branchAtRest, openSite } from "./landing/site.ts";
import { branchName } from "./refs.ts";
import type { Commit, Merge, Tree } from "./repository.ts";
import { commitTree, isAncestor, lookUp, lookUpTree, mergeCommits } from "./trees.ts";

export interface ReadyLanding {
  kind: "ready";
  /** The current branch, such as `main`. */
  onto: string;
  head: Commit;
  /** What `onto` will point at: the run's tip, a merge with it, or a commit of its changes. */
  commit: Commit;
  /** The tip of the run's branch. */
  tip: Commit;
  /** Whether commits that the run builds on are left out, since the person has dropped them. */
  leavesOut: boolean;
  /** What the landing holds or lacks that the run's diff does not show. */
  notices: string[];
}

export type Landing = { kind: "already-landed"; onto: string } | ReadyLanding;

interface InCheckout {
  checkout: string;
  env: Environment;
}

export interface LandingManner {
  /** For the commit that is made if the branch cannot be fast-forwarded. */
  message: string;
  /** Only the tree of the planned commit will be used, so one that changes nothing is no landing. */
  isSquash?: boolean;
  /** The command that brings the run up to a branch, if there is one. */
  updateFor?: (onto: string) => string | undefined;
}

interface LandingRequest extends InCheckout, LandingManner {
  /** The run's branch, by its short or its full name. */
  branch: string;
  base: Commit;
  /** The bases that the run had before its updates. */
  earlierBases?: readonly Commit[];
}

/** Runs `work` as the checkout's only landing, once one that was killed has been cleared up. */
export async function whileLanding<T>(
  { checkout, env, signal }: InCheckout & { signal: AbortSignal },
  work: () => Promise<T>,
): Promise<T> {
  const site = await openSite(checkout, env);
  return alone(site, signal, async () => {
    await settleEarlierMove(site);
    return work();
  });
}

/** Works out what landing would do. It adds objects at most, and changes no file or ref. */
export async function planLanding(request: LandingRequest): Promise<Landing> {
  const { checkout, env, base, earlierBases } = request;
  const site = await openSite(checkout, env);
  const { git } = site;
  const branch = branchName(request.branch);
  const [onto, [head, tip]] = await Promise.all([
    branchAtRest(site),
    lookUp(git, ["HEAD", `refs/heads/${branch}`]),
  ]);
  if (!tip) refuse(`The branch ${branch} no longer exists, so there is nothing to land.`);
  if (!head) refuse(`${onto} has no commits. Switch to the branch that should take the work.`);
  if (await isAncestor(git, tip, head)) return { kind: "already-landed", onto };

  const history = await readHistory(git, { onto, head, tip, base, earlierBases });
  const commit = await commitToLand({ ...request, branch, onto, head, tip, history });
  if (commit === head || (request.isSquash && (await haveSameFiles(git, commit, head))))
    return { kind: "already-landed", onto };
  await requireNoLocks(site, onto);
  const leavesOut = history.dropped.length > 0;
  return { kind: "ready", onto, head, commit, tip, leavesOut, notices: wordHistory(history) };
}

async function haveSameFiles(git: Git, one: Commit, other: Commit): Promise<boolean> {
  return (await lookUpTree(git, one)) === (await lookUpTree(git, other));
}

interface Sides extends LandingRequest {
  onto: string;
  head: Commit;
  tip: Commit;
  history: History;
}

async function commitToLand(sides: Sides): Promise<Commit> {
  const { checkout, env, branch, onto, head, tip, message, history } = sides;
  const anonymous = Git.at(checkout, env);
  const git = anonymous.with(identityVariables(identityOf(await readConfig(anonymous), env)));
  if (history.settled.length > 0 || history.undone.length > 0) return commitOfChanges(git, sides);
  if (await isAncestor(git, head, tip)) return tip;
  if (!(await git.test(["merge-base", head, tip]))) {
    refuse(
      `${onto} shares no history with ${branch}. Switch to the branch that the run started from.`,
    );
  }
  const tree = await mergedTree(git, sides, head, `git merge ${branch}`);
  return commitTree(git, tree, [head, tip], message);
}

/** One commit on `head` with what the run has added to the settled commits. `head` if nothing. */
async function commitOfChanges(git: Git, sides: Sides): Promise<Commit> {
  const { branch, onto, head, tip, message, history } = sides;
  // With them as its parents, `head` is taken to have undone whatever it lacks of them.
  const ours = await commitTree(git, head, [head, ...history.settled], "Head, after those");
  const left = [...history.settled, ...history.undone.map(({ id }) => id)];
  const rest = [branch, ...left.map((commit) => `^${commit.slice(0, 12)}`)].join(" ");
  const tree = await mergedTree(git, sides, ours, `git cherry-pick --no-merges ${rest}`);
  if (tree === (await lookUpTree(git, head))) return head;
  const reason = `This has the changes of ${branch}, without the commits that ${onto} has dropped or squashed.`;
  return commitTree(git, tree, [head], paragraphs(message, reason, landedTrailer(tip)));
}

async function mergedTree(git: Git, sides: Sides, ours: Commit, byHand: string): Promise<Tree> {
  const { branch, onto, tip, base, history } = sides;
  const { tree, conflicts } = await mergeRun(git, ours, tip, base);
  if (conflicts.length === 0) return tree;
  const update = sides.updateFor?.(onto);
  const conflict =
    `${branch} conflicts with ${onto} in ${someOf(conflicts)}. Nothing was changed. ` +
    (update
      ? `Run \`${update}\` to have the agent resolve the conflicts, or \`${byHand}\` to do it yourself.`
      : `Run \`${byHand}\` and resolve the conflicts.`);
  return refuse([...wordHistory(history), conflict].join("\n"));
}

/** If the person has since committed what a `working-tree` base held, that is no conflict. */
async function mergeRun(git: Git, head: Commit, tip: Commit, base: Commit): Promise<Merge> {
  const plain = await mergeCommits(git, head, tip);
  if (plain.conflicts.length === 0) return plain;
  const [withBase, headTree] = await Promise.all([
    mergeCommits(git, head, base),
    lookUpTree(git, head),
  ]);
  if (withBase.conflicts.length > 0 || withBase.tree !== headTree) return plain;
  return mergeCommits(git, await commitTree(git, head, [head, base], "Head with the base"), tip);
}

/** Moves the current branch, the index and the files to the planned commit, or changes nothing. */
export async function applyLanding(
  request: InCheckout & { landing: ReadyLanding; base: Commit },
): Promise<void> {
  const { checkout, env, landing, base } = request;
  await moveCheckout(await openSite(checkout, env), { ...landing, base });
}
