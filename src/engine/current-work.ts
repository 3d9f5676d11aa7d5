import { isRefusal } from "../errors.ts";
import type { Files, Task } from "../records/task.ts";
import type { RunRepository, Tree } from "../workspace/repository.ts";

/** A task's files as they now stand, with what its children have landed. It needs no lease. */
export async function currentWork(
  repository: RunRepository,
  task: Task,
  files: Files,
): Promise<Tree> {
  const copy = repository.copy(`work/${task.id}`);
  const isLive = files.workspace === "ready" && !task.readOnly && (await copy.exists());
  const orLast = (error: unknown): Tree | Promise<never> =>
    isRefusal(error) ? files.snapshot : Promise.reject(error);
  const own = isLive ? await copy.snapshot().catch(orLast) : files.snapshot;
  return (await repository.merge(files.shared, own, files.line, ["yours", "landed"])).tree;
}
