import { type Dirent, readdirSync } from "node:fs";
import { join } from "node:path";

/** As deep as setup is inferred. */
const MOST_LEVELS = 2;
const NOT_SEARCHED = /^(\.|node_modules$)/;

/** Gives the folders of a copy that hold a file of such a name, the shallowest first. */
export type FoldersHolding = (name: RegExp) => string[];

/** Lists the copy's upper folders once, which in a large repository hold most of its files. */
export function searchFolders(directory: string): FoldersHolding {
  const listed: { folder: string; entries: Dirent[] }[] = [];
  let folders = [directory];
  for (let level = 0; level <= MOST_LEVELS; level++) {
    folders = folders.flatMap((folder) => {
      const entries = entriesOf(folder);
      listed.push({ folder, entries });
      const inner = entries.filter(
        (entry) => entry.isDirectory() && !NOT_SEARCHED.test(entry.name),
      );
      return inner.map((entry) => join(folder, entry.name));
    });
  }
  return (name) =>
    listed
      .filter(({ entries }) => entries.some((entry) => name.test(entry.name)))
      .map(({ folder }) => folder);
}

/** None, if it is missing or cannot be read. */
export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
