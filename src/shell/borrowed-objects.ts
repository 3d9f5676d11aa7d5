import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";

/** An object folder, and each that it borrows from, however indirectly. */
export function objectFolders(objects: string): string[] {
  const folders = new Set([objects]);
  for (const folder of folders) {
    const list = join(folder, "info/alternates");
    if (!existsSync(list)) continue;
    for (const line of readFileSync(list, "utf8").match(/^[^#\n].*/gm) ?? []) {
      folders.add(resolve(folder, unquoted(line)));
    }
  }
  return [...folders];
}

function unquoted(line: string): string {
  if (!line.startsWith('"')) return line;
  return line.slice(1, -1).replace(/\\(.)/g, (_, escaped) => (escaped === "n" ? "\n" : escaped));
}
