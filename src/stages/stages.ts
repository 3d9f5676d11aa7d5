import type { Lease } from "../effects.ts";
import type { Stage, StageOf } from "../store/records/task.ts";
import { stepCheck } from "./check.ts";
import { stepClose } from "./close.ts";
import { stepDeliver } from "./deliver.ts";
import { stepFollow } from "./follow.ts";
import { stepLand } from "./land.ts";
import { stepMerge } from "./merge.ts";
import { stepReview } from "./review.ts";
import { stepUpdate } from "./update.ts";
import { stepWork } from "./work.ts";

type Kind = Exclude<Stage["kind"], "pending" | "ended">;

/**
 * The step of each stage, in the order that a task goes through them. A step does its effects first,
 * and then moves the task on in one transaction. So after a crash at any point it is simply taken
 * again, and each must be safe to repeat.
 */
const STAGES: { [Each in Kind]: (lease: Lease, stage: StageOf<Each>) => Promise<void> } = {
  work: stepWork,
  merge: stepMerge,
  check: stepCheck,
  review: stepReview,
  land: stepLand,
  deliver: stepDeliver,
  follow: stepFollow,
  close: stepClose,
};

/** Takes one step of the stage that the task is in. */
export async function takeStep(lease: Lease): Promise<void> {
  const { stage } = lease.task;
  lease.signal.throwIfAborted();
  if (await stepUpdate(lease)) return;
  if (stage.kind !== "pending" && stage.kind !== "ended") await stepOf(stage.kind)(lease, stage);
}

function stepOf<Each extends Kind>(
  kind: Each,
): (lease: Lease, stage: StageOf<Each>) => Promise<void> {
  return STAGES[kind];
}
