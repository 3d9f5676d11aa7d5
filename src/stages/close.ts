import { join } from "node:path";
import {
  commitWork,
  discardCopies,
  ownerOf,
  trySnapshot,
  withOwnLine,
} from "../agent/workspace.ts";
import type { Lease } from "../effects.ts";
import { messageOf } from "../errors.ts";
import { MachineFault } from "../machine-faults.ts";
import { saveWorkspace, wordUnsaved } from "../rules/files.ts";
import { failDelivery, finish } from "../rules/stages.ts";
import { childCanMove, park } from "../rules/waits.ts";
import { lineOfTry, refsOf, standingTaskId, topLineOf } from "../store/records/run.ts";
import type { StageOf, Task } from "../store/records/task.ts";
import {
  doesWholeAsk,
  filesOf,
  hasPassed,
  isBeingStopped,
  isTry,
  TRIALS,
} from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { paragraphs } from "../text.ts";
import { copyPrepared } from "./ahead.ts";
import { proposeIfWanted } from "./deliver.ts";

/** The `close` stage: nothing is left running, and the work is on a ref before the task ends. */
export async function stepClose(lease: Lease, { ending }: StageOf<"close">): Promise<void> {
  const { effects, run, task } = lease;
  await effects.openShells.close(ownerOf(lease));
  if (!(await lease.write(childrenHaveEnded))) return;
  await copyPrepared(lease);
  if (hasPassed(task)) {
    await discardCopies(lease, ["work", "check", ...TRIALS]);
    return lease.write((tx, task) => finish(tx, task, ending));
  }
  const unsaved = await keepWork(lease);
  if (task.parent === null && run.remote === undefined) await proposeIfWanted(lease);
  await discardCopies(lease, ["check", ...TRIALS]);
  const text = paragraphs(ending.text, unsaved && wordUnsaved(unsaved));
  await lease.write((tx, task) => finish(tx, task, { ...ending, text }));
}

async function childrenHaveEnded(tx: Transaction, task: Task): Promise<boolean> {
  if (!(await childCanMove(tx, task))) return true;
  park(tx, task, { on: "all-children" });
  return false;
}

/** Puts unfinished work on a ref. Gives what kept the newest of it out, if anything did. */
async function keepWork(lease: Lease): Promise<string | undefined> {
  const repository = await lease.repository();
  const { base } = filesOf(lease.task);
  const saving = await trySnapshot(lease);
  const { tree } = await withOwnLine(lease, saving.snapshot);
  const hasWork = tree !== (await repository.treeOf(base));
  const kept = hasWork ? `${refsOf(lease.run)}/kept/${lease.task.id}` : null;
  if (kept !== null) await repository.publish(kept, await commitWork(lease, tree, saving.snapshot));
  const from = topLineOf(lease.run, lease.task).base;
  const size = doesWholeAsk(lease.task) && hasWork ? await repository.diffSize(from, tree) : null;
  await lease.write((tx, task) => {
    saveWorkspace(tx, task, saving);
    task.kept = kept;
    task.worker.attempt.kept = kept;
    if (isTry(task)) lineOfTry(tx.run, task.id).size = size;
    if (task.id === standingTaskId(tx.run)) tx.run.size = size;
  });
  return saving.unsaved;
}

/**
 * For a task that met a fault while it was ending. A stop waits for such a task, and a disk may stay
 * full or a remote out of reach for hours, so there it ends with what it has. Its workspace stays,
 * for a resume to go on from. False if it must be tried again.
 */
export async function endRegardless(
  tx: Transaction,
  task: Task,
  { effects }: Lease,
  fault: unknown,
): Promise<boolean> {
  const { stage } = task;
  const isRemote = tx.run.remote !== undefined;
  const mustEnd = isRemote || (isBeingStopped(task) && fault instanceof MachineFault);
  if (!mustEnd || (await childCanMove(tx, task))) return false;
  if (stage.kind === "deliver" && stage.isStopped) await failDelivery(tx, task, messageOf(fault));
  else if (stage.kind === "close") {
    const workspace = join(effects.folderOf(tx.run), "work", task.id);
    const [who, where] = isRemote
      ? [`The machine ${effects.process.home}`, "on that machine, "]
      : ["Muster", ""];
    const isKept = !hasPassed(task) || isRemote;
    const text = paragraphs(
      stage.ending.text,
      !hasPassed(task) && `${who} could not put the work on a ref. ${messageOf(fault)}`,
      isKept &&
        filesOf(task).workspace !== "absent" &&
        `The files stay ${where}in ${workspace}.${isRemote ? "" : ` \`muster shell ${task.run}/${task.id}\` opens it.`}`,
    );
    await finish(tx, task, { ...stage.ending, text });
  } else return false;
  return true;
}
