import { discardCopies, endLeftovers, ownerOf } from "../agent/workspace.ts";
import type { Lease } from "../effects.ts";
import { MusterError, messageOf, stackOf } from "../errors.ts";
import { post } from "../rules/inbox.ts";
import { close } from "../rules/stages.ts";
import { endRegardless } from "../stages/close.ts";
import { isMachineFault } from "../stages/deliver.ts";
import { takeStep } from "../stages/stages.ts";
import { Changes, lookingWhile } from "../store/changes.ts";
import { StoreError } from "../store/database.ts";
import type { DueTask, Reader } from "../store/reader.ts";
import { isLive } from "../store/records/agent.ts";
import type { StepOutcome, Task } from "../store/records/task.ts";
import { ENDING_STAGES, TRIALS } from "../store/records/task.ts";
import { type Engine, HeldLease, Superseded } from "./lease.ts";

interface Advancing {
  run: string;
  task: string;
  /** Drops the step under way, and leaves the task ready to go on. */
  signal: AbortSignal;
  /** Asked after each step that leaves more to do. By default there is one step. */
  goesOn?: () => boolean;
}

/** The one call behind starting, resuming after a crash and stepping by hand. */
export function advance(engine: Engine, advancing: Advancing): Promise<StepOutcome> {
  return withLease(engine, advancing, "steps", (lease) => drive(lease, advancing));
}

/** Does `work` with a task's files, in whatever stage it is, and takes none of its steps. */
export async function whileHolding<T>(
  engine: Engine,
  holding: Advancing,
  work: (lease: Lease) => Promise<T>,
): Promise<T | "already-driven"> {
  const { signal } = holding;
  const result = await withLease(engine, holding, "visit", async (lease) => {
    signal.addEventListener("abort", lease.abort);
    try {
      await shutOutEarlierHolders(lease);
      return { value: await work(lease) };
    } finally {
      signal.removeEventListener("abort", lease.abort);
      await lease.release();
    }
  });
  return typeof result === "string" ? "already-driven" : result.value;
}

/** As `whileHolding`, but waits for another holder to leave. */
export async function onceHolding<T>(
  engine: Engine,
  holding: Advancing,
  work: (lease: Lease) => Promise<T>,
): Promise<T> {
  for (;;) {
    holding.signal.throwIfAborted();
    const result = await whileHolding(engine, holding, work);
    if (result !== "already-driven") return result;
    await engine.clock.sleep(POLL_MS, holding.signal);
  }
}

async function withLease<T>(
  engine: Engine,
  { run, task }: Advancing,
  purpose: "steps" | "visit",
  use: (lease: HeldLease) => Promise<T>,
): Promise<T | "already-driven" | "nothing-due"> {
  const key = `${run}/${task}`;
  if (engine.leases.has(key)) return "already-driven";
  engine.leases.set(key, null);
  try {
    return await engine.presence.during(async () => {
      const lease = await HeldLease.take(engine, run, task, purpose);
      if (typeof lease === "string") return lease;
      engine.leases.set(key, lease);
      return use(lease);
    });
  } finally {
    engine.leases.delete(key);
  }
}

async function drive(lease: HeldLease, { signal, goesOn }: Advancing): Promise<StepOutcome> {
  const before = structuredClone(lease.task);
  signal.addEventListener("abort", lease.abort);
  try {
    if (signal.aborted) lease.abort();
    await shutOutEarlierHolders(lease);
    do {
      // A task that is ending must be able to, whatever is wrong with the machine.
      if (!ENDING_STAGES.includes(lease.task.stage.kind)) lease.effects.health.require(lease.run);
      await takeStep(lease);
    } while (lease.task.wakeAt !== null && lease.task.waiting === null && goesOn?.());
  } catch (error) {
    if (!(error instanceof Superseded || lease.signal.aborted)) await afterFault(lease, error);
    if (lease.isLost) await lease.effects.openShells.close(ownerOf(lease));
  } finally {
    signal.removeEventListener("abort", lease.abort);
    await lease.release();
  }
  return outcomeOf(before, lease.task);
}

/** An earlier holder may only be frozen, so it loses its way to the files before they are used. */
async function shutOutEarlierHolders(lease: HeldLease): Promise<void> {
  const { effects, run, task, fence, takeover } = lease;
  if (!(await effects.raiseFence(run, fence))) {
    lease.isLost = true;
    throw new Superseded();
  }
  if (takeover.isInherited)
    await Promise.all((["work", ...TRIALS] as const).map((kind) => endLeftovers(lease, kind)));
  if (takeover.hasMoved && task.files !== null) await discardCopies(lease, ["check"]);
  if (!takeover.isInherited || !task.worker.hasJobs) return;
  await lease.write((tx, task) => {
    task.worker.hasJobs = false;
    return post(tx, task, {
      kind: "notice",
      text: "Muster was restarted, which ended your background jobs.",
    });
  });
}

/** A fault of this task's alone fails it. One that would fail every task interrupts the run. */
async function afterFault(lease: Lease, thrown: unknown): Promise<void> {
  if (thrown instanceof StoreError) throw thrown;
  const error = isMachineFault(thrown) ? thrown : await lease.effects.health.explain(lease, thrown);
  const cause = messageOf(error);
  const handling = lease.write(async (tx, task) => {
    if (!(error instanceof MusterError))
      tx.log(task, { kind: "fault", text: cause, stack: stackOf(error) });
    if (ENDING_STAGES.includes(task.stage.kind)) return endRegardless(tx, task, lease, error);
    if (isMachineFault(error)) return false;
    const text = `Muster could not go on with this task: ${cause}`;
    await close(tx, task, { status: "failed", text });
    return true;
  });
  // If the task was taken over or stopped meanwhile, that may be what caused the fault.
  if (!(await handling.catch((failure) => failure instanceof Superseded))) throw error;
}

function outcomeOf(before: Task, after: Task): StepOutcome {
  const stateOf = ({ stage, worker, reviewers }: Task): string =>
    JSON.stringify([stage, worker, reviewers]);
  const hasEnded = isLive(before.worker.attempt) && !isLive(after.worker.attempt);
  if (hasEnded || after.stage.kind === "ended") return "ended";
  if ([after.worker, ...after.reviewers].some(({ call }) => call?.state === "held")) return "held";
  return stateOf(before) === stateOf(after) ? "nothing-due" : "stepped";
}

/** While `work` runs, a stop or a withdrawal from any process ends the steps that it concerns. */
export function heedingStops<T>(engine: Engine, run: string, work: () => Promise<T>): Promise<T> {
  const look = async (): Promise<void> => {
    if (engine.leases.size > 0)
      await engine.store.read((reader) => abortSuperseded(engine, reader, run));
  };
  return lookingWhile(engine, run, look, work);
}

/** Ends this process's steps on the run's tasks that have been stopped or withdrawn. */
export async function abortSuperseded(
  { leases, presence }: Engine,
  reader: Reader,
  run: string,
): Promise<void> {
  for (const { id, epoch } of await reader.epochs(run, presence.id)) {
    leases.get(`${run}/${id}`)?.abortUnless(epoch);
  }
}

const POLL_MS = 250;
const AT_ONCE = 8;

/** Resolves when no task of the run is ending. Takes those steps itself where nobody else does. */
export async function finishClosing(
  engine: Engine,
  run: string,
  signal: AbortSignal,
): Promise<void> {
  const changes = new Changes(
    engine.store,
    engine.clock,
    (change) => change.run === run && change.stirs,
  );
  try {
    while (!signal.aborted) {
      // A closing task that is parked waits for a child that is closing and due.
      const due = await engine.store.read(async (reader) =>
        reader.dueTasks(run, await reader.time(), AT_ONCE),
      );
      const closing = due.filter(({ stage }) => ENDING_STAGES.includes(stage));
      if (closing.length === 0) return;
      // Only the machine that has a workspace can end its processes and save its files.
      const machines = await engine.store.read((reader) => reader.machines());
      const unserved = closing.filter(
        ({ home }) => !machines.some((machine) => machine.home === home),
      );
      await stepEach(unserved, ({ id }) => advance(engine, { run, task: id, signal }));
      await changes.next(POLL_MS, signal);
    }
  } finally {
    changes.close();
  }
}

/** One step can take the last of the disk for a moment, so each that fails gets a try by itself. */
async function stepEach(
  tasks: readonly DueTask[],
  step: (task: DueTask) => Promise<unknown>,
): Promise<void> {
  const results = await Promise.allSettled(tasks.map(step));
  for (const [at, task] of tasks.entries())
    if (results[at]?.status === "rejected") await step(task);
}
