import { isRefusal } from "../errors.ts";
import { post } from "../plan/inbox.ts";
import { startFromLine } from "../plan/stages.ts";
import { branchOf } from "../records/run.ts";
import { cleanCopyName, filesOf, type Task } from "../records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { fenced, paragraphs, tail } from "../text.ts";
import type { Commit, SetupResult, Tree } from "../workspace/repository.ts";
import type { Lease } from "./lease.ts";
import { build, type Place } from "./places.ts";

const REBUILT =
  "Ignored files and background jobs from before are gone. Look at the files before you rely on " +
  "what you remember of them.";

/** A task has its workspace, and while it is checked and reviewed, a clean copy. */
export async function placeOf(lease: Lease, kind: "work" | "check"): Promise<Place> {
  const { engine, run, terms, task, signal } = lease;
  const repository = await engine.repository(run);
  const { port, base } = filesOf(task);
  const copy = repository.copy(kind === "work" ? `work/${task.id}` : cleanCopyName(task));
  const place = { engine, run, terms, repository, copy, user: task.id, base, signal };
  return { ...place, port: kind === "work" ? port : port + 10 };
}

/** Brings the workspace to what the store says of it. */
export async function readyWorkspace(lease: Lease): Promise<Place> {
  if (lease.task.files === null) await lease.write(startFromLine);
  if (filesOf(lease.task).workspace === "absent") await startFromBranch(lease);
  const place = await placeOf(lease, "work");
  const { workspace, snapshot, shared, line } = filesOf(lease.task);
  if (workspace === "absent" || !(await place.copy.exists())) {
    if (workspace !== "absent") await lease.write((_, task) => setState(task, "absent"));
    // With no work of its own to merge, it starts with all that its children have landed.
    const startsAtLine = snapshot === shared;
    const setup = await build(place, shared, startsAtLine ? line : snapshot);
    await lease.write((tx, task) => {
      if (startsAtLine) Object.assign(filesOf(task), { snapshot: line, shared: line });
      return noteBuilt(tx, task, place, setup);
    });
  } else if (workspace === "stale") {
    await place.copy.setFiles(snapshot);
    await lease.write((_, task) => setState(task, "ready"));
  }
  return place;
}

function setState(task: Task, state: "absent" | "ready"): void {
  filesOf(task).workspace = state;
}

async function noteBuilt(
  tx: Transaction,
  task: Task,
  place: Place,
  setup: SetupResult | null,
): Promise<void> {
  setState(task, "ready");
  if (task.worker.conversations > 0) {
    const text = `Your workspace was rebuilt from saved work, at ${place.copy.directory}. ${REBUILT}`;
    await post(tx, task, { kind: "notice", text });
  }
  if (setup === null) return;
  tx.log(task, { kind: "setup", command: setup.command, exit: setup.exit });
  if (setup.exit === 0) return;
  const text = paragraphs(
    `Setup failed in your workspace with exit code ${setup.exit}, and the checks need it: ${setup.command}`,
    fenced(tail(setup.output, 4000)),
  );
  await post(tx, task, { kind: "notice", text });
}

/** A reopened run goes on from its branch's tip, with whatever the person has added to it. */
async function startFromBranch(lease: Lease): Promise<void> {
  await followBranch(lease);
  if (lease.task.parent !== null || filesOf(lease.task).base === lease.run.line) return;
  await lease.write(async (tx, task) => {
    const { base, line, snapshot } = filesOf(task);
    if (line === base && snapshot === base) await startFromLine(tx, task);
  });
}

/** For `root`: makes the run's line the branch's tip, if the person has moved that. */
export async function followBranch(lease: Lease): Promise<void> {
  const { run, task } = lease;
  if (task.parent !== null || run.published === null) return;
  const tip = await (await lease.engine.repository(run)).tipOf(`refs/heads/${branchOf(run)}`);
  if (tip === undefined || tip === run.published) return;
  await lease.write((tx) => Object.assign(tx.run, { line: tip, published: tip }));
}

/** Commits the workspace's files. Rejects with a `refused` error that the worker can mend. */
export async function takeSnapshot(lease: Lease): Promise<Commit> {
  const { copy } = await placeOf(lease, "work");
  const { workspace, snapshot } = filesOf(lease.task);
  if (lease.task.readOnly || workspace !== "ready" || !(await copy.exists())) return snapshot;
  return commitWork(lease, await copy.snapshot());
}

/**
 * The snapshot to go on from if the files cannot be saved as they are, which then stay where they
 * are.
 */
export function snapshotOrLast(lease: Lease): Promise<Commit> {
  const { snapshot } = filesOf(lease.task);
  return takeSnapshot(lease).catch((error) =>
    isRefusal(error) ? snapshot : Promise.reject(error),
  );
}

/**
 * `tree` as a snapshot of this task's, which is its line or its latest `snapshot` if one holds it.
 */
export async function commitWork(
  lease: Lease,
  tree: Tree,
  snapshot: Commit = filesOf(lease.task).snapshot,
): Promise<Commit> {
  const repository = await lease.engine.repository(lease.run);
  const { line } = filesOf(lease.task);
  for (const known of [line, snapshot]) if (tree === (await repository.treeOf(known))) return known;
  return repository.commit(tree, [line], `Unchecked work on: ${lease.task.spec.title}`);
}
