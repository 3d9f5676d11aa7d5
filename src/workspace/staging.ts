import { copyFileSync, renameSync, statSync, utimesSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { attributesOf } from "./attributes.ts";
import type { FilterRules } from "./conversion.ts";
import { filtering, requireFiltered, unchangedAmong } from "./conversion.ts";
import { statOf, withTempPath } from "./disk.ts";
import type { Git } from "./git.ts";
import type { RawPath } from "./paths.ts";
import type { Treeish } from "./repository.ts";
import {
  ABSENT_MODE,
  type Difference,
  type Entry,
  joinFields,
  parseDifferences,
  SUBMODULE_MODE,
  setEntries,
} from "./trees.ts";

export interface StagingRules {
  /** A file of more ignore rules. */
  excludes?: string;
  /** Says which new or changed files stay as the index has them. */
  skip?(path: RawPath): Promise<boolean>;
  /** Given where the files are to be kept, and so must have passed through their filters. */
  filters?: FilterRules;
}

export async function copyIndex(from: string, to: string): Promise<void> {
  const stats = await statOf(from);
  if (!stats) return;
  copyFileSync(from, to);
  // Git reads again each file that is no older than the index, so the copy must not look newer.
  const seconds = Math.floor(stats.mtimeMs / 1000);
  utimesSync(to, seconds, seconds);
}

/** Lends `work` a private copy of an index, so a killed process leaves no lock in anyone's way. */
export function withIndexCopy<T>(
  git: Git,
  index: string,
  work: (git: Git, copy: string) => Promise<T>,
): Promise<T> {
  return withTempPath(dirname(index), async (copy) => {
    await copyIndex(index, copy);
    return work(git.with({ GIT_INDEX_FILE: copy }), copy);
  });
}

/** The index takes all of what `work` does to it, or none. */
export function updatingIndex<T>(
  git: Git,
  index: string,
  work: (git: Git) => Promise<T>,
): Promise<T> {
  return withIndexCopy(git, index, async (own, copy) => {
    const result = await work(own);
    renameSync(copy, index);
    return result;
  });
}

/**
 * At each look, git reads again every file from the second in which the index was written, which for
 * a new copy is thousands. This has it read them once, and leaves an index that has changed meanwhile.
 */
export async function settleIndex(git: Git, index: string): Promise<void> {
  await sleep(1000 - (Date.now() % 1000));
  const identity = (): string => {
    const { ino, ctimeMs } = statSync(index);
    return `${ino} ${ctimeMs}`;
  };
  const before = identity();
  await withIndexCopy(git, index, async (own, copy) => {
    await own.attempt(["update-index", "-q", "--ignore-submodules", "--refresh"]);
    if (identity() === before) renameSync(copy, index);
  });
}

/** Files of the index that may differ on disk. Submodules are never entered. */
export async function listTouched(git: Git): Promise<Difference[]> {
  const args = ["diff-files", "-z", "--no-renames", "--ignore-submodules=all"];
  return parseDifferences((await filtering(git, args)).toString("latin1").split("\0").slice(0, -1));
}

export function ignoreFlags({ excludes }: StagingRules): string[] {
  return ["--exclude-standard", ...(excludes ? [`--exclude-from=${excludes}`] : [])];
}

/** Files that are neither in the index nor ignored. */
export function listNew(git: Git, rules: StagingRules): Promise<RawPath[]> {
  return git.fields(["ls-files", "-z", "--others", ...ignoreFlags(rules)], "latin1");
}

export async function unstage(git: Git, paths: readonly RawPath[]): Promise<void> {
  if (paths.length === 0) return;
  const input = joinFields(paths, "latin1");
  await git.bytes(["update-index", "--force-remove", "-z", "--stdin"], { input });
}

/**
 * Makes the index match the files, and returns the paths that may have changed. Unlike
 * `git add -A`, it takes a nested repository as files and runs nothing inside one.
 */
export async function stageFiles(git: Git, rules: StagingRules = {}): Promise<RawPath[]> {
  let [touched, added] = await Promise.all([listTouched(git), listNew(git, rules)]);

  const gone: RawPath[] = [];
  const changed: Difference[] = [];
  for (const difference of touched) {
    const { path, to } = difference;
    if (await rules.skip?.(path)) continue;
    if (to.mode === ABSENT_MODE || to.mode === SUBMODULE_MODE) gone.push(path);
    else changed.push(difference);
  }
  if (gone.length > 0) {
    await unstage(git, gone);
    // A folder that took a file's place may be listed only now.
    added = await listNew(git, rules);
  }

  const placeholders: RawPath[] = [];
  while (added.some(isRepository)) {
    placeholders.push(...(await enterRepositories(git, added.filter(isRepository))));
    added = await listNew(git, rules);
  }
  await unstage(git, placeholders);

  const fresh: RawPath[] = [];
  for (const path of added) if (!(await rules.skip?.(path))) fresh.push(path);
  return [...gone, ...(await store(git, changed, fresh, rules))];
}

/** Stores afresh the files that differ from `tree`, which were staged under other attributes. */
export async function stageAgain(git: Git, tree: Treeish, rules: StagingRules): Promise<void> {
  const args = ["diff-index", "-z", "--cached", "--no-renames", "--diff-filter=AM", tree];
  const earlier: Entry[] = [];
  for (const { path, from } of parseDifferences(await git.fields(args, "latin1")))
    if (!(await rules.skip?.(path))) earlier.push(from);
  await setEntries(git, earlier, "latin1");
  await stageFiles(git, rules);
}

/** Puts files in the index, but for those that only seem changed. Gives their paths. */
async function store(
  git: Git,
  changed: readonly Difference[],
  added: readonly RawPath[],
  { filters }: StagingRules,
): Promise<RawPath[]> {
  const files = await attributesOf(git, [...changed.map(({ path }) => path), ...added]);
  const sameMode = changed.filter(({ from, to }) => from.mode === to.mode).map(({ from }) => from);
  for (const path of await unchangedAmong(git, sameMode, files)) files.delete(path);
  const paths = [...files.keys()];
  if (paths.length === 0) return [];
  const args = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
  await filtering(git, args, joinFields(paths, "latin1"));
  if (filters) await requireFiltered(git, files, filters);
  return paths;
}

function isRepository(listed: RawPath): boolean {
  return listed.endsWith("/");
}

/** Git lists the files of a nested repository once the index has any entry inside it. */
async function enterRepositories(git: Git, folders: readonly RawPath[]): Promise<RawPath[]> {
  const id = await git.text(["hash-object", "--stdin"]);
  const paths = folders.map((folder) => `${folder}.muster-placeholder`);
  const entries = paths.map((path) => ({ path, mode: "100644", id }));
  await setEntries(git, entries, "latin1");
  return paths;
}
