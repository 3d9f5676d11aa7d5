// The one owner of the state of a task's files, and of the run's line above them. Each function is
// a transition, made in the transaction that records why. Every commit that is passed in is already
// durable, so whatever the store names can be rebuilt.

import type { Run } from "../store/records/run.ts";
import {
  type Choice,
  lineOfTry,
  standingTaskId,
  type TryLine,
  topLineOf,
} from "../store/records/run.ts";
import type { Candidate, Files, Task, Visit } from "../store/records/task.ts";
import { doesWholeAsk, filesOf } from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import type { Commit, SetupResult, Tree } from "../workspace/repository.ts";

// Below the ports that systems give to outgoing connections.
const PORTS = { first: 20_000, ranges: 300, each: 40 };

type Writable<T> = { -readonly [Key in keyof T]: T[Key] };

function writable<T extends Task | Partial<Run> | TryLine>(record: T): Writable<T> {
  return record;
}

function change(task: Task, changed: Partial<Files>): void {
  writable(task).files = { ...filesOf(task), ...changed };
}

/** The task that gave this one its work. A try has none, since `root` only chooses among them. */
export async function delegatorOf(tx: Transaction, task: Task): Promise<Task | null> {
  return doesWholeAsk(task) ? null : tx.parentOf(task);
}

/** The line that a task starts from and lands on. */
export async function lineAbove(tx: Transaction, task: Task): Promise<Commit> {
  const parent = await delegatorOf(tx, task);
  return parent === null ? topLineOf(tx.run, task).line : filesOf(parent).line;
}

/** Gives a task the line above it, as it now stands, to work from. */
export async function startFromLine(tx: Transaction, task: Task): Promise<void> {
  const line = await lineAbove(tx, task);
  const port =
    task.files?.port ?? PORTS.first + ((await tx.next("port")) % PORTS.ranges) * PORTS.each;
  writable(task).files = {
    base: line,
    line,
    shared: line,
    snapshot: line,
    workspace: "absent",
    conflicts: [],
    port,
  };
}

/** Comes before a rebuild too, so that a half-made workspace is never saved as the work. */
export function loseWorkspace(task: Task): void {
  if (task.files !== null) change(task, { workspace: "absent" });
  writable(task).visit = undefined;
}

export function beginVisit(task: Task, visit: Visit): void {
  writable(task).visit = visit;
}

/** The worker has been told of all that a person edited up to `seen`. */
export function seeWorkspace(task: Task, seen: Tree): void {
  if (task.visit !== undefined) writable(task).visit = { ...task.visit, seen };
}

/** A folder that a person has is brought up to the snapshot, where any other would be made afresh. */
export function reuseWorkspace(task: Task): void {
  change(task, { workspace: "stale" });
  if (task.visit?.setupIsDue) outdateSetup(task);
  if (task.visit !== undefined) writable(task).visit = { seen: task.visit.seen };
}

/** `merged` is the snapshot together with what a person edited in a workspace that is behind it. */
export function takeInEdits(task: Task, merged: Commit): void {
  change(task, { snapshot: merged });
}

/** The workspace has been given the snapshot's files. */
export function fillWorkspace(task: Task): void {
  change(task, { workspace: "ready", unsaved: undefined });
}

/** The task had no work of its own, and its workspace has been given `line` instead. */
export function fillWorkspaceFromLine(task: Task, line: Commit): void {
  change(task, { snapshot: line, shared: line });
  fillWorkspace(task);
}

/** The workspace that the task has, or is being given, is to get the run's setup again. */
export function outdateSetup(task: Task): void {
  if (task.files !== null) change(task, { setupIsDue: true });
}

/** `wasDue` is as the setup began: one that a person gave meanwhile is still due. */
export function recordSetup(task: Task, setup: SetupResult | null, wasDue: boolean): void {
  change(task, { setup: setup ? { command: setup.command, exit: setup.exit } : undefined });
  if (wasDue) change(task, { setupIsDue: undefined });
}

/** What came of a try to save a workspace. */
export interface Saving {
  snapshot: Commit;
  /** Why it failed, in which case `snapshot` is the earlier one. */
  unsaved?: string;
}

/** A person is told once of each thing that keeps the newest work from being saved. */
export function saveWorkspace(tx: Transaction, task: Task, { snapshot, unsaved }: Saving): void {
  if (unsaved !== undefined && unsaved !== filesOf(task).unsaved) {
    tx.log(task, { kind: "notice", text: wordUnsaved(unsaved) });
  }
  change(task, { snapshot, unsaved });
}

export function wordUnsaved(cause: string): string {
  return `The newest changes could not be saved, so an earlier snapshot of the work is used. ${cause}`;
}

/** `merged` is the workspace's files, which are `held`, together with its own line up to `line`. */
export function takeInOwnLine(
  task: Task,
  { held, merged, line }: Record<"held" | "merged" | "line", Commit>,
): void {
  change(task, { snapshot: merged, shared: line, unsaved: undefined });
  if (merged !== held) outdateWorkspace(task);
}

/** Gives the worker the merge to go on from, so that it sees what Muster saw. */
export function takeInLineAbove(task: Task, { commit, onto }: Candidate): void {
  const { base, line } = filesOf(task);
  if (onto === base) return;
  if (line === base) change(task, { line: onto, shared: onto });
  change(task, { base: onto, snapshot: commit });
  outdateWorkspace(task);
}

/**
 * An update: `base` becomes the run's base and the line above, and all of the task's work, landed or
 * not, is in `snapshot`, on top of it. `tip` holds what had landed.
 */
export function takeInBase(
  run: Run,
  task: Task,
  { base, snapshot, tip }: Record<"base" | "snapshot" | "tip", Commit>,
): void {
  const top = writable(topLineOf(run, task));
  if (filesOf(task).line === top.base) change(task, { line: base, shared: base });
  change(task, { base, snapshot });
  if (tip !== top.base) replace(task, tip, tip);
  outdateWorkspace(task);
  run.earlierBases = [...new Set([...(run.earlierBases ?? []), top.base])];
  top.base = base;
  top.line = base;
}

/** `tip` is known to hold `held`. Any other commit that was replaced stays in the history beside it. */
function replace(task: Task, tip: Commit, held: Commit | null): void {
  const { replaced, replacedEarlier = [] } = filesOf(task);
  const others = [...replacedEarlier, ...(replaced ? [replaced] : [])].filter((it) => it !== held);
  change(task, { replaced: tip, replacedEarlier: others.length > 0 ? others : undefined });
}

/** So that a try which goes on before the choice is judged from the base, as its rivals are. */
export function takeOffLine(run: Run, task: Task): void {
  const { base, line } = topLineOf(run, task);
  takeInBase(run, task, { base, snapshot: line, tip: line });
}

/** Whether landed work has been taken off the line, and has yet to land again. */
export function isBetweenLines({ run, task }: { run: Run; task: Task }): boolean {
  const { base, line } = topLineOf(run, task);
  return task.files?.replaced !== undefined && line === base;
}

/** Meanwhile, the person has moved the task's branch to `tip`, whose changes `snapshot` now has. */
export function takeInBranch(
  run: Run,
  task: Task,
  { snapshot, tip }: Record<"snapshot" | "tip", Commit>,
): void {
  const branch = writable(task.id === standingTaskId(run) ? run : lineOfTry(run, task.id));
  change(task, { snapshot });
  replace(task, tip, branch.published);
  outdateWorkspace(task);
  branch.published = tip;
}

/** What someone else has pushed to the run's branch on a forge. */
export interface Pushed {
  tip: Commit;
  /** The last commit of the run's line that they had. */
  shared: Commit;
  /** The run's base, or a later commit of that branch which they have merged in. */
  base: Commit;
}

/** For a task that was just reopened: `tip` becomes the line, and what that lacks is its work again. */
export function takeInPushed(run: Run, task: Task, { tip, shared, base }: Pushed): void {
  if (shared !== run.line) change(task, { base: shared, line: shared, shared, replaced: run.line });
  if (base !== run.base) run.earlierBases = [...(run.earlierBases ?? []), run.base];
  run.base = base;
  writable(run).line = tip;
}

/** From here on the snapshot is the work, and the workspace is not saved. */
export function outdateWorkspace(task: Task): void {
  if (filesOf(task).workspace === "ready") change(task, { workspace: "stale" });
}

/** `next` is its own line with `snapshot` merged in. The workspace still holds only `snapshot`. */
export function shareWithChildren(task: Task, snapshot: Commit, next: Commit): void {
  const { line, shared } = filesOf(task);
  change(task, { line: next, snapshot, shared: shared === line ? next : snapshot });
}

/** These are the files that may hold conflict markers, and that must lose them before a check. */
export function markConflicts(task: Task, paths: readonly string[]): void {
  change(task, { conflicts: [...new Set(paths)] });
}

/** Moves the line above the task, which must still be at `landing.onto`. */
export async function landOnLine(tx: Transaction, task: Task, landing: Candidate): Promise<void> {
  writable(task).landing = landing.commit === landing.onto ? null : landing;
  const parent = await delegatorOf(tx, task);
  if (parent === null) writable(topLineOf(tx.run, task)).line = landing.commit;
  else change(parent, { line: landing.commit });
}

/** Takes back a landing of `root`, or of a try, that could not be put on its branch. */
export function undoLanding(run: Run, task: Task): void {
  const top = topLineOf(run, task);
  writable(top).line = task.landing?.onto ?? top.line;
  writable(task).landing = null;
}

/** The run's branch is at `tip`, where Muster put it or the person moved it. */
export function followBranchTo(run: Run, tip: Commit): void {
  writable(run).line = tip;
  writable(run).published = tip;
}

/** A question that goes on reads `commit`, which holds the person's files as they now are. */
export function followCheckoutTo(run: Run, commit: Commit): void {
  writable(run).line = commit;
}

/** The same for the branch of a try. */
export function followTryBranchTo(run: Run, task: Task, tip: Commit): void {
  writable(topLineOf(run, task)).line = tip;
  writable(lineOfTry(run, task.id)).published = tip;
}

/** The run's line becomes the chosen try's. One that was chosen before takes its own back. */
export function adoptTry(run: Run, choice: Choice): void {
  if (run.choice !== undefined) {
    const earlier = writable(lineOfTry(run, run.choice.task));
    earlier.base = run.base;
    earlier.line = run.line;
  }
  const { base, line } = lineOfTry(run, choice.task);
  writable(run).base = base;
  writable(run).line = line;
  run.choice = choice;
}

export function spendCleanCopy(task: Task): void {
  writable(task).cleanCopy = { ...task.cleanCopy, isSpent: true };
}

export function renewCleanCopy(task: Task): void {
  writable(task).cleanCopy = { number: task.cleanCopy.number + 1, isSpent: false };
}
