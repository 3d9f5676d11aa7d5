// A discard has two ends in the store. From the first, nothing sets the run going again. Only the
// second takes it off the board, so that a discard which was cut off is still the newest run.

import { refuse } from "../errors.ts";
import type { Run } from "../store/records/run.ts";
import { ROOT } from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import type { Commit } from "../workspace/repository.ts";
import { close } from "./stages.ts";

export async function beginDiscard(tx: Transaction): Promise<void> {
  tx.run.discard ??= { commit: null, isFinished: false };
  await close(tx, await tx.task(ROOT), { status: "stopped", text: "A person discarded the run." });
}

/** The first is final: a discard that is repeated may find less, since some of it is deleted. */
export function recordDiscarded({ run }: Transaction, commit: Commit | null): void {
  if (run.discard !== undefined) run.discard.commit ??= commit;
}

export function finishDiscard(tx: Transaction): void {
  if (tx.run.discard?.isFinished !== false) return;
  tx.run.discard.isFinished = true;
  tx.log(null, { kind: "notice", text: wordDiscarded(tx.run) });
}

export function requireNotDiscarded(run: Run): void {
  if (run.discard !== undefined) refuse(wordDiscarded(run));
}

function wordDiscarded({ id, discard }: Run): string {
  if (!discard?.isFinished)
    return `Run ${id} is being discarded. If that was cut off, \`muster discard ${id}\` finishes it.`;
  if (discard.commit === null) return `Run ${id} was discarded. It had changed nothing.`;
  return `Run ${id} was discarded. To go on from its work, use \`muster run --from ${discard.commit.slice(0, 12)} "..."\`.`;
}
