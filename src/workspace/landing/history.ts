// A run's branch holds more than the run's work: all that its base had. This sorts out the part of
// that which the person's branch lacks, since a plain merge would bring it in unseen.

import type { Environment } from "../../environment.ts";
import { counted, firstLine, someOf } from "../../text.ts";
import { UNCOMMITTED_SUBJECT } from "../checkout.ts";
import { Git } from "../git.ts";
import type { Commit } from "../repository.ts";
import { lookUp } from "../trees.ts";
import { currentBranch } from "./site.ts";
import { uncommittedIn } from "./uncommitted.ts";

interface Listed {
  id: Commit;
  parents: Commit[];
  subject: string;
}

export interface History {
  onto: string;
  /** Commits that were once on `onto`, and have been dropped, amended or rebased. */
  dropped: Listed[];
  /** Commits below the run's base that were never on `onto`, as after `--from` another branch. */
  foreign: Listed[];
  /** The files of a `working-tree` base that `onto` does not have as they were then. */
  uncommitted: string[];
  /** No landing takes these or their ancestors: they were dropped, or their changes have landed. */
  settled: Commit[];
  /** Commits of earlier bases that `onto` lacks, and whose changes an update has taken out. */
  undone: Listed[];
}

interface Ends {
  onto: string;
  head: Commit;
  tip: Commit;
  base: Commit;
  /** The bases that the run had before its updates. */
  earlierBases?: readonly Commit[];
}

const LANDED = "Muster-Landed";

/** Marks a commit that has the changes of `tip`, but does not have `tip` as an ancestor. */
export function landedTrailer(tip: Commit): string {
  return `${LANDED}: ${tip}`;
}

export async function readHistory(git: Git, ends: Ends): Promise<History> {
  const { onto, head, tip, base, earlierBases = [] } = ends;
  const landed = await landedBefore(git, head, tip);
  const known = [head, ...landed];
  const [incoming, belowBase] = await Promise.all([
    listCommits(git, [tip], known),
    listCommits(git, [base], known),
  ]);
  // The person may have rebased the run's branch.
  const kept = incoming.some(({ id }) => id === base) ? belowBase : [];
  const draft = kept.find(({ id, subject }) => id === base && subject === UNCOMMITTED_SUBJECT);
  const inherited = kept.filter((commit) => commit !== draft);
  const mergedIn = await mergedInByHand(git, tip, [base, ...known]);
  const starts = [...idsOf(inherited), ...mergedIn];
  const dropped = await onceOn(git, onto, starts, known);
  const uncommitted = draft ? await uncommittedIn(git, base, head) : [];
  const droppedIds = new Set(idsOf(dropped));
  const parents = new Set(dropped.flatMap((commit) => commit.parents));
  const earlier = idsOf(incoming).filter((id) => earlierBases.includes(id));
  return {
    onto,
    dropped,
    foreign: inherited.filter(({ id }) => !droppedIds.has(id)),
    uncommitted: uncommitted.map(({ path }) => path),
    settled: [...landed, ...idsOf(dropped).filter((id) => !parents.has(id))],
    undone: earlier.length > 0 ? await listCommits(git, earlier, [base, ...known]) : [],
  };
}

/** As `readHistory` for the current branch. Undefined if there is none, or a commit is missing. */
export async function historyIn(
  checkout: string,
  env: Environment,
  run: Pick<Ends, "tip" | "base" | "earlierBases">,
): Promise<History | undefined> {
  const git = Git.at(checkout, env);
  const [onto, [head, tip, base]] = await Promise.all([
    currentBranch(git),
    lookUp(git, ["HEAD", run.tip, run.base]),
  ]);
  return onto && head && tip && base ? readHistory(git, { ...run, onto, head }) : undefined;
}

/** The commits of the run's branch whose changes an earlier landing made a commit of. */
export async function landedBefore(git: Git, head: Commit, tip: Commit): Promise<Commit[]> {
  const named = await namedAsLanded(git, head, tip);
  if (named.size === 0) return [];
  return idsOf(await listCommits(git, [tip], [head])).filter((id) => named.has(id));
}

/** What the trailers name, in the commits that `head` leads to and `since` does not. */
async function namedAsLanded(git: Git, head: Commit, since: Commit): Promise<Set<Commit>> {
  // A hook or a later squash may have added lines, after which git sees no trailer in it.
  const args = ["rev-list", `--grep=${LANDED}: `, "--format=%B", head, `^${since}`, "--"];
  const marks = (await git.text(args)).matchAll(new RegExp(`^\\s*${LANDED}: (\\w+)`, "gm"));
  return new Set([...marks].map(([, id]) => id as Commit));
}

/** The current branch, if it has any of the work on a run's branch, merged or squashed. */
export async function branchWithWork(
  checkout: string,
  env: Environment,
  run: { id: string; branch: string; firstBase: Commit },
): Promise<string | undefined> {
  const git = Git.at(checkout, env);
  const [onto, [head, tip]] = await Promise.all([
    currentBranch(git),
    lookUp(git, ["HEAD", `refs/heads/${run.branch}`]),
  ]);
  if (!onto || !head || !tip) return undefined;
  const named = await namedAsLanded(git, head, run.firstBase);
  const squashed = idsOf(await listCommits(git, [tip], [run.firstBase])).filter((id) =>
    named.has(id),
  );
  const own = (without: Commit[]): Promise<Listed[]> =>
    listCommits(git, [tip], [run.firstBase, ...without], [`--grep=^Muster-Run: ${run.id}$`]);
  const [all, left] = await Promise.all([own([]), own([head, ...squashed])]);
  return left.length < all.length ? onto : undefined;
}

/** What the person has merged into the run's branch. Muster's own merges have its trailers. */
async function mergedInByHand(git: Git, tip: Commit, known: Commit[]): Promise<Commit[]> {
  const flags = ["--first-parent", "--merges", "--invert-grep", "--grep=^Muster-Run: "];
  return (await listCommits(git, [tip], known, flags)).flatMap(({ parents }) => parents.slice(1));
}

/** Those of `starts` and their ancestors, short of `known`, that the branch's reflog leads to. */
async function onceOn(
  git: Git,
  branch: string,
  starts: Commit[],
  known: Commit[],
): Promise<Listed[]> {
  if (starts.length === 0) return [];
  const reflog = await git.text(["rev-list", "--walk-reflogs", `refs/heads/${branch}`, "--"]);
  const earlier = reflog.split("\n").filter(Boolean) as Commit[];
  const [all, neverOn] = await Promise.all([
    listCommits(git, starts, known),
    listCommits(git, starts, [...known, ...earlier]),
  ]);
  const never = new Set(idsOf(neverOn));
  return all.filter(({ id }) => !never.has(id));
}

/** The commits that `from` leads to and `without` does not, the newest first. */
async function listCommits(
  git: Git,
  from: readonly Commit[],
  without: readonly Commit[],
  flags: readonly string[] = [],
): Promise<Listed[]> {
  const input = [...from, ...without.map((id) => `^${id}`), ""].join("\n");
  const args = ["rev-list", "--no-commit-header", "--format=%H %P%x00%s", ...flags, "--stdin"];
  const lines = (await git.text(args, { input })).split("\n").filter(Boolean);
  return lines.map((line) => {
    const [ids = "", subject = ""] = line.split("\0");
    const [id, ...parents] = ids.trim().split(" ") as [Commit, ...Commit[]];
    return { id, parents, subject };
  });
}

function idsOf(commits: readonly Listed[]): Commit[] {
  return commits.map(({ id }) => id);
}

/** How a landing differs from a merge of the run's diff. */
export function wordHistory({ onto, dropped, foreign, uncommitted }: History): string[] {
  const notices = [
    dropped.length > 0 &&
      `Landing leaves out ${countOf(dropped)} that the run builds on and ${onto} no longer has (dropped, amended or rebased): ${namesOf(dropped)}.`,
    foreign.length > 0 &&
      `Landing also brings ${countOf(foreign)} from before the run that ${onto} does not have: ${namesOf(foreign)}.`,
    uncommitted.length > 0 &&
      `Landing also commits what was uncommitted when the run began: ${someOf(uncommitted)}.`,
  ];
  return notices.filter((notice) => notice !== false);
}

/** A pull request is of the run's branch as it is. */
export function wordDroppedInProposal(history: History): string[] {
  const { onto, undone } = history;
  const dropped = [
    ...history.dropped,
    ...undone.filter(({ subject }) => subject !== UNCOMMITTED_SUBJECT),
  ];
  if (dropped.length === 0) return [];
  return [
    `The pull request's branch holds ${countOf(dropped)} that ${onto} no longer has: ${namesOf(dropped)}.`,
  ];
}

function countOf(commits: readonly Listed[]): string {
  return counted(commits.length, "commit");
}

function namesOf(commits: readonly Listed[]): string {
  const names = commits.map(({ id, subject }) => `${id.slice(0, 7)} "${firstLine(subject, 50)}"`);
  return someOf(names, 5);
}
