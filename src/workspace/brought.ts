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
  /** A fingerprint of each tracked file that may have changed. */
  touched: Record<RawPath, string>;
}

export const NO_DIFFERENCE: Survey = { untracked: [], touched: {} };

const TOOL_FOLDERS = /^(node_modules|\.venv|venv|__pycache__|target|.+\.egg-info)$/;
const MOST_FILES_BY_NAME = 100;

export async function fingerprint(directory: string, path: RawPath): Promise<string> {
  const file = join(directory, readablePath(path));
  const stats = await statOf(file);
  if (!stats?.isFile()) return `not a file, ${stats?.mtimeMs}`;
  const content = await readFile(file);
  return `${stats.mode} ${createHash("sha256").update(content).digest("hex")}`;
}

/** How the folder differs from the index, apart from what an `earlier` survey found. */
export async function survey(git: Git, earlier: Survey = NO_DIFFERENCE): Promise<Survey> {
  const [listed, differing] = await Promise.all([
    git.fields(["ls-files", "-z", "--others", "--directory"]),
    listTouched(git),
  ]);
  const known = new Set(earlier.untracked);
  const untracked: string[] = [];
  for (const path of listed) untracked.push(...(await itemize(git.directory, path, known)));
  const touched: Survey["touched"] = {};
  for (const { path } of differing) {
    if (!Object.hasOwn(earlier.touched, path))
      touched[path] = await fingerprint(git.directory, path);
  }
  return { untracked, touched };
}

/** Names a small folder's files singly, so that a file which an agent adds there is saved. */
async function itemize(directory: string, path: string, known: Set<string>): Promise<string[]> {
  if (known.has(path)) return [];
  if (!path.endsWith("/") || TOOL_FOLDERS.test(basename(path))) return [path];
  const found: string[] = [];
  const holdsKnown = [...known].some((other) => other.startsWith(path));
  for (const entry of await readdir(join(directory, path), { withFileTypes: true })) {
    const child = path + entry.name + (entry.isDirectory() ? "/" : "");
    found.push(...(await itemize(directory, child, known)));
    if (found.length > MOST_FILES_BY_NAME && !holdsKnown) return [path];
  }
  return found;
}

/** Ignore rules that match exactly these paths. */
export function ignoreRules(paths: readonly string[]): string {
  const literal = (path: string): string =>
    path.replace(/[\\*?[ ]/g, "\\$&").replace(/[\r\n]/g, "?");
  return paths.map((path) => `/${literal(path)}\n`).join("");
}
