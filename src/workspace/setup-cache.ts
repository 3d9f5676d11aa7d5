import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import {
  mkdir,
  readdir,
  readFile,
  readlink,
  rename,
  rm,
  symlink,
  utimes,
  writeFile,
} from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";
import {
  obstacleTo,
  placeFolder,
  readIfPresent,
  removeAll,
  sizeOf,
  statOf,
  unlessMissing,
  withTempPath,
  writingTo,
} from "./disk.ts";

/** Describes one cached result. Folder `n` of the list is stored under the name `n`. */
interface Manifest {
  folders: string[];
  /** The copy that it was made in. */
  origin: string;
  /** Links and scripts that hold the origin's path, as pnpm's do. */
  mentions: string[];
}

const MANIFEST = "manifest.json";

function entriesFolder(cacheDirectory: string): string {
  return join(cacheDirectory, "setup");
}

/** Several times faster than `fs.cp`, and it never makes a hard link. */
async function copyFolder(from: string, to: string): Promise<void> {
  await promisify(execFile)("cp", ["-RPp", from, to]);
}

/** An entry appears whole or not at all, and the first of several writers wins. */
export function saveResult(
  cacheDirectory: string,
  key: string,
  origin: string,
  folders: string[],
): Promise<void> {
  const entries = entriesFolder(cacheDirectory);
  return writingTo(cacheDirectory, async () => {
    if (await statOf(join(entries, key))) return;
    await withTempPath(entries, async (temp) => {
      await mkdir(temp, { recursive: true, mode: 0o700 });
      const mentions: string[] = [];
      for (const [number, folder] of folders.entries()) {
        await copyFolder(join(origin, folder), join(temp, String(number)));
        mentions.push(...(await findMentions(origin, folder)));
      }
      const manifest: Manifest = { folders, origin, mentions };
      await writeFile(join(temp, MANIFEST), JSON.stringify(manifest));
      await placeFolder(temp, join(entries, key));
    });
  });
}

/** False if the cache has no usable result under this key. */
export async function restoreResult(
  cacheDirectory: string,
  key: string,
  directory: string,
): Promise<boolean> {
  const entry = join(entriesFolder(cacheDirectory), key);
  const text = await readIfPresent(join(entry, MANIFEST), "utf8");
  if (text === undefined) return false;
  try {
    const { folders, origin, mentions }: Manifest = JSON.parse(text);
    await utimes(entry, new Date(), new Date());
    for (const [number, folder] of folders.entries()) {
      if (await obstacleTo(directory, folder)) return false;
      const target = join(directory, folder);
      await removeAll(target);
      await mkdir(dirname(target), { recursive: true });
      await copyFolder(join(entry, String(number)), target);
    }
    for (const path of mentions) await repoint(join(directory, path), origin, directory);
    return true;
  } catch {
    // The entry is damaged or was just pruned. Setup itself will run, and report any real fault.
    await discard(entry);
    return false;
  }
}

async function findMentions(origin: string, folder: string): Promise<string[]> {
  const found: string[] = [];
  for (const entry of await readdir(join(origin, folder), { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) {
      found.push(...(await findMentions(origin, path)));
    } else if (entry.isSymbolicLink()) {
      if ((await readlink(join(origin, path))).includes(origin)) found.push(path);
    } else if (
      entry.isFile() &&
      (basename(folder) === ".bin" || /^\.(pnpm-|modules)/.test(entry.name))
    ) {
      if ((await readFile(join(origin, path))).includes(origin)) found.push(path);
    }
  }
  return found;
}

async function repoint(path: string, origin: string, directory: string): Promise<void> {
  const moved = (text: string): string => text.replaceAll(origin, () => directory);
  if (!(await statOf(path))?.isSymbolicLink()) {
    return writeFile(path, moved(await readFile(path, "utf8")));
  }
  const link = await readlink(path);
  await rm(path);
  await symlink(moved(link), path);
}

/** Renamed first, so that no reader finds a half-deleted entry. */
async function discard(entry: string): Promise<void> {
  const doomed = join(dirname(entry), `tmp-${randomUUID()}`);
  await unlessMissing(rename(entry, doomed));
  await removeAll(doomed);
}

const LONGEST_WRITE_MS = 60 * 60 * 1000;

/** Removes results that have not been used for this long, and returns the bytes freed. */
export async function pruneSetupCache(
  cacheDirectory: string,
  olderThanMs: number,
): Promise<number> {
  const entries = entriesFolder(cacheDirectory);
  let freed = 0;
  for (const name of (await unlessMissing(readdir(entries))) ?? []) {
    const entry = join(entries, name);
    const stats = await statOf(entry);
    const limit = name.startsWith("tmp-") ? LONGEST_WRITE_MS : olderThanMs;
    if (!stats || Date.now() - Math.floor(stats.mtimeMs) < limit) continue;
    freed += await sizeOf(entry);
    await discard(entry);
  }
  return freed;
}
