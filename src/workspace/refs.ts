import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { MusterError } from "../errors.ts";
import { statOf, withTempPath } from "./disk.ts";
import type { Git } from "./git.ts";
import type { Commit } from "./repository.ts";

/** A live git holds a lock for milliseconds. */
const STALE_LOCK_MS = 3000;
const POLL_MS = 25;

/** Waits a little for a lock file to go. False if the same one stays. */
export async function awaitRelease(lock: string): Promise<boolean> {
  const seen = await statOf(lock);
  if (!seen) return true;
  const ageMs = Math.max(0, Date.now() - seen.mtimeMs);
  for (let waitedMs = ageMs; waitedMs < STALE_LOCK_MS; waitedMs += POLL_MS) {
    await sleep(POLL_MS);
    if ((await statOf(lock))?.mtimeMs !== seen.mtimeMs) return true;
  }
  return false;
}

/** Only for a lock that no git but Muster's can have left behind. */
export async function removeIfStale(lock: string): Promise<void> {
  if (!(await awaitRelease(lock))) await rm(lock, { force: true });
}

/** A reftable repository has one lock for all of its refs. */
export function reftableLockIn(gitDirectory: string): string {
  return join(gitDirectory, "reftable/tables.list.lock");
}

export function lockedError(lock: string): MusterError {
  return new MusterError(
    "refused",
    `The lock ${lock} is held: a git command is running, or one crashed. Nothing was changed. ` +
      "If none is running, remove that file. Then try again.",
  );
}

/**
 * Waits for the locks on one of Muster's own refs to go, and removes the ref's own if its holder
 * died. One that all refs share may be a command's of the person, and is refused.
 */
export async function clearLock(gitDirectory: string, ref: string): Promise<void> {
  await removeIfStale(join(gitDirectory, `${ref}.lock`));
  const shared = reftableLockIn(gitDirectory);
  if (!(await awaitRelease(shared))) throw lockedError(shared);
}

interface RefUpdate {
  ref: string;
  commit: Commit;
  /** What the ref must hold now, with "" for nothing. By default, anything. */
  expected?: Commit | "";
}

export async function updateRef(git: Git, gitDirectory: string, update: RefUpdate): Promise<void> {
  const { ref, commit, expected } = update;
  const args = ["update-ref", ref, commit, ...(expected === undefined ? [] : [expected])];
  if ((await git.attempt(args)).exit === 0) return;
  await clearLock(gitDirectory, ref);
  await git.bytes(args);
}

/**
 * Gives a commit a ref in a run's git directory, as git would. It never moves, so needs no lock.
 */
export async function keepCommit(gitDirectory: string, commit: Commit): Promise<void> {
  const folder = join(gitDirectory, "refs/commits");
  mkdirSync(folder, { recursive: true });
  await withTempPath(gitDirectory, async (temp) => {
    writeFileSync(temp, `${commit}\n`, { flush: true });
    renameSync(temp, join(folder, commit));
  });
}

/** The branches that some worktree has checked out, as full refs. */
export async function checkedOutBranches(git: Git): Promise<Set<string>> {
  const fields = await git.fields(["worktree", "list", "--porcelain", "-z"]);
  return new Set(fields.flatMap((field) => /^branch (.+)/.exec(field)?.[1] ?? []));
}

export function branchName(ref: string): string {
  return ref.replace(/^refs\/heads\//, "");
}

export function checkedOutError(ref: string): MusterError {
  return new MusterError(
    "refused",
    `The branch ${branchName(ref)} is checked out, so Muster will not change it. ` +
      "Switch that checkout to another branch, then try again.",
  );
}
