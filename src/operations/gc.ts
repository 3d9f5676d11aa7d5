import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { ageMs } from "../clock.ts";
import { messageOf } from "../errors.ts";
import { isDiskFull } from "../machine-faults.ts";
import { loseWorkspace } from "../rules/files.ts";
import { noteTrouble } from "../rules/waits.ts";
import { durationMs } from "../settings/duration.ts";
import { codeCacheOf } from "../settings/home.ts";
import type { Run } from "../store/records/run.ts";
import { copyNamesOf, hasLanded, ROOT, type Task } from "../store/records/task.ts";
import type { Freed } from "../views/api.ts";
import type { SizedFile } from "../workspace/disk.ts";
import {
  removeAll,
  removeEvenIfReadOnly,
  sizeOf,
  statOf,
  unlessMissing,
} from "../workspace/disk.ts";
import { GitError } from "../workspace/git.ts";
import type { RunRepository } from "../workspace/repository.ts";
import { pruneSetupCache } from "../workspace/setup-cache.ts";
import type { Context } from "./context.ts";
import { operation } from "./context.ts";
import { hasRepository } from "./health.ts";
import { packageCacheOf, resultCacheOf, setupCacheOf } from "./real-effects.ts";
import { clearRemoteRefs } from "./remote-runs.ts";

export const gc = operation(
  z.object({ olderThan: z.string().default("7d") }),
  async (context, { olderThan }): Promise<Freed> => {
    const { engine, home } = context;
    const leastMs = durationMs(olderThan);
    const isOld = (at: number): boolean => ageMs(at, engine.clock.now()) >= leastMs;
    const freed: Freed = {
      bytes: await pruneSetupCache(setupCacheOf(home), leastMs),
      runs: [],
    };
    for (const folder of [codeCacheOf(home), resultCacheOf(home)])
      freed.bytes += await pruneFiles(folder, isOld);
    const { old, unused } = await sortRuns(context, isOld);
    // Caches go first: on a full disk, clearing a run needs the space that they free.
    for (const checkout of unused) {
      freed.bytes += await sizeOf(packageCacheOf(home, checkout));
      await removeEvenIfReadOnly(packageCacheOf(home, checkout));
    }
    const kept: SizedFile[] = [];
    for (const run of old) {
      // One remote that cannot be reached must not keep the other runs on the disk.
      await clearRemoteRefs(context, run).catch((error) =>
        engine.store.write(run.id, (tx) =>
          noteTrouble(tx, `Its refs stay on the remote. ${messageOf(error)}`),
        ),
      );
      const bytes = await clear(context, run);
      freed.bytes += bytes;
      if (bytes > 0) freed.runs.push(run.id);
      kept.push(...(await workspacesIn(engine.folderOf(run))));
    }
    return kept.length > 0 ? { ...freed, kept } : freed;
  },
);

type IsOld = (at: number) => boolean;

/** The runs that ended long enough ago, and the checkouts that have no others. */
async function sortRuns(
  { engine }: Context,
  isOld: IsOld,
): Promise<{ old: Run[]; unused: Set<string> }> {
  const old: Run[] = [];
  const inUse = new Set<string>();
  for (const run of await engine.store.read((reader) => reader.runs(null))) {
    const root = await engine.store.read((reader) => reader.findTask(run.id, ROOT));
    if (root?.endedAt && isOld(root.endedAt)) old.push(run);
    else inUse.add(run.checkout);
  }
  return {
    old,
    unused: new Set(old.map(({ checkout }) => checkout).filter((path) => !inUse.has(path))),
  };
}

async function workspacesIn(folder: string): Promise<SizedFile[]> {
  const names = (await unlessMissing(readdir(join(folder, "work")))) ?? [];
  const paths = names.map((name) => join(folder, "work", name));
  return Promise.all(paths.map(async (path) => ({ path, bytes: await sizeOf(path) })));
}

/** Removes the files below `folder` that are old. Gives the bytes freed. */
async function pruneFiles(folder: string, isOld: IsOld): Promise<number> {
  let freed = 0;
  for (const name of (await unlessMissing(readdir(folder, { recursive: true }))) ?? []) {
    const stats = await statOf(join(folder, name));
    if (!stats?.isFile() || !isOld(stats.mtimeMs)) continue;
    await removeAll(join(folder, name));
    freed += stats.size;
  }
  return freed;
}

/** The run's git directory stays, since a resume starts from it. Gives the bytes freed. */
async function clear(context: Context, run: Run): Promise<number> {
  const folder = context.engine.folderOf(run);
  const before = await sizeOf(folder);
  for (const name of ["output", "trash"]) await removeEvenIfReadOnly(join(folder, name));
  // Without the person's repository no workspace is on a ref, so each is left.
  if (existsSync(join(folder, "work")) && hasRepository(run)) {
    await removeCopies(context, run).catch((error) => {
      // Nor is one known to be where git fails, and that must not keep other runs on the disk.
      if (!(error instanceof GitError || isDiskFull(error))) throw error;
    });
  }
  return Math.max(0, before - (await sizeOf(folder)));
}

async function removeCopies({ engine, signal }: Context, run: Run): Promise<void> {
  const repository = await engine.repository(run, signal);
  for (const task of await engine.store.read((reader) => reader.tasks(run.id))) {
    if (task.files === null || task.stage.kind !== "ended") continue;
    for (const name of copyNamesOf(task)) await repository.copy(name).remove();
    const hasMoved = (task.lease.home ?? engine.process.home) !== engine.process.home;
    if (!hasMoved && !(await isSaved(repository, task))) continue;
    const isStillEnded = await engine.store.write(run.id, async (tx) => {
      const latest = await tx.task(task.id);
      const isSame = latest.endedAt === task.endedAt && latest.lease.number === task.lease.number;
      if (!isSame || (await engine.presence.isAlive(tx, latest.lease.holder))) return false;
      loseWorkspace(latest);
      return true;
    });
    if (isStillEnded) await repository.copy(`work/${task.id}`).remove();
  }
}

/** Work is never deleted before it is on a ref, not even what a person added to a workspace. */
async function isSaved(repository: RunRepository, task: Task): Promise<boolean> {
  const copy = repository.copy(`work/${task.id}`);
  if (!(await copy.exists())) return true;
  if (task.visit !== undefined) {
    const edits = await copy.edits().catch(() => undefined);
    if (edits === undefined || edits.from !== edits.to) return false;
  }
  if (hasLanded(task) || task.readOnly || task.files?.workspace !== "ready") return true;
  const tree = await copy.peek().catch(() => undefined);
  return tree === (await repository.treeOf(task.files.snapshot));
}
