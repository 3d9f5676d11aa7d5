import { discardCopies, ownerOf } from "../agent/workspace.ts";
import type { Effects, Lease, TaskAccess, TaskChange } from "../effects.ts";
import { isRefusal, MusterError } from "../errors.ts";
import { MachineFault } from "../machine-faults.ts";
import { followBranchTo, followTryBranchTo } from "../rules/files.ts";
import { beginFollowing, isToFollow } from "../rules/pull-request.ts";
import { close, failDelivery, moveTo } from "../rules/stages.ts";
import type { Landed, Run } from "../store/records/run.ts";
import { branchOf, branchOfTry, lineOfTry, topLineOf } from "../store/records/run.ts";
import type { StageOf } from "../store/records/task.ts";
import { hasPassed, isTry, ROOT, TRIALS } from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { RemoteError } from "../workspace/remote.ts";
import { landRun } from "./land-run.ts";
import { proposeRun } from "./propose.ts";

/**
 * The `deliver` stage, which hands a done run to the person. Each part looks before it acts, so a
 * crash repeats it safely. The work is on its branch first, so a refusal of `--land` or `--pr`
 * leaves the run done.
 */
export async function stepDeliver(
  lease: Lease,
  { ending, isStopped, isByHand }: StageOf<"deliver">,
): Promise<void> {
  try {
    await (isTry(lease.task) ? publishTry(lease) : publishBranch(lease));
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return lease.write((tx, task) => failDelivery(tx, task, error.message));
  }
  const isOwed = !isTry(lease.task) && !isByHand;
  if (isOwed && isToFollow(lease.run, lease.settings)) return leaveToFollow(lease, isStopped);
  // With a remote, the rest happens at the checkout that the branch arrives in.
  if (isOwed && lease.run.remote === undefined)
    await (isStopped ? sayWhatIsLeft(lease) : landAndPropose(lease));
  await lease.write((tx, task) => moveTo(tx, task, { kind: "close", ending }));
}

/** Following can last for days, so nothing is left running meanwhile, and no copy is kept. */
async function leaveToFollow(lease: Lease, isStopped = false): Promise<void> {
  await lease.effects.openShells.close(ownerOf(lease));
  await discardCopies(lease, ["work", "check", ...TRIALS]);
  await lease.write(async (tx, root) => {
    await beginFollowing(tx, root);
    if (isStopped) await close(tx, root, { status: "stopped", text: "A person stopped it." });
  });
}

/** The branch follows from the store: the run's line was recorded first. */
async function publishBranch(lease: Lease): Promise<void> {
  const { line, base, published } = lease.run;
  if (line === base) return;
  const repository = await lease.repository();
  // Another try's work, which its own branch keeps, gives way to the one that a person took. So does
  // what others have rewritten on the forge.
  const mayReplace = lease.run.choice !== undefined || lease.run.pullRequest?.isFollowed;
  const replacing = mayReplace && published ? published : undefined;
  await repository.publish(`refs/heads/${branchOf(lease.run)}`, line, replacing);
  const isFirst = published === null && lease.run.remote === undefined;
  const [size, notices] = await Promise.all([
    repository.diffSize(base, line),
    isFirst ? wordSkippedHooks(lease) : [],
  ]);
  await lease.write((tx) => {
    logAll(tx, notices);
    followBranchTo(tx.run, line);
    tx.run.size = size;
    if (line !== published) tx.run.landedOn = null;
  });
}

/** Puts the line of a try on the try's own branch. */
export async function publishTry(access: TaskAccess): Promise<void> {
  const { run, task } = access;
  const { base, line } = topLineOf(run, task);
  if (line === base) return;
  const repository = await access.repository();
  await repository.publish(`refs/heads/${branchOfTry(run, task.id)}`, line);
  const size = await repository.diffSize(base, line);
  await access.write((tx) => {
    followTryBranchTo(tx.run, task, line);
    lineOfTry(tx.run, task.id).size = size;
  });
}

export async function wordSkippedHooks({ effects, run, settings }: TaskAccess): Promise<string[]> {
  if (settings.squash) return [];
  const hooks = await effects.checkout.skippedHooks(run);
  if (hooks.length === 0) return [];
  return [
    `Muster's commits and landings skip your git hooks: ${hooks.join(", ")}. ` +
      "To hold a run to one, give its command with --check. `muster land --squash` commits through them.",
  ];
}

/** Carries out `--land` and `--pr` for a run that has ended. */
export async function landAndPropose(root: TaskAccess): Promise<void> {
  if (root.settings.land && hasPassed(root.task))
    await orNotice(root, landAsSet, (cause) => `Not landed. ${cause}`);
  await proposeIfWanted(root);
}

function landAsSet(root: TaskAccess): Promise<Landed> {
  return landRun(root, { squash: root.settings.squash ? {} : undefined });
}

async function sayWhatIsLeft(root: TaskAccess): Promise<void> {
  const { run, settings } = root;
  if (run.published === null) return;
  if (settings.land && run.landedOn === null)
    await notice(
      root,
      `Not landed, since the run was stopped. \`muster land ${run.id}\` lands it.`,
    );
  if (wantsPullRequest(root)) await notice(root, wordOutOfDate(run, "The run was stopped."));
}

/** What goes wrong in the person's checkout or at their forge is theirs to mend, at their leisure. */
async function orNotice(
  root: TaskAccess,
  act: (root: TaskAccess) => Promise<unknown>,
  word: (cause: string) => string,
): Promise<void> {
  try {
    await act(root);
  } catch (error) {
    if (!(error instanceof MusterError) || isMachineFault(error)) throw error;
    await notice(root, word(error.message));
  }
}

async function notice(root: TaskAccess, text: string): Promise<void> {
  await root.write((tx) => tx.log(null, { kind: "notice", text }));
}

function logAll(tx: Transaction, notices: readonly string[]): void {
  for (const text of notices) tx.log(null, { kind: "notice", text });
}

/** A fault of the machine, or a lost remote, would fail every task alike, and may pass. */
export function isMachineFault(error: unknown): boolean {
  return error instanceof MachineFault || error instanceof RemoteError;
}

/** For a run that asked for a pull request, or has one. A failure is a notice, not the run's. */
export async function proposeIfWanted(root: TaskAccess): Promise<void> {
  if (wantsPullRequest(root))
    await orNotice(root, proposeRun, (cause) => wordOutOfDate(root.run, cause));
}

function wantsPullRequest({ settings, run, task }: TaskAccess): boolean {
  // One that people have begun to review keeps its last checked head.
  if (run.pullRequest?.isFollowed && !hasPassed(task)) return false;
  return run.discard === undefined && (settings.pr || run.pr !== null);
}

function wordOutOfDate({ id }: Run, cause: string): string {
  return `The pull request is not up to date. ${cause}\nTry again with \`muster land ${id} --pr\`.`;
}

interface ByHand {
  signal: AbortSignal;
  hurry?: AbortSignal;
  /** Where the run's work has been brought, if that is not the checkout that it started from. */
  checkout?: string;
}

/** `root`, for a delivery that changes no task and so needs no lease, as `muster land` is. */
export async function withoutLease(
  effects: Effects,
  id: string,
  { signal, hurry = signal, checkout }: ByHand,
): Promise<TaskAccess> {
  const write = <T>(body: TaskChange<T>): Promise<T> =>
    effects.store.write(id, async (tx) => body(tx, await tx.task(ROOT)));
  const seen = await write(({ run, instructions, settings }, task) => ({
    run,
    instructions,
    settings,
    task,
  }));
  const run = { ...seen.run, checkout: checkout ?? seen.run.checkout };
  return {
    ...seen,
    effects,
    run,
    signal,
    hurry,
    write,
    record: write,
    repository: () => effects.repository(run, hurry),
  };
}
