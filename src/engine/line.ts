import { isRefusal, MusterError } from "../errors.ts";
import { consume, post } from "../plan/inbox.ts";
import { filesOf, type Task } from "../records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { bullets, firstLine, paragraphs } from "../text.ts";
import type { Commit, Merge } from "../workspace/repository.ts";
import type { Lease } from "./lease.ts";
import { commitWork, readyWorkspace, takeSnapshot } from "./workspace.ts";

/** Takes the messages that the worker may hear now from its inbox, and words them. */
export type Hear = (kind?: "outcome" | "answer") => Promise<string>;

/** A snapshot of the task's, with what has landed on its own line since. */
export async function withOwnLine(lease: Lease, snapshot: Commit): Promise<Merge> {
  const { shared, line } = filesOf(lease.task);
  const repository = await lease.engine.repository(lease.run);
  if (shared === line) return { tree: await repository.treeOf(snapshot), conflicts: [] };
  return repository.merge(shared, snapshot, line, ["yours", "landed"]);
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
  let snapshot: Commit;
  try {
    snapshot = await takeSnapshot(lease);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return `What your tasks landed cannot be merged into your workspace yet. ${error.message}`;
  }
  const { tree, conflicts } = await withOwnLine(lease, snapshot);
  const merged = await commitWork(lease, tree, snapshot);
  await lease.write(async (tx, task) => {
    const files = filesOf(task);
    Object.assign(files, { snapshot: merged, shared: line, workspace: "stale" });
    if (conflicts.length === 0) return;
    const text = noteConflicts(
      tx,
      task,
      conflicts,
      "What your tasks landed conflicts with your own changes.",
    );
    await post(tx, task, { kind: "notice", text });
  });
  await readyWorkspace(lease);
  return undefined;
}

/** Gives the words for the worker. */
export function noteConflicts(tx: Transaction, task: Task, paths: string[], cause: string): string {
  const files = filesOf(task);
  files.conflicts = [...new Set([...files.conflicts, ...paths])];
  tx.log(task, { kind: "conflict", paths });
  return paragraphs(
    `${cause} The merge is now in your workspace, with conflicts in:\n${bullets(paths)}`,
    "Edit these so that both sides keep their intent, and leave no conflict markers. No git command is needed.",
  );
}

/**
 * Puts the worker's files on its line, for children to start from. The workspace is not touched,
 * since a command may be running in it. Rejects with a `refused` error that the worker can mend.
 */
export async function shareWork(lease: Lease): Promise<void> {
  const repository = await lease.engine.repository(lease.run);
  const snapshot = await takeSnapshot(lease);
  for (let isShared = false; !isShared; ) {
    const { line, shared } = filesOf(lease.task);
    const { tree, conflicts } = await withOwnLine(lease, snapshot);
    if (conflicts.length > 0) {
      const text = `Your changes conflict with what has just landed, in ${conflicts.join(", ")}.`;
      throw new MusterError("refused", `${text} Resolve that first, then delegate again.`);
    }
    if (tree === (await repository.treeOf(line))) return;
    const message = paragraphs(
      firstLine(`Prepare to delegate: ${lease.task.spec.title}`, 72),
      `Muster-Run: ${lease.run.id}\nMuster-Task: ${lease.task.id}\nMuster-Check: none, so this work is unchecked`,
    );
    const next = await repository.commit(tree, [line], message);
    isShared = await lease.write((_, task) => {
      const files = filesOf(task);
      if (files.line !== line) return false;
      Object.assign(files, { line: next, snapshot, shared: shared === line ? next : snapshot });
      return true;
    });
  }
}
