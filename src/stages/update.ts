// The step that merges a moved branch into the work of `root`, or of a try. It comes before the next
// step of `work` or `merge`. The merge is made first, and one transaction then moves the base, the
// line and the snapshot together, so the run's diff is right at every instant.

import { followBranch, movedTip, noteConflicts, SIDES, trySnapshot } from "../agent/workspace.ts";
import type { Lease } from "../effects.ts";
import { isBetweenLines, takeInBase, takeInBranch } from "../rules/files.ts";
import { post } from "../rules/inbox.ts";
import { OR_GIVE_UP, returnToWork } from "../rules/stages.ts";
import { stillPassed, wordUpdate } from "../rules/update.ts";
import {
  branchOf,
  branchOfTry,
  lineOfTry,
  refsOf,
  standingTaskId,
  topLineOf,
} from "../store/records/run.ts";
import { filesOf, type Task, type Update } from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { paragraphs } from "../text.ts";
import { UNCOMMITTED_SUBJECT } from "../workspace/checkout.ts";
import type { Commit, Merge, Treeish } from "../workspace/repository.ts";

/** Changes to merge into the work: those from the first commit to the second. */
type Move = readonly [from: Commit, to: Commit];

/** False if there was nothing to merge, or the work cannot be saved until the worker mends it. */
export async function stepUpdate(lease: Lease): Promise<boolean> {
  const { stage, update, files } = lease.task;
  if (files === null) return false;
  if (stage.kind !== "work" && stage.kind !== "merge") return false;
  if (stage.kind === "merge" && (await mergeOwnCommits(lease))) return true;
  return update?.state === "due" && mergeUpdate(lease, update);
}

async function mergeUpdate(lease: Lease, update: Update): Promise<boolean> {
  const { commit, name } = update;
  const { snapshot, unsaved } = await trySnapshot(lease);
  if (unsaved !== undefined) return false;
  await followBranch(lease);
  const top = topLineOf(lease.run, lease.task);
  const files = filesOf(lease.task);
  const tip = isBetweenLines(lease) ? (files.replaced ?? top.line) : top.line;
  const { from, base } = await newBase(lease, { base: top.base, tip, commit }, update.from);
  const { tree, conflicts } = await mergeAll(lease, snapshot, [
    [files.base, top.line],
    [from, base],
  ]);
  const repository = await lease.repository();
  const before = await repository.treeOf(snapshot);
  const merged = await commitOn(lease, tree, base);
  await lease.write(async (tx, task) => {
    takeInBase(tx.run, task, { base, snapshot: merged, tip });
    tx.log(task, {
      kind: "notice",
      text: `Merged ${name} at ${commit.slice(0, 7)} into the work.`,
    });
    const passed = stillPassed(task, before);
    const state = conflicts.length > 0 ? "told" : "merged";
    // Another may have been asked for meanwhile, and is then still due.
    if (task.update?.commit === commit)
      task.update = { commit, name, state, passed: passed && { ...passed, tree } };
    const cause = paragraphs(wordUpdate(name), "Some of them conflict with your work.");
    await giveToWorker(tx, task, conflicts, cause);
  });
  return true;
}

/** The base that the run gets, and the commit from which to merge it in. */
async function newBase(
  lease: Lease,
  ends: Record<"base" | "tip" | "commit", Commit>,
  from: Commit | undefined,
): Promise<Record<"from" | "base", Commit>> {
  // What the forge's branch lacks of the base is in the pull request, and stays there.
  if (from !== undefined) return { from, base: ends.commit };
  const { shared, committed } = await lease.effects.checkout.overlapOf(lease.run, ends);
  const isDraft = shared === ends.base && committed !== ends.base;
  const base = isDraft
    ? await withUncommitted(lease, [committed, ends.base], ends.commit)
    : ends.commit;
  await (await lease.repository()).publish(`${refsOf(lease.run)}/bases/${base}`, base);
  return { from: shared, base };
}

/** A `working-tree` base keeps its uncommitted changes, except where the commit has others. */
async function withUncommitted(lease: Lease, [from, to]: Move, commit: Commit): Promise<Commit> {
  const repository = await lease.repository();
  const merged = await repository.merge(from, to, commit, SIDES);
  const tree = await repository.withFilesFrom(merged.tree, commit, merged.conflicts);
  if (tree === (await repository.treeOf(commit))) return commit;
  return repository.commit(tree, [commit], UNCOMMITTED_SUBJECT);
}

/** While the line is the new base, what the person adds to the run's branch joins the work instead. */
async function mergeOwnCommits(lease: Lease): Promise<boolean> {
  const { run, task } = lease;
  if (!isBetweenLines(lease)) return false;
  const [branch, { published }] =
    task.id === standingTaskId(run)
      ? [branchOf(run), run]
      : [branchOfTry(run, task.id), lineOfTry(run, task.id)];
  const tip = await movedTip(lease, branch, published);
  if (tip === undefined || published === null) return false;
  const { snapshot, unsaved } = await trySnapshot(lease);
  if (unsaved !== undefined) return false;
  const { tree, conflicts } = await mergeAll(lease, snapshot, [[published, tip]]);
  const merged = await commitOn(lease, tree, filesOf(task).base);
  await lease.write((tx, task) => {
    takeInBranch(tx.run, task, { snapshot: merged, tip });
    return giveToWorker(tx, task, conflicts, "The person's own commits conflict with your work.");
  });
  return true;
}

async function mergeAll(lease: Lease, work: Treeish, moves: readonly Move[]): Promise<Merge> {
  const repository = await lease.repository();
  let merged: Merge = { tree: await repository.treeOf(work), conflicts: [] };
  for (const [from, to] of moves) {
    const { tree, conflicts } = await repository.merge(from, merged.tree, to, SIDES);
    merged = { tree, conflicts: [...new Set([...merged.conflicts, ...conflicts])] };
  }
  return merged;
}

async function commitOn(lease: Lease, tree: Merge["tree"], base: Commit): Promise<Commit> {
  const repository = await lease.repository();
  if (tree === (await repository.treeOf(base))) return base;
  return repository.commit(tree, [base], `Unchecked work on: ${lease.task.spec.title}`);
}

/** A conflict costs no fix. */
async function giveToWorker(
  tx: Transaction,
  task: Task,
  conflicts: string[],
  cause: string,
): Promise<void> {
  if (conflicts.length === 0) return;
  const text = noteConflicts(tx, task, conflicts, cause);
  if (task.stage.kind === "work") return post(tx, task, { kind: "feedback", text });
  await post(tx, task, {
    kind: "feedback",
    text: `${text} Then report again on the whole task. ${OR_GIVE_UP}`,
  });
  await returnToWork(tx, task);
}
