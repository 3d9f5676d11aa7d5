import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, lstatSync, renameSync, type Stats, writeFileSync } from "node:fs";
import { lstat, readdir, readFile, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { codeOf, MusterError, messageOf } from "../errors.ts";
import { fullDiskIn, throwFault } from "../machine-faults.ts";
import { below, foldersOf } from "./paths.ts";

/** For the report of a failure, which does not always name its cause. */
export function throwIfDiskIsFull(report: string, place: string): void {
  throwFault(fullDiskIn(report, place));
}

/** Runs `work`, which writes under `place`, and words a full disk for the person. */
export async function writingTo<T>(place: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof MusterError)) throwIfDiskIsFull(messageOf(error), place);
    throw error;
  }
}

/** Undefined if the operation failed because its file does not exist. */
export async function unlessMissing<T>(operation: Promise<T>): Promise<T | undefined> {
  try {
    return await operation;
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** Like the small writes here, it is done in place: a trip through Node's threads costs more. */
export function statOf(path: string | Buffer): Promise<Stats | undefined> {
  return unlessMissing(Promise.resolve().then(() => lstatSync(path, { throwIfNoEntry: false })));
}

export function readIfPresent(path: string, encoding: BufferEncoding): Promise<string | undefined> {
  return unlessMissing(readFile(path, encoding));
}

export interface SizedFile {
  path: string;
  bytes: number;
}

export async function sizeOf(path: string): Promise<number> {
  const stats = await unlessMissing(lstat(path));
  if (!stats?.isDirectory()) return stats?.size ?? 0;
  const names = (await unlessMissing(readdir(path))) ?? [];
  const sizes = await Promise.all(names.map((name) => sizeOf(join(path, name))));
  return sizes.reduce((sum, size) => sum + size, 0);
}

/** The largest file at or below any of these paths. */
export async function largestFileIn(paths: readonly string[]): Promise<SizedFile | undefined> {
  let largest: SizedFile | undefined;
  for (const path of paths) {
    const stats = await statOf(path).catch(() => undefined);
    const names = stats?.isDirectory() ? await readdir(path).catch(() => []) : undefined;
    const found = names
      ? await largestFileIn(names.map((name) => join(path, name)))
      : { path, bytes: stats?.size ?? 0 };
    if (found && found.bytes > (largest?.bytes ?? 0)) largest = found;
  }
  return largest;
}

export function removeAll(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 3 });
}

/** Lends `work` an unused path in `folder`, and removes whatever is there afterwards. */
export async function withTempPath<T>(
  folder: string,
  work: (path: string) => Promise<T>,
): Promise<T> {
  const path = join(folder, `tmp-${randomUUID()}`);
  try {
    return await work(path);
  } finally {
    if (existsSync(path)) await removeAll(path);
  }
}

/** A reader sees the old content or the new, never a part. */
export function replaceFile(path: string, content: string | Buffer): Promise<void> {
  return withTempPath(join(path, ".."), async (temp) => {
    writeFileSync(temp, content);
    renameSync(temp, path);
  });
}

/** Moves a finished folder into place, unless another process has put its own there first. */
export async function placeFolder(finished: string, path: string): Promise<void> {
  try {
    await rename(finished, path);
  } catch (error) {
    if (codeOf(error) !== "ENOTEMPTY" && codeOf(error) !== "EEXIST") throw error;
  }
}

/** What is at `path`, or else the file or link that stands where it needs a folder. */
export function lookAt(root: string, path: string): { stats?: Stats; obstacle?: string } {
  const statsOf = (at: string): Stats | undefined =>
    lstatSync(below(root, at), { throwIfNoEntry: false });
  for (const folder of foldersOf(path)) {
    const stats = statsOf(folder);
    if (!stats) return {};
    if (!stats.isDirectory()) return { obstacle: folder };
  }
  return { stats: statsOf(path) };
}

/** Go's module cache, among others, makes folders that their owner cannot write to. */
export async function removeEvenIfReadOnly(directory: string): Promise<void> {
  try {
    await removeAll(directory);
  } catch (error) {
    if (codeOf(error) !== "EACCES") throw error;
    await promisify(execFile)("chmod", ["-R", "u+rwX", directory]);
    await removeAll(directory);
  }
}
