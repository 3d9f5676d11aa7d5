import type { Lease } from "../engine/lease.ts";
import { snapshotOrLast } from "../engine/workspace.ts";
import { anotherTry } from "../plan/waits.ts";
import { filesOf, type Task } from "../records/task.ts";
import { pauseAfter, RemoteError } from "../workspace/remote.ts";
import type { Commit } from "../workspace/repository.ts";
import type { Turn } from "./turn.ts";

/**
 * In a run with a remote, another machine must be able to rebuild what the history describes. So
 * this pushes a worker's files, and gives what records them, for the transaction that saves the step.
 */
export async function pushFiles({ lease, duties }: Turn): Promise<(task: Task) => void> {
  if (lease.run.remote === undefined || duties.role !== "worker") return () => {};
  const snapshot = await snapshotOrLast(lease).catch((error) => keepTrying(lease, error));
  return (task) => {
    filesOf(task).snapshot = snapshot;
  };
}

/** To drop the step would lose its result, so it waits for the remote, until the task is stopped. */
async function keepTrying(lease: Lease, error: unknown): Promise<Commit> {
  if (!(error instanceof RemoteError)) throw error;
  const { process } = lease.engine;
  const wait = anotherTry(error.message);
  const isShown = await lease.write((tx, task) => {
    const text = `The worker ${process.home} cannot push this task's files, and keeps trying.`;
    tx.log(task, { kind: "notice", text: `${text} ${error.message}` });
    task.waiting ??= wait;
    return task.waiting === wait;
  });
  const snapshot = await untilPushed(lease);
  if (isShown) await lease.write((_, task) => Object.assign(task, { waiting: null }));
  return snapshot;
}

async function untilPushed(lease: Lease): Promise<Commit> {
  for (let failures = 1; ; failures++) {
    await lease.engine.clock.sleep(pauseAfter(failures), lease.signal);
    lease.signal.throwIfAborted();
    try {
      return await snapshotOrLast(lease);
    } catch (error) {
      if (!(error instanceof RemoteError)) throw error;
    }
  }
}
