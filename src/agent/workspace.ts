import { join } from "node:path";
import type { Lease, TaskAccess } from "../effects.ts";
import { isRefusal, refuse } from "../errors.ts";
import type { Saving } from "../rules/files.ts";
import {
  fillWorkspace,
  followBranchTo,
  followTryBranchTo,
  isBetweenLines,
  markConflicts,
  saveWorkspace,
  shareWithChildren,
  takeInOwnLine,
} from "../rules/files.ts";
import { consume, post } from "../rules/inbox.ts";
import { anotherTry, wake } from "../rules/waits.ts";
import { branchOf, branchOfTry, lineOfTry, standingTaskId } from "../store/records/run.ts";
import {
  cleanCopyName,
  filesOf,
  isTry,
  type Task,
  type Trial,
  trialCopyName,
} from "../store/records/task.ts";
import type { UnderWay } from "../store/records/under-way.ts";
import type { Transaction } from "../store/transaction.ts";
import { bullets, firstLine, paragraphs } from "../text.ts";
import { pauseAfter, RemoteError } from "../workspace/remote.ts";
import type { Commit, Copy, Merge, RunRepository, Tree } from "../workspace/repository.ts";
import { UnderWayReporter } from "../workspace/under-way.ts";
import { WorkingCopy } from "../workspace/working-copy.ts";
import type { Step } from "./conversation.ts";

/** What the two sides of a merge are called in conflict markers. */
export const SIDES = ["yours", "landed"] as const;

/**
 * A task has its workspace, and while it is checked and reviewed, a clean copy. The base, and the
 * trees that verifiers make, are checked in the two trial copies, which may be in use beside either.
 * `landing` is where the run's merge with the person's branch is checked.
 */
type CopyKind = "work" | "check" | Trial | "landing";

const FIRST_PORTS = { work: 0, landing: 0, check: 10, trial: 20, "second-trial": 30 };

/** No task's id holds a dot. */
const LANDING = "run.landing";

/** What a copy is shown as holding, unless its user says otherwise. */
const USUAL_TREES = {
  work: "workspace",
  check: "candidate",
  trial: "base",
  "second-trial": "base",
  landing: "landing",
} as const;

interface Use {
  tree?: UnderWay["tree"];
  /** Ends Muster's own commands there. */
  signal?: AbortSignal;
}

export async function workingCopyOf(
  access: TaskAccess,
  kind: CopyKind,
  { tree = USUAL_TREES[kind], signal = access.signal }: Use = {},
): Promise<WorkingCopy> {
  const { effects, run, task, settings, fence } = access;
  const { port, base } = filesOf(task);
  const files = await filesIn(access, kind);
  const folder = effects.folderOf(run);
  return new WorkingCopy({
    files,
    settings,
    signal,
    shells: await effects.shells(run, settings, folder),
    openShells: effects.openShells,
    reporter: reporterOf(access, tree),
    shell: {
      owner: ownerOf(access, kind),
      fence: fence && { number: fence.number, path: files.path },
      outputDirectory: join(folder, "output", userOf(task, kind)),
      checkout: run.checkout,
      readable: access.instructions.skills?.readable,
      cache: kind === "work" ? "work" : "check",
      variables: {
        MUSTER_PORT: String(port + FIRST_PORTS[kind]),
        MUSTER_BASE: kind === "landing" ? run.base : base,
      },
    },
  });
}

function reporterOf(access: TaskAccess, tree: UnderWay["tree"]): UnderWayReporter {
  return new UnderWayReporter(access.effects.clock, (sighting) =>
    access.record(({ now }, task) => {
      task.underWay = task.underWay?.filter((other) => other.tree !== tree) ?? [];
      if (sighting === undefined) return;
      const { ms, ...seen } = sighting;
      task.underWay.push({ ...seen, tree, startedAt: now - ms, savedAt: now });
    }),
  );
}

async function filesIn(access: TaskAccess, kind: CopyKind): Promise<Copy> {
  const { task, fence } = access;
  const names = {
    work: `work/${task.id}`,
    check: cleanCopyName(task),
    trial: trialCopyName(task, "trial"),
    "second-trial": trialCopyName(task, "second-trial"),
    landing: `check/${LANDING}`,
  } as const;
  return (await access.repository()).copy(names[kind], fence);
}

/** Marks the processes of a task, whose workspace and clean copy have one shell at a time. */
export function ownerOf({ effects, run, task }: TaskAccess, kind?: CopyKind): string {
  return join(effects.folderOf(run), userOf(task, kind));
}

function userOf(task: Task, kind: CopyKind | undefined): string {
  if (kind === undefined || kind === "work" || kind === "check") return task.id;
  return kind === "landing" ? LANDING : `${task.id}.${kind}`;
}

/** Ends what earlier holders left running. */
export async function endLeftovers(access: TaskAccess, kind?: CopyKind): Promise<void> {
  const { effects, run, settings, fence } = access;
  const owner = ownerOf(access, kind);
  await effects.openShells.close(owner);
  const shells = await effects.shells(run, settings, effects.folderOf(run));
  await shells.endLeftovers(owner, fence?.number);
}

/** A workspace that a person has been given stays. */
export async function discardCopies(lease: TaskAccess, kinds: readonly CopyKind[]): Promise<void> {
  const unused = kinds.filter((kind) => kind !== "work" || lease.task.visit === undefined);
  await Promise.all(unused.map(async (kind) => (await filesIn(lease, kind)).discard()));
}

/** Makes the line above `root`, or a try, the tip of its branch, if the person has moved that. */
export async function followBranch(access: TaskAccess): Promise<void> {
  const { run, task } = access;
  if (isBetweenLines(access)) return;
  if (isTry(task)) {
    const tip = await movedTip(
      access,
      branchOfTry(run, task.id),
      lineOfTry(run, task.id).published,
    );
    if (tip !== undefined) await access.write((tx) => followTryBranchTo(tx.run, task, tip));
  }
  if (task.id !== standingTaskId(run)) return;
  const tip = await movedTip(access, branchOf(run), run.published);
  if (tip !== undefined) await access.write((tx) => followBranchTo(tx.run, tip));
}

export async function movedTip(
  access: TaskAccess,
  branch: string,
  published: Commit | null,
): Promise<Commit | undefined> {
  if (published === null) return undefined;
  const tip = await (await access.repository()).tipOf(`refs/heads/${branch}`);
  return tip === published ? undefined : tip;
}

/** Whether the workspace may hold work that is newer than the task's snapshot. */
export function isAhead(task: Task): boolean {
  return !task.readOnly && filesOf(task).workspace === "ready";
}

/** Whether a workspace that may have held unsaved work is missing. */
export async function isGone(task: Task, workspace: Copy): Promise<boolean> {
  return isAhead(task) && !(await workspace.exists());
}

/** What `read` gives of a workspace that is ahead, or else why its files cannot be had. */
async function readWorkspace<T>(
  task: Task,
  workspace: Copy,
  read: () => Promise<T>,
): Promise<{ found?: T; unsaved?: string }> {
  if (!isAhead(task)) return {};
  if (await isGone(task, workspace))
    return { unsaved: `The workspace ${workspace.directory} is gone.` };
  try {
    return { found: await read() };
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return { unsaved: error.message };
  }
}

/** Commits the workspace's files. Where it cannot, the caller must pass on why. */
export async function trySnapshot(lease: Lease): Promise<Saving> {
  const workspace = await filesIn(lease, "work");
  const save = async (): Promise<Commit> => commitWork(lease, await workspace.snapshot());
  const { found, unsaved } = await readWorkspace(lease.task, workspace, save);
  return { snapshot: found ?? filesOf(lease.task).snapshot, unsaved };
}

/**
 * `tree` as a snapshot of this task's, which is its line or its latest `snapshot` if one holds it.
 */
export async function commitWork(
  lease: Lease,
  tree: Tree,
  snapshot: Commit = filesOf(lease.task).snapshot,
): Promise<Commit> {
  const repository = await lease.repository();
  const { line } = filesOf(lease.task);
  for (const known of [line, snapshot]) if (tree === (await repository.treeOf(known))) return known;
  return repository.commit(tree, [line], `Unchecked work on: ${lease.task.spec.title}`);
}

/** Takes the messages that the worker may hear now from its inbox, and words them. */
export type Hear = (kind?: "outcome" | "answer") => Promise<string>;

/** A snapshot of the task's, with what has landed on its own line since. */
export async function withOwnLine(lease: Lease, snapshot: Commit): Promise<Merge> {
  const { shared, line } = filesOf(lease.task);
  const repository = await lease.repository();
  if (shared === line) return { tree: await repository.treeOf(snapshot), conflicts: [] };
  return repository.merge(shared, snapshot, line, SIDES);
}

/**
 * A transaction in which a worker hears its messages. What its children landed is merged into its
 * workspace first, and it hears only of landings that this merge took in.
 */
export async function whenCaughtUp<T>(
  lease: Lease,
  body: (tx: Transaction, task: Task, hear: Hear) => Promise<T>,
): Promise<T> {
  const first = await lease.write(async (tx, task) => {
    const { line, shared } = filesOf(task);
    if (line !== shared) return { upTo: tx.run.lastEvent };
    return { result: await body(tx, task, (kind) => consume(tx, task, { kind })) };
  });
  if ("result" in first) return first.result as T;
  const refusal = await catchUp(lease);
  return lease.write((tx, task) =>
    body(tx, task, async (kind) => {
      if (kind === "answer") return consume(tx, task, { kind });
      const heard = await consume(tx, task, { kind, upTo: first.upTo });
      // Told alone, the refusal would come after every reply. The merge stage raises it again.
      if (refusal !== undefined) return heard && paragraphs(heard, refusal);
      return paragraphs(heard, kind ? "" : await consume(tx, task, { kind: "notice" }));
    }),
  );
}

/** Gives what kept the merge from happening, if anything did. */
async function catchUp(lease: Lease): Promise<string | undefined> {
  const { line } = filesOf(lease.task);
  const { snapshot, unsaved } = await trySnapshot(lease);
  if (unsaved !== undefined)
    return `What your tasks landed cannot be merged into your workspace yet. ${unsaved}`;
  const { tree, conflicts } = await withOwnLine(lease, snapshot);
  const merged = await commitWork(lease, tree, snapshot);
  await lease.write(async (tx, task) => {
    takeInOwnLine(task, { held: snapshot, merged, line });
    if (conflicts.length === 0) return;
    const text = noteConflicts(
      tx,
      task,
      conflicts,
      "What your tasks landed conflicts with your own changes.",
    );
    await post(tx, task, { kind: "notice", text });
  });
  const workspace = await filesIn(lease, "work");
  // One that is gone is rebuilt by the next step.
  if (filesOf(lease.task).workspace === "stale" && (await workspace.exists())) {
    await workspace.setFiles(merged);
    await lease.write((_, task) => fillWorkspace(task));
  }
  return undefined;
}

/** Gives the words for the worker. */
export function noteConflicts(tx: Transaction, task: Task, paths: string[], cause: string): string {
  markConflicts(task, [...filesOf(task).conflicts, ...paths]);
  tx.log(task, { kind: "conflict", paths });
  return paragraphs(
    `${cause} The merge is now in your workspace, with conflicts in:\n${bullets(paths)}`,
    "Edit these so that both sides keep their intent, and leave no conflict markers. No git command is needed. " +
      "A file that has no markers could not be merged as text, and holds only your side.",
  );
}

/**
 * Puts the worker's files on its line, for children to start from. The workspace is not touched,
 * since a command may be running in it. Rejects with a `refused` error that the worker can mend.
 */
export async function shareWork(lease: Lease): Promise<void> {
  const repository = await lease.repository();
  const { snapshot, unsaved } = await trySnapshot(lease);
  if (unsaved !== undefined) refuse(unsaved);
  for (let isShared = false; !isShared; ) {
    const { line } = filesOf(lease.task);
    const { tree, conflicts } = await withOwnLine(lease, snapshot);
    if (conflicts.length > 0) {
      const text = `Your changes conflict with what has just landed, in ${conflicts.join(", ")}.`;
      refuse(`${text} Resolve that first, then delegate again.`);
    }
    if (tree === (await repository.treeOf(line))) return;
    const message = paragraphs(
      firstLine(`Prepare to delegate: ${lease.task.spec.title}`, 72),
      `Muster-Run: ${lease.run.id}\nMuster-Task: ${lease.task.id}\nMuster-Check: none, so this work is unchecked`,
    );
    const next = await repository.commit(tree, [line], message);
    isShared = await lease.write((_, task) => {
      if (filesOf(task).line !== line) return false;
      shareWithChildren(task, snapshot, next);
      return true;
    });
  }
}

/**
 * A task's files as they now stand, with what its children have landed. It changes nothing, and so
 * needs no lease. With `unsaved`, it is the last snapshot instead.
 */
export async function currentWork(
  repository: RunRepository,
  task: Task,
): Promise<{ tree: Tree; unsaved?: string }> {
  const { shared, snapshot, line } = filesOf(task);
  const workspace = repository.copy(`work/${task.id}`);
  const { found, unsaved } = await readWorkspace(task, workspace, () => workspace.peek());
  const { tree } = await repository.merge(shared, found ?? snapshot, line, SIDES);
  return { tree, unsaved };
}

/**
 * In a run with a remote, another machine must be able to rebuild what the history describes. So
 * this pushes a worker's files, and gives what records them, for the transaction that saves the step.
 */
export async function pushFiles({
  lease,
  behaviour,
}: Step): Promise<(tx: Transaction, task: Task) => void> {
  if (lease.run.remote === undefined || behaviour.role !== "worker") return () => {};
  const saving = await trySnapshot(lease).catch((error) => keepTrying(lease, error));
  return (tx, task) => saveWorkspace(tx, task, saving);
}

/** To drop the step would lose its result, so it waits for the remote, until the task is stopped. */
async function keepTrying(lease: Lease, error: unknown): Promise<Saving> {
  if (!(error instanceof RemoteError)) throw error;
  const { process } = lease.effects;
  const wait = anotherTry(error.message);
  const isShown = await lease.write((tx, task) => {
    const text = `The machine ${process.home} cannot push this task's files, and keeps trying.`;
    tx.log(task, { kind: "notice", text: `${text} ${error.message}` });
    task.waiting ??= wait;
    return task.waiting === wait;
  });
  const saving = await untilPushed(lease);
  if (isShown) await lease.write((tx, task) => wake(tx, task));
  return saving;
}

async function untilPushed(lease: Lease): Promise<Saving> {
  for (let failures = 1; ; failures++) {
    await lease.effects.clock.sleep(pauseAfter(failures), lease.signal);
    lease.signal.throwIfAborted();
    try {
      return await trySnapshot(lease);
    } catch (error) {
      if (!(error instanceof RemoteError)) throw error;
    }
  }
}
