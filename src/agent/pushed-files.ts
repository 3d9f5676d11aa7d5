import { snapshotOrLast } from "../engine/workspace.ts";
import { filesOf, type Task } from "../records/task.ts";
import type { Turn } from "./turn.ts";

/**
 * In a run with a remote, another machine must be able to rebuild what the history describes. So
 * this pushes a worker's files, and gives what records them, for the transaction that saves the step.
 */
export async function pushFiles({ lease, duties }: Turn): Promise<(task: Task) => void> {
  if (lease.run.remote === undefined || duties.role !== "worker") return () => {};
  const snapshot = await snapshotOrLast(lease);
  return (task) => {
    filesOf(task).snapshot = snapshot;
  };
}
