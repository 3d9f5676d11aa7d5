import { createHash } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import { basename } from "node:path";
import type { CommandResult } from "../shell/shell.ts";
import { statOf, throwIfDiskIsFull } from "./disk.ts";
import type { Git } from "./git.ts";
import { listFilesToCopy } from "./ignored-files.ts";
import type { RawPath } from "./paths.ts";
import { fileAt, rawPath, readablePath } from "./paths.ts";
import type { SetupRequest, SetupResult, Treeish } from "./repository.ts";
import type { RunGit } from "./run-git.ts";
import type { CopyPaths } from "./setup-cache.ts";
import { hasResult, restoreResult, saveResult, setupKey } from "./setup-cache.ts";
import { listTouched } from "./staging.ts";
import { readFields } from "./trees.ts";

interface SetupPlan {
  tree: Treeish;
  command: string | undefined;
  isRepair: boolean;
  /** The checkout's files to copy. */
  files: string[];
}

interface SetupJob {
  plan: SetupPlan;
  copy: CopyPaths;
  run(command: string): Promise<CommandResult>;
  /** What has been brought so far. */
  look(): Promise<Survey>;
}

export async function planSetup(
  run: RunGit,
  request: Omit<SetupRequest, "run">,
): Promise<SetupPlan> {
  const { tree, isRepair = false } = request;
  const [command, files] = await Promise.all([
    request.command?.trim() ?? run.known.inferredSetupOf(tree),
    listFilesToCopy(run, request.copy),
  ]);
  return { tree, command, isRepair, files };
}

/** Undefined if the command must run, and so may fail. */
export async function foreseeSetup(
  run: RunGit,
  { tree, command, files }: SetupPlan,
): Promise<SetupResult | null | undefined> {
  if (!command) return null;
  const key = await setupKey(run, tree, command, files);
  return (await hasResult(run.cacheDirectory, key)) ? cachedResultOf(command) : undefined;
}

function cachedResultOf(command: string): SetupResult {
  return { command, exit: 0, output: "", isCached: true };
}

export async function runSetup(
  run: RunGit,
  job: SetupJob,
): Promise<{ result: SetupResult | null; found: Survey }> {
  const { plan, copy } = job;
  const { command } = plan;
  if (!command) return { result: null, found: await job.look() };
  const key = plan.isRepair ? undefined : await setupKey(run, plan.tree, command, plan.files);
  if (key !== undefined && (await restoreResult(run.cacheDirectory, key, copy))) {
    return { result: cachedResultOf(command), found: await job.look() };
  }
  const startedAt = performance.now();
  const result = await job.run(command);
  const ms = Math.round(performance.now() - startedAt);
  if (result.exit !== 0) throwIfDiskIsFull(result.output, copy.directory);
  const found = await job.look();
  const folders = movableFolders(found, plan.files);
  if (key !== undefined && result.exit === 0 && result.ending === "exited" && folders.length > 0) {
    await saveResult(run.cacheDirectory, key, copy, folders);
  }
  return { result: { ...result, command, ms }, found };
}

/** The `node_modules` folders that setup made, if they are all that it made. */
function movableFolders({ untracked, touched }: Survey, copied: readonly string[]): string[] {
  const wasCopied = new Set(copied);
  // Husky's hooks and yarn's own notes are of no use to a later copy.
  const dispensable = /^(\.husky\/_\/|\.yarn\/install-state\.gz$)/;
  const made = untracked.filter((path) => !wasCopied.has(path) && !dispensable.test(path));
  const movable = made.every((path) => /(^|\/)node_modules\/$/.test(path));
  return movable && touched.length === 0 ? made.map((path) => path.slice(0, -1)) : [];
}

/** How a copy's folder differs from its index. */
interface Survey {
  /** Ignored ones included. A large folder, or a tool's own, is one entry, ending in a slash. */
  untracked: string[];
  /** Tracked files that may have changed. */
  touched: RawPath[];
}

const TOOL_FOLDERS = /^(node_modules|\.venv|venv|__pycache__|target|.+\.egg-info)$/;
const MOST_FILES_BY_NAME = 100;

export async function fingerprint(directory: string, path: RawPath): Promise<string> {
  const file = fileAt(directory, path);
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
    readFields(git, ["ls-files", "-z", "--others", "--directory"]),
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
  const folder = fileAt(directory, rawPath(path));
  for (const entry of await readdir(folder, { withFileTypes: true, encoding: "latin1" })) {
    const name = readablePath(entry.name) + (entry.isDirectory() ? "/" : "");
    found.push(...(await itemize(directory, path + name)));
    if (found.length > MOST_FILES_BY_NAME) return [path];
  }
  return found;
}

/** Ignore rules that match exactly these paths, a character to a byte. */
export function ignoreRules(paths: readonly string[]): string {
  const literal = (path: string): string =>
    path.replace(/[\\*?[ ]/g, "\\$&").replace(/[\r\n]/g, "?");
  return paths.map((path) => `/${literal(rawPath(path))}\n`).join("");
}
