import { createHash } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { statOf } from "./disk.ts";
import type { Git } from "./git.ts";
import { listTouched, type RawPath, readablePath } from "./staging.ts";

/** How a copy's folder differs from its index. */
export interface Survey {
  /** Ignored ones included. A large folder, or a tool's own, is one entry, ending in a slash. */
  untracked: string[];
  /** Tracked files that may have changed. */
  touched: RawPath[];
}

const TOOL_FOLDERS = /^(node_modules|\.venv|venv|__pycache__|target|.+\.egg-info)$/;
const MOST_FILES_BY_NAME = 100;

export async function fingerprint(directory: string, path: RawPath): Promise<string> {
  const file = join(directory, readablePath(path));
  const stats = await statOf(file);
  if (!stats?.isFile()) return `not a file, ${stats?.mtimeMs}`;
  const content = await readFile(file);
  return `${stats.mode} ${createHash("sha256").update(content).digest("hex")}`;
}

export async function fingerprintsOf(
  directory: string,
  paths: readonly RawPath[],
): Promise<Record<RawPath, string>> {
  const entries: [RawPath, string][] = [];
  for (const path of paths) entries.push([path, await fingerprint(directory, path)]);
  return Object.fromEntries(entries);
}

export async function survey(git: Git): Promise<Survey> {
  const [listed, differing] = await Promise.all([
    git.fields(["ls-files", "-z", "--others", "--directory"]),
    listTouched(git),
  ]);
  const untracked: string[] = [];
  for (const path of listed) untracked.push(...(await itemize(git.directory, path)));
  return { untracked, touched: differing.map(({ path }) => path) };
}

/** Names a small folder's files singly, so that a file which an agent adds there is saved. */
async function itemize(directory: string, path: string): Promise<string[]> {
  if (!path.endsWith("/") || TOOL_FOLDERS.test(basename(path))) return [path];
  const found: string[] = [];
  for (const entry of await readdir(join(directory, path), { withFileTypes: true })) {
    found.push(...(await itemize(directory, path + entry.name + (entry.isDirectory() ? "/" : ""))));
    if (found.length > MOST_FILES_BY_NAME) return [path];
  }
  return found;
}

/** Ignore rules that match exactly these paths. */
export function ignoreRules(paths: readonly string[]): string {
  const literal = (path: string): string =>
    path.replace(/[\\*?[ ]/g, "\\$&").replace(/[\r\n]/g, "?");
  return paths.map((path) => `/${literal(path)}\n`).join("");
}
