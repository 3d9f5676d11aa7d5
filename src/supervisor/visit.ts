// A person in a task's workspace. From their first visit on, Muster reads that folder before it
// writes there, and only `gc` and `discard` remove it.

import { isAhead, workingCopyOf } from "../agent/workspace.ts";
import type { Lease } from "../effects.ts";
import { isRefusal } from "../errors.ts";
import { beginVisit, loseWorkspace, startFromLine } from "../rules/files.ts";
import type { Edits } from "../rules/visits.ts";
import { branchOf, branchOfTry, type Run, standingTaskId } from "../store/records/run.ts";
import {
  doesWholeAsk,
  filesOf,
  hasLanded,
  hasPassed,
  isTry,
  type Task,
} from "../store/records/task.ts";
import type { Commit, RunRepository, SetupResult, Tree } from "../workspace/repository.ts";
import { whileHolding } from "./advance.ts";
import type { Engine } from "./lease.ts";

const POLL_MS = 250;

interface Visiting {
  run: Run;
  task: string;
  signal: AbortSignal;
  /** Called before a workspace is made, which can take minutes. */
  onRebuild?: () => void;
}

/** Sees to it that the workspace is there. Gives how its setup ended, if it had to be made. */
export async function openWorkspace(
  engine: Engine,
  visiting: Visiting,
): Promise<SetupResult | null> {
  const { run, task, signal, onRebuild } = visiting;
  const holding = { run: run.id, task, signal };
  for (;;) {
    signal.throwIfAborted();
    if (await enterAsItIs(engine, visiting)) {
      const found = await engine.store.read((reader) => reader.findTask(run.id, task));
      if (found && hasLanded(found)) await whileHolding(engine, holding, showLanded);
      return null;
    }
    const built = await whileHolding(engine, holding, async (lease) => {
      if (await enterAsItIs(engine, visiting)) return null;
      onRebuild?.();
      return rebuild(lease);
    });
    if (built !== "already-driven") return built;
    await engine.clock.sleep(POLL_MS, signal);
  }
}

/** It changes no file, and so needs no lease: the task's worker is not disturbed. */
async function enterAsItIs(engine: Engine, { run, task: id, signal }: Visiting): Promise<boolean> {
  const repository = await engine.repository(run, signal);
  const workspace = repository.copy(`work/${id}`);
  const task = (await engine.store.read((reader) => reader.findTask(run.id, id))) as Task;
  if (!isWhole(task) || !(await workspace.exists())) return false;
  if (task.visit !== undefined) return true;
  const seen =
    (await workspace.peek().catch(unlessRefused)) ??
    (await repository.treeOf(filesOf(task).snapshot));
  return engine.store.write(run.id, async (tx) => {
    const latest = await tx.task(id);
    if (!isWhole(latest)) return false;
    if (latest.visit === undefined) beginVisit(latest, { seen });
    return true;
  });
}

/** Whether a folder of the task's is neither half made nor about to be removed. */
function isWhole(task: Task): boolean {
  if (task.visit !== undefined) return true;
  if (task.files === null || hasPassed(task)) return false;
  return task.files.workspace !== "absent";
}

/** A done task's folder falls behind its branch, as by an update. One with edits waits for a merge. */
async function showLanded(lease: Lease): Promise<void> {
  const { run, task, fence } = lease;
  if (!hasLanded(task)) return;
  const repository = await lease.repository();
  const workspace = repository.copy(`work/${task.id}`, fence);
  const edits = await workspace.edits().catch(unlessRefused);
  const landed = await repository.treeOf(await landedWork(repository, run, task));
  if (edits !== undefined && edits.from === edits.to && edits.to !== landed)
    await workspace.setFiles(landed);
}

/** The workspace stays `absent` to the task's steps, and the next of them takes the folder over. */
async function rebuild(lease: Lease): Promise<SetupResult | null> {
  await lease.record(async (tx, task) => {
    if (task.files === null) await startFromLine(tx, task);
    loseWorkspace(task);
  });
  const repository = await lease.repository();
  const { shared, snapshot } = filesOf(lease.task);
  const isDone = hasPassed(lease.task);
  const head = isDone ? await landedWork(repository, lease.run, lease.task) : shared;
  const files = isDone ? head : snapshot;
  const copy = await workingCopyOf(lease, "work");
  const setup = await copy.build(head, files).finally(() => copy.closeShell());
  const seen = await repository.treeOf(files);
  const setupIsDue = setup !== null && setup.exit !== 0;
  await lease.record((_, task) => beginVisit(task, { seen, setupIsDue }));
  return setup;
}

/** What a done task landed, with what the person has since committed to its branch. */
export async function landedWork(repository: RunRepository, run: Run, task: Task): Promise<Commit> {
  const landed = task.landing?.commit ?? filesOf(task).base;
  if (!doesWholeAsk(task)) return landed;
  const isOtherTry = isTry(task) && task.id !== standingTaskId(run);
  const branch = isOtherTry ? branchOfTry(run, task.id) : branchOf(run);
  return (await repository.tipOf(`refs/heads/${branch}`)) ?? landed;
}

/** What has changed in each workspace that a person was given. Rejects if theirs cannot be saved. */
export async function findEdits(engine: Engine, run: Run, signal: AbortSignal): Promise<Edits[]> {
  const tasks = await engine.store.read((reader) => reader.tasks(run.id));
  const found: Edits[] = [];
  for (const task of tasks) {
    if (task.visit === undefined || task.readOnly) continue;
    const edits = await editsIn(await engine.repository(run, signal), task, task.visit.seen);
    if (edits !== undefined) found.push(edits);
  }
  return found;
}

async function editsIn(
  repository: RunRepository,
  task: Task,
  seen: Tree,
): Promise<Edits | undefined> {
  const workspace = repository.copy(`work/${task.id}`);
  if (!(await workspace.exists())) return undefined;
  const isAtWork = task.stage.kind === "work" && isAhead(task);
  // A worker is told of a file that cannot be saved when it reports.
  const edits = await (isAtWork ? workspace.edits().catch(unlessRefused) : workspace.edits());
  if (edits === undefined) return undefined;
  const { from, to: tree } = edits;
  const changed = async (since: Tree, arePersons: boolean): Promise<Edits> => {
    const paths = (await repository.changes(since, tree)).map(({ path }) => path);
    return { task: task.id, tree, paths, arePersons };
  };
  if (hasLanded(task) || (!isAtWork && from !== tree && seen !== tree)) return changed(from, true);
  return changed(seen, false);
}

function unlessRefused(error: unknown): undefined {
  if (!isRefusal(error)) throw error;
  return undefined;
}
