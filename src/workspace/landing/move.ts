// Moves a checkout from one commit to another, wholly or not at all:
//
//   1. Git writes the new files and a new index beside the checkout's. All that is slow or needs
//      space happens here, filters included.
//   2. A journal is saved, and the files and the index are renamed into place.
//   3. The branch moves. From then on the landing has happened.
//
// A failure and a kill end in the same `settle`, which takes step 2 back unless step 3 was reached.

import { existsSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf, isRefusal, MusterError, messageOf, refuse } from "../../errors.ts";
import { isDiskFull } from "../../machine-faults.ts";
import { endProcessesWith, markerName } from "../../shell/marked-processes.ts";
import { identityOf, identityVariables, readConfig } from "../checkout-facts.ts";
import { readIfPresent, removeAll, withTempPath, writingTo } from "../disk.ts";
import { type Git, GitError } from "../git.ts";
import type { GitConfig } from "../git-directory.ts";
import { removeIfStale } from "../refs.ts";
import type { Commit, Treeish } from "../repository.ts";
import { copyIndex } from "../staging.ts";
import { differences, type Entry, isAncestor, lookUp, setEntries } from "../trees.ts";
import { branchLocks, holdsIndex, lockIndex, unlockIndex } from "./locks.ts";
import { branchAtRest, type Site } from "./site.ts";
import { carryOut, type Folders, planSwap, removeEmpty, type Swap, undo } from "./swap.ts";
import { requireClearWay } from "./uncommitted.ts";

interface Move {
  onto: string;
  head: Commit;
  commit: Commit;
  /** The run's, whose uncommitted files may be replaced. */
  base: Commit;
}

interface Journal extends Omit<Move, "base"> {
  swap: Swap;
}

/** Where a move keeps its things. */
interface Places extends Folders {
  /** Holds the journal and the two copies of the index. */
  records: string;
  /** Holds `fresh` and `old`. */
  files: string;
  journal: string;
  index: string;
  newIndex: string;
  oldIndex: string;
}

const ENTER_CHECKOUT = 'cd "$MUSTER_CHECKOUT" || exit; export GIT_WORK_TREE="$MUSTER_CHECKOUT"; ';

export async function moveCheckout(site: Site, move: Move): Promise<void> {
  const places = placesOf(site);
  // The mark lets the next landing end a git that outlived this one.
  const git = site.git.with({ [markerName(site.gitDirectory)]: "landing" });
  try {
    await writingTo(site.top, async () => {
      await lockIndex(site);
      await takeSteps({ ...site, git }, places, move);
    });
  } catch (error) {
    if (await settle(site, places)) return;
    if (isRefusal(error) || isDiskFull(error)) throw error;
    refuse(wordFailure(error));
  }
  await settle(site, places);
}

function wordFailure(error: unknown): string {
  const advice =
    codeOf(error) === "EXDEV"
      ? "A folder in the checkout is on another file system, so land with `git merge` instead."
      : "Mend the cause, then land again.";
  const cause = error instanceof GitError ? error.complaint : messageOf(error);
  return `The landing failed, and nothing was changed. ${advice}\n${cause}`;
}

/** Clears up after a landing that was killed, if there was one. */
export async function settleEarlierMove(site: Site): Promise<void> {
  const places = placesOf(site);
  const isLocked = await holdsIndex(site);
  if (!isLocked && !existsSync(places.records)) return;
  await endProcessesWith(`${markerName(site.gitDirectory)}=`);
  const journal = await readJournal(places);
  // It may have been killed with git, while that was moving the branch.
  if (journal && isLocked && !existsSync(places.newIndex))
    await Promise.all(branchLocks(site, journal.onto).map(removeIfStale));
  await settle(site, places);
}

function placesOf({ top, gitDirectory }: Site): Places {
  const records = join(gitDirectory, "muster-landing");
  // A rename cannot leave its file system, and a linked worktree's git directory may be on another.
  const { dev, ino } = statSync(gitDirectory);
  const isBeside = gitDirectory === join(top, ".git") && dev === statSync(top).dev;
  // The number keeps it apart from any name that the repository has committed.
  const files = isBeside ? records : join(top, `.muster-landing-${ino}`);
  return {
    top,
    records,
    files,
    fresh: join(files, "new"),
    old: join(files, "old"),
    journal: join(records, "journal.json"),
    index: join(gitDirectory, "index"),
    newIndex: join(records, "index.new"),
    oldIndex: join(records, "index.old"),
  };
}

async function takeSteps(site: Site, places: Places, move: Move): Promise<void> {
  const { git, env } = site;
  const { onto, head, commit } = move;
  const indexed = git.with({ GIT_INDEX_FILE: places.newIndex });
  const config = await readConfig(git);
  await makePlaces(places);

  const replaceable = await requireReady(site, places, move);
  const from = await headWith(git, places, head, replaceable);
  await setEntries(indexed, replaceable);
  await refresh(indexed);
  await writeFresh(indexed, places, config, [from, commit]);
  const changes = await differences(git, from, commit);
  // That may have taken minutes, and no lock keeps an editor from saving.
  await requireReady(site, places, move);

  const swap = planSwap(places, changes);
  saveJournal(places, { onto, head, commit, swap });
  carryOut(places, swap);
  await refresh(indexed);
  renameSync(places.newIndex, places.index);

  await git
    .with(identityVariables(identityOf(config, env)))
    .bytes(["update-ref", "-m", "muster land", "HEAD", commit, head]);
}

async function makePlaces(places: Places): Promise<void> {
  for (const folder of [places.records, places.fresh, places.old])
    mkdirSync(folder, { recursive: true });
  writeFileSync(join(places.files, ".gitignore"), "*\n");
  await copyIndex(places.index, places.oldIndex);
  await copyIndex(places.index, places.newIndex);
}

async function requireReady(site: Site, { records }: Places, move: Move): Promise<Entry[]> {
  const [branch, [head]] = await Promise.all([branchAtRest(site), lookUp(site.git, ["HEAD"])]);
  if (branch !== move.onto || head !== move.head)
    refuse("HEAD moved while the landing was being checked. Nothing was changed. Land again.");
  return requireClearWay(site.git, records, move);
}

/** The tree that the checkout has, as far as the landing is concerned. */
async function headWith(
  git: Git,
  { records }: Places,
  head: Commit,
  entries: readonly Entry[],
): Promise<Treeish> {
  if (entries.length === 0) return head;
  return withTempPath(records, async (index) => {
    // With a sparse index, or without --missing-ok, a partial clone downloads all that it lacks.
    const own = git.with({ GIT_INDEX_FILE: index, GIT_CONFIG_PARAMETERS: "'index.sparse=false'" });
    await own.bytes(["read-tree", head]);
    await setEntries(own, entries);
    return (await own.text(["write-tree", "--missing-ok"])) as Treeish;
  });
}

/** Only as it writes an index does git mark the edits that a file's time is too coarse to show. */
async function refresh(git: Git): Promise<void> {
  const flags = ["-q", "--ignore-submodules", "--refresh", "--force-write-index"];
  await git.bytes(["update-index", ...flags]);
}

/** With an empty folder as its work tree, git writes just the files that change. */
async function writeFresh(
  git: Git,
  { top, fresh }: Places,
  config: GitConfig,
  trees: readonly [Treeish, Treeish],
): Promise<void> {
  // A filter may be a script of the project's, so it must run at the top of the real checkout.
  const filters = Object.entries(config)
    .filter(([name, command]) => /^filter\..+\.(smudge|clean|process)$/.test(name) && command)
    .flatMap(([name, command]) => ["-c", `${name}=${ENTER_CHECKOUT}${command}`]);
  await git
    .with({ GIT_WORK_TREE: fresh, MUSTER_CHECKOUT: top })
    .bytes([...filters, "read-tree", "-m", "-u", ...trees]);
}

function saveJournal({ journal: path }: Places, journal: Journal): void {
  writeFileSync(`${path}.new`, JSON.stringify(journal), { flush: true });
  renameSync(`${path}.new`, path);
}

async function readJournal({ journal: path }: Places): Promise<Journal | undefined> {
  const text = await readIfPresent(path, "utf8");
  return text === undefined ? undefined : (JSON.parse(text) as Journal);
}

/** Ends a move wherever it stands, and says whether it has happened. Safe to repeat. */
async function settle(site: Site, places: Places): Promise<boolean> {
  try {
    const journal = await readJournal(places);
    const hasHappened = journal !== undefined && (await followJournal(site, places, journal));
    rmSync(places.journal, { force: true });
    await unlockIndex(site);
    await removeAll(places.files);
    await removeAll(places.records);
    return hasHappened;
  } catch (error) {
    throw new MusterError(
      "failed",
      "A landing was cut off, and could not be cleared up. No work is lost. " +
        `Mend the cause, then land again.\n${messageOf(error)}`,
      { cause: error },
    );
  }
}

async function followJournal(site: Site, places: Places, journal: Journal): Promise<boolean> {
  const [now] = await lookUp(site.git, ["HEAD"]);
  if (now && (await isAncestor(site.git, journal.commit, now))) {
    removeEmpty(site.top, journal.swap.emptied);
    return true;
  }
  const isIndexNew = !existsSync(places.newIndex);
  if (!(await holdsIndex(site))) {
    // The person has removed the lock, and may have built on what they found.
    if (isIndexNew || now !== journal.head) return false;
    await lockIndex(site);
  }
  undo(places, journal.swap);
  if (isIndexNew && existsSync(places.oldIndex)) renameSync(places.oldIndex, places.index);
  return false;
}
