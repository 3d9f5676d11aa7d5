import { readlink, realpath } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { codeOf } from "../errors.ts";

const MAX_LINKS = 40;

/** Where an absolute `path` leads once symlinks are followed, whether or not anything is there. */
export async function realPathOf(path: string, linksFollowed = 0): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    if (codeOf(error) !== "ENOENT" || linksFollowed > MAX_LINKS) throw error;
  }
  const parent = await realPathOf(dirname(path), linksFollowed);
  const place = join(parent, basename(path));
  const target = await readlink(place).catch(() => undefined);
  return target === undefined ? place : realPathOf(resolve(parent, target), linksFollowed + 1);
}
