import { checksOf } from "../agent/prompts/worker.ts";
import {
  commitWork,
  followBranch,
  isGone,
  noteConflicts,
  SIDES,
  trySnapshot,
  withOwnLine,
  workingCopyOf,
} from "../agent/workspace.ts";
import type { Lease } from "../effects.ts";
import {
  lineAbove,
  loseWorkspace,
  markConflicts,
  takeInLineAbove,
  takeInOwnLine,
} from "../rules/files.ts";
import { post } from "../rules/inbox.ts";
import { moveTo, OR_GIVE_UP, returnToWork, sendBack } from "../rules/stages.ts";
import type { Finding } from "../store/records/receipt.ts";
import type { Instructions } from "../store/records/run.ts";
import type { StageOf } from "../store/records/task.ts";
import { type Candidate, doesWholeAsk, filesOf, type Task } from "../store/records/task.ts";
import { bullets } from "../text.ts";
import type { Commit, Tree } from "../workspace/repository.ts";

const LOST =
  "Your workspace was gone before the work that you reported could be saved. Do again what is " +
  "missing, then report again on the whole task.";

/** The `merge` stage: the worker has reported, and its files become a candidate. */
export async function stepMerge(lease: Lease, { again }: StageOf<"merge">): Promise<void> {
  const workspace = await workingCopyOf(lease, "work");
  // A background job must not change the files while they are read.
  await workspace.closeShell();
  if (await isGone(lease.task, workspace.files)) {
    await lease.write(async (tx, task) => {
      loseWorkspace(task);
      if (again) return;
      await post(tx, task, { kind: "feedback", text: `${LOST} ${OR_GIVE_UP}` });
      await returnToWork(tx, task);
    });
    return;
  }
  if (!(await saveReportedWork(lease))) return;
  // Work that nothing will look at is merged only once, as it lands.
  const candidate = isJudged(lease.task, lease.instructions)
    ? await mergeWithLine(lease)
    : { commit: filesOf(lease.task).snapshot, onto: filesOf(lease.task).base };
  if (candidate === undefined) return;
  await lease.write((tx, task) => {
    tx.log(task, { kind: "checking" });
    return moveTo(tx, task, { kind: "check", candidate });
  });
}

/** Saves the workspace together with what its children landed. False if it had to be sent back. */
async function saveReportedWork(lease: Lease): Promise<boolean> {
  const { snapshot: held, unsaved } = await trySnapshot(lease);
  if (unsaved !== undefined) {
    await lease.write((tx, task) => sendBack(tx, task, unsaved));
    return false;
  }
  const { line, conflicts } = filesOf(lease.task);
  const own = await withOwnLine(lease, held);
  const merged = await commitWork(lease, own.tree, held);
  const repository = await lease.repository();
  const marked = await repository.filesWithMarkers(merged, [...conflicts, ...own.conflicts], SIDES);
  await lease.write(async (tx, task) => {
    takeInOwnLine(task, { held, merged, line });
    markConflicts(task, marked);
    if (marked.length > 0)
      await sendBack(tx, task, `Conflict markers are left in:\n${bullets(marked)}`);
  });
  return marked.length === 0;
}

/** The line that the task would land on now. */
export async function currentLine(lease: Lease): Promise<Commit> {
  await followBranch(lease);
  return lease.write(lineAbove);
}

/** Undefined after a conflict, which goes back to the worker and costs it no fix. */
export async function mergeWithLine(lease: Lease): Promise<Candidate | undefined> {
  const onto = await currentLine(lease);
  const { base, snapshot } = filesOf(lease.task);
  if (onto === base) return { commit: snapshot, onto };
  if (snapshot === base) return { commit: onto, onto };
  const tree = await mergeOnto(lease, onto);
  return tree === undefined ? undefined : candidateOf(lease, tree, onto);
}

async function candidateOf(lease: Lease, tree: Tree, onto: Commit): Promise<Candidate> {
  const repository = await lease.repository();
  const message = `Unchecked work on: ${lease.task.spec.title}`;
  return { commit: await repository.commit(tree, [onto], message), onto };
}

/** The task's work merged with `onto`. Undefined after a conflict, as for `mergeWithLine`. */
export async function mergeOnto(lease: Lease, onto: Commit): Promise<Tree | undefined> {
  const { base, snapshot } = filesOf(lease.task);
  const repository = await lease.repository();
  const { tree, conflicts } = await repository.merge(base, snapshot, onto, SIDES);
  if (conflicts.length === 0) return tree;
  const candidate = await candidateOf(lease, tree, onto);
  await lease.write(async (tx, task) => {
    takeInLineAbove(task, candidate);
    const text = noteConflicts(
      tx,
      task,
      conflicts,
      "Other work landed first, and it conflicts with yours.",
    );
    await post(tx, task, {
      kind: "feedback",
      text: `${text} Then report again on the whole task. ${OR_GIVE_UP}`,
    });
    await returnToWork(tx, task);
  });
  return undefined;
}

/** Whether it matters which paths the task changed. Work on the whole ask may change the settings. */
export function isGuarded(task: Task, instructions: Instructions): boolean {
  return (
    doesWholeAsk(task) ||
    checksOf(task, instructions).length > 0 ||
    instructions.settings.protect.length > 0
  );
}

export function needsReview(
  task: Task,
  { settings }: Instructions,
  findings: readonly Finding[],
): boolean {
  if (!settings.review) return false;
  return doesWholeAsk(task) || Boolean(task.spec.acceptance?.trim()) || findings.length > 0;
}

/** Whether anything looks at the task's candidate before it lands. */
function isJudged(task: Task, instructions: Instructions): boolean {
  return isGuarded(task, instructions) || needsReview(task, instructions, []);
}
