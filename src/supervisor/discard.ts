// Each part of a discard looks before it acts, so one that was cut off is simply done again.

import { currentWork, SIDES } from "../agent/workspace.ts";
import type { Lease } from "../effects.ts";
import { isRefusal } from "../errors.ts";
import { beginDiscard, finishDiscard, recordDiscarded } from "../rules/discard.ts";
import { loseWorkspace } from "../rules/files.ts";
import {
  branchOf,
  branchOfTry,
  discardedRefOf,
  type Run,
  standingTaskId,
} from "../store/records/run.ts";
import { copyNamesOf, doesWholeAsk, filesOf, hasLanded, type Task } from "../store/records/task.ts";
import type { Commit, RunRepository, Treeish } from "../workspace/repository.ts";
import { finishClosing, onceHolding } from "./advance.ts";
import type { Engine } from "./lease.ts";
import { landedWork } from "./visit.ts";

export interface Cleared {
  /** The branches that were deleted, with their tips. */
  branches: { name: string; commit: Commit }[];
  /** The workspaces that stay, since what is in them cannot be put on a ref. */
  left: { path: string; cause: string }[];
}

/** Resolves once no task of the run can move. With a branch checked out, it changes nothing. */
export async function stopForGood(engine: Engine, run: Run, signal: AbortSignal): Promise<void> {
  await engine.checkout.requireNotCheckedOut(run, branchesOf(run));
  await engine.store.write(run.id, beginDiscard);
  await finishClosing(engine, run.id, signal);
  signal.throwIfAborted();
}

/** Puts all of a stopped run's work on refs, and only then deletes its branches and its copies. */
export async function clearAway(
  engine: Engine,
  id: string,
  repository: RunRepository,
  signal: AbortSignal,
): Promise<Cleared> {
  const { run, tasks } = await engine.store.write(id, async (tx) => ({
    run: tx.run,
    tasks: (await tx.allTasks()).filter(({ files }) => files !== null),
  }));
  const branches = await tipsOf(repository, run);
  const works = new Map<string, Work>();
  for (const task of tasks) works.set(task.id, await workOf(repository, run, task));
  const commits = [works.get(standingTaskId(run)), ...branches, ...works.values()].flatMap(
    (each) => each?.commit ?? [],
  );
  for (const commit of new Set(commits))
    await repository.publish(discardedRefOf(run, commit), commit);
  await engine.store.write(id, (tx) => recordDiscarded(tx, commits[0] ?? null));

  await engine.checkout.deleteBranches(
    run,
    branches.map(({ name }) => name),
  );
  const left: Cleared["left"] = [];
  // A fleet's copies are on its machines, and are left to `gc` there.
  for (const { id: task } of run.remote === undefined ? tasks : []) {
    const remove = (lease: Lease): Promise<Cleared["left"]> =>
      removeCopies(lease, works.get(task)?.unsaved);
    left.push(...(await onceHolding(engine, { run: id, task, signal }, remove)));
  }
  await engine.store.write(id, finishDiscard);
  return { branches, left };
}

/** With `unsaved`, the workspace stays. */
async function removeCopies(lease: Lease, unsaved: string | undefined): Promise<Cleared["left"]> {
  const { task, fence } = lease;
  const repository = await lease.repository();
  for (const name of copyNamesOf(task)) await repository.copy(name, fence).discard();
  const workspace = repository.copy(`work/${task.id}`, fence);
  if (unsaved !== undefined && (await workspace.exists()))
    return [{ path: workspace.directory, cause: unsaved }];
  await workspace.discard();
  await lease.record((_, task) => loseWorkspace(task));
  return [];
}

function branchesOf(run: Run): string[] {
  return [branchOf(run), ...Object.keys(run.tries ?? {}).map((id) => branchOfTry(run, id))];
}

async function tipsOf(repository: RunRepository, run: Run): Promise<Cleared["branches"]> {
  const found: Cleared["branches"] = [];
  for (const name of branchesOf(run)) {
    const commit = await repository.tipOf(`refs/heads/${name}`);
    if (commit !== undefined) found.push({ name, commit });
  }
  return found;
}

interface Work {
  /** None if the task changed nothing, or its parent's work holds all that it did. */
  commit?: Commit;
  /** Why its workspace may hold more. */
  unsaved?: string;
}

async function workOf(repository: RunRepository, run: Run, task: Task): Promise<Work> {
  const { base, line } = filesOf(task);
  const landed = hasLanded(task) ? await landedWork(repository, run, task) : undefined;
  const own = landed === undefined ? await currentWork(repository, task) : { tree: landed };
  const { tree, unsaved } = { ...own, ...(await withEdits(repository, task, own.tree)) };
  const files = await repository.treeOf(tree);
  const holdsIt = async (commit: Commit): Promise<boolean> =>
    files === (await repository.treeOf(commit));
  if (landed !== undefined && (await holdsIt(landed)))
    return { commit: doesWholeAsk(task) && landed !== run.base ? landed : undefined, unsaved };
  if (landed === undefined && (await holdsIt(base))) return { unsaved };
  const kept = task.kept === null ? undefined : await repository.tipOf(task.kept);
  if (kept !== undefined && (await holdsIt(kept))) return { commit: kept, unsaved };
  const message = `Unchecked work on: ${task.spec.title}`;
  return { commit: await repository.commit(files, [landed ?? line], message), unsaved };
}

/** `tree`, with what a person has edited in the task's workspace. */
async function withEdits(
  repository: RunRepository,
  task: Task,
  tree: Treeish,
): Promise<{ tree: Treeish; unsaved?: string }> {
  const workspace = repository.copy(`work/${task.id}`);
  if (task.visit === undefined || !(await workspace.exists())) return { tree };
  try {
    const { from, to } = await workspace.edits();
    return { tree: (await repository.merge(from, to, tree, SIDES)).tree };
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return { tree, unsaved: error.message };
  }
}
