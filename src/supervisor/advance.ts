import { stepWorker } from "../agent/worker.ts";
import type { Engine } from "../engine/engine.ts";
import { Lease, Superseded } from "../engine/lease.ts";
import { ownerOf } from "../engine/places.ts";
import { messageOf } from "../errors.ts";
import { close } from "../plan/endings.ts";
import { post } from "../plan/inbox.ts";
import { isLive } from "../records/attempt.ts";
import type { Task } from "../records/task.ts";
import { StoreError } from "../store/database.ts";
import { stepMerge } from "../verify/candidate.ts";
import { stepCheck } from "../verify/check-stage.ts";
import { removeCopies, stepLand } from "../verify/land-stage.ts";
import { stepReview } from "../verify/review.ts";
import type { StepOutcome } from "../views/api.ts";
import { isDiskFull } from "../workspace/disk.ts";
import { RemoteError } from "../workspace/remote.ts";
import { stepClose } from "./close-stage.ts";

export interface Advancing {
  run: string;
  task: string;
  /** Drops the step under way, and leaves the task ready to go on. */
  signal: AbortSignal;
  /** Asked after each step that leaves more to do. By default there is one step. */
  goesOn?: () => boolean;
}

/** The one call behind starting, resuming after a crash and stepping by hand. */
export async function advance(engine: Engine, advancing: Advancing): Promise<StepOutcome> {
  const key = `${advancing.run}/${advancing.task}`;
  if (engine.leases.has(key)) return "already-driven";
  engine.leases.set(key, null);
  try {
    return await engine.presence.during(async () => {
      const taken = await Lease.take(engine, advancing.run, advancing.task);
      if (typeof taken === "string") return taken;
      engine.leases.set(key, taken.lease);
      return drive(taken, advancing);
    });
  } finally {
    engine.leases.delete(key);
  }
}

async function drive(
  { lease, inherited, moved }: { lease: Lease; inherited: boolean; moved: boolean },
  { signal, goesOn }: Advancing,
): Promise<StepOutcome> {
  const before = structuredClone(lease.task);
  signal.addEventListener("abort", lease.abort);
  try {
    if (signal.aborted) lease.abort();
    if (inherited) await endLeftovers(lease);
    // This machine may still have a copy from when it had the task before.
    if (moved && lease.task.files !== null) await removeCopies(lease, ["check"]);
    do await step(lease);
    while (lease.task.wakeAt !== null && lease.task.waiting === null && goesOn?.());
  } catch (error) {
    if (!(error instanceof Superseded || lease.signal.aborted)) await failWith(lease, error);
    if (lease.isLost)
      await lease.engine.openShells.close(ownerOf(lease.engine, lease.run, before.id));
  } finally {
    signal.removeEventListener("abort", lease.abort);
    await lease.release();
  }
  return outcomeOf(before, lease.task);
}

async function step(lease: Lease): Promise<void> {
  const { stage } = lease.task;
  lease.signal.throwIfAborted();
  switch (stage.kind) {
    case "work":
      return stepWorker(lease);
    case "merge":
      return stepMerge(lease);
    case "check":
      return stepCheck(lease, stage);
    case "review":
      return stepReview(lease, stage);
    case "land":
      return stepLand(lease, stage);
    case "close":
      return stepClose(lease, stage);
    case "pending":
    case "ended":
      return;
  }
}

async function endLeftovers(lease: Lease): Promise<void> {
  const { engine, run, task, terms } = lease;
  const owner = ownerOf(engine, run, task.id);
  await engine.openShells.close(owner);
  await (await engine.shells(run, terms.settings, engine.folderOf(run))).endLeftovers(owner);
  if (!task.worker.hasJobs) return;
  await lease.write((tx, task) => {
    task.worker.hasJobs = false;
    return post(tx, task, {
      kind: "notice",
      text: "Muster was restarted, which ended your background jobs.",
    });
  });
}

/** A fault of this task's alone fails it. One that would fail every task interrupts the run. */
async function failWith(lease: Lease, error: unknown): Promise<void> {
  const { kind } = lease.task.stage;
  if (
    kind === "close" ||
    isDiskFull(error) ||
    error instanceof StoreError ||
    error instanceof RemoteError
  )
    throw error;
  const text = `Muster could not go on with this task: ${messageOf(error)}`;
  const failing = lease.write((tx, task) => close(tx, task, { status: "failed", text }));
  // If the task was taken over or stopped meanwhile, that may be what caused the fault.
  await failing.catch((fault) => (fault instanceof Superseded ? undefined : Promise.reject(fault)));
}

function outcomeOf(before: Task, after: Task): StepOutcome {
  const stateOf = ({ stage, worker, reviewers }: Task): string =>
    JSON.stringify([stage, worker, reviewers]);
  const hasEnded = isLive(before.worker.attempt) && !isLive(after.worker.attempt);
  if (hasEnded || after.stage.kind === "ended") return "ended";
  if ([after.worker, ...after.reviewers].some(({ call }) => call?.state === "held")) return "held";
  return stateOf(before) === stateOf(after) ? "nothing-due" : "stepped";
}
