// What the check stage will need, done while the worker works. A fault here shows again in that
// stage, which is the one to deal with it.

import { checksOf } from "../agent/prompts/worker.ts";
import type { Lease } from "../effects.ts";
import { topLineOf } from "../store/records/run.ts";
import { doesWholeAsk, filesOf } from "../store/records/task.ts";
import { benchOf, cleanCopyOf } from "./bench.ts";
import { needsReview } from "./merge.ts";

const BASE = "the base";
const COPY = "the clean copy";

export function workAhead(lease: Lease): void {
  const { task, instructions, settings } = lease;
  if (task.readOnly) return;
  const hasChecks = checksOf(task, instructions).length > 0;
  const start = (name: string, work: (lease: Lease) => Promise<unknown>): void =>
    void lease.beside(name, () => work(lease).catch(() => {}));
  if (hasChecks || needsReview(task, instructions, [])) start(COPY, prepareCopy);
  // A child's base moves with each sibling's landing, and checks that must not overlap would meet
  // the worker's own runs of them.
  if (hasChecks && doesWholeAsk(task) && !settings.serial_checks) start(BASE, checkBase);
}

async function prepareCopy(lease: Lease): Promise<void> {
  await (await cleanCopyOf(lease)).files.prepare(filesOf(lease.task).base);
}

async function checkBase(lease: Lease): Promise<void> {
  await benchOf(lease, await lease.repository()).checkBase(topLineOf(lease.run, lease.task).line);
}

/** The clean copy is free after this. */
export function copyPrepared(lease: Lease): Promise<void> {
  return lease.endOf(COPY);
}

/** All of the task's copies are free after this. */
export async function aheadEnded(lease: Lease): Promise<void> {
  await Promise.all([copyPrepared(lease), lease.endOf(BASE)]);
}
