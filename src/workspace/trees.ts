import { createHash, type Hash } from "node:crypto";
import { MusterError } from "../errors.ts";
import type { Project } from "../project/project.ts";
import { withTempPath } from "./disk.ts";
import { type Git, GitError } from "./git.ts";
import { isPlainPath, rawPath, readablePath } from "./paths.ts";
import type { Commit, Merge, Tree, Treeish } from "./repository.ts";

export const SUBMODULE_MODE = "160000";
export const ABSENT_MODE = "000000";
const FOLDER_MODE = "040000";

const MOST_ARGUMENTS = 200;

export interface Entry {
  /** As `readablePath` gives it, unless it was read as `latin1`. */
  path: string;
  mode: string;
  id: string;
}

export interface Difference {
  path: string;
  from: Entry;
  to: Entry;
}

/** The fields of a `-z` listing, with names as `readablePath` gives them. */
export async function readFields(git: Git, args: readonly string[]): Promise<string[]> {
  return splitFields(await git.bytes(args));
}

function splitFields(listing: Buffer): string[] {
  return readablePath(listing.toString("latin1")).split("\0").slice(0, -1);
}

/** Input for `-z`, from readable names, or with `latin1` from raw ones. */
export function joinFields(fields: readonly string[], encoding?: "latin1"): Buffer {
  const text = fields.map((field) => `${field}\0`).join("");
  return Buffer.from(encoding ? text : rawPath(text), "latin1");
}

/** Reads the fields of git's raw diff format. */
export function parseDifferences(fields: readonly string[]): Difference[] {
  const found: Difference[] = [];
  for (let at = 0; at < fields.length; at += 2) {
    const [header = "", path = ""] = fields.slice(at, at + 2);
    const [fromMode = "", toMode = "", fromId = "", toId = ""] = header.slice(1).split(" ");
    found.push({
      path,
      from: { path, mode: fromMode, id: fromId },
      to: { path, mode: toMode, id: toId },
    });
  }
  return found;
}

export async function differences(git: Git, from: Treeish, to: Treeish): Promise<Difference[]> {
  const args = ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none"];
  return parseDifferences(await readFields(git, [...args, from, to, "--"]));
}

export async function listTree(
  git: Git,
  tree: Treeish,
  flags: readonly string[] = [],
  paths: readonly string[] = [],
): Promise<Entry[]> {
  return (await readFields(git, ["ls-tree", "-z", ...flags, tree, "--", ...paths])).map((field) => {
    const tab = field.indexOf("\t");
    const id = field.slice(field.lastIndexOf(" ", tab) + 1, tab);
    return { path: field.slice(tab + 1), mode: field.slice(0, FOLDER_MODE.length), id };
  });
}

export async function listSubmodules(git: Git, tree: Treeish): Promise<Entry[]> {
  return (await listTree(git, tree, ["-r", "-d"])).filter(({ mode }) => mode === SUBMODULE_MODE);
}

/** Puts entries in the index. One whose mode is absent is taken out. */
export async function setEntries(
  git: Git,
  entries: readonly Entry[],
  encoding?: "latin1",
): Promise<void> {
  if (entries.length === 0) return;
  const lines = entries.map(({ mode, id, path }) => `${mode} ${id}\t${path}`);
  await git.bytes(["update-index", "-z", "--index-info"], { input: joinFields(lines, encoding) });
}

export function treeWith(
  git: Git,
  tempFolder: string,
  tree: Treeish,
  entries: readonly Entry[],
): Promise<Tree> {
  return withTempPath(tempFolder, async (index) => {
    const indexed = git.with({ GIT_INDEX_FILE: index });
    await indexed.bytes(["read-tree", tree]);
    await setEntries(indexed, entries);
    return writeTree(indexed);
  });
}

/** Takes an object's content, and gives its id, of the same kind as the id `like`. */
export function objectHash(like: string, type: "blob" | "tree", size: number): Hash {
  return createHash(like.length === 40 ? "sha1" : "sha256").update(`${type} ${size}\0`);
}

/** What the index holds. */
export async function writeTree(git: Git): Promise<Tree> {
  return (await git.text(["write-tree"])) as Tree;
}

export async function commitTree(
  git: Git,
  tree: Treeish,
  parents: readonly Commit[],
  message: string,
): Promise<Commit> {
  const args = ["commit-tree", `${tree}^{tree}`, ...parents.flatMap((parent) => ["-p", parent])];
  // Git refuses a message with a NUL in it.
  const input = `${message.replaceAll("\0", "").trimEnd()}\n`;
  return (await git.text(args, { input })) as Commit;
}

export function isAncestor(git: Git, ancestor: Commit, descendant: Commit): Promise<boolean> {
  return git.test(["merge-base", "--is-ancestor", ancestor, descendant]);
}

/** The commit that each name stands for, or undefined where it stands for none. */
export function lookUp(git: Git, names: readonly string[]): Promise<(Commit | undefined)[]> {
  return lookUpObjects<Commit>(git, names);
}

/** Undefined if the repository lacks the commit. */
export async function lookUpTree(git: Git, commit: Commit): Promise<Tree | undefined> {
  return (await lookUpObjects<Tree>(git, [`${commit}^{tree}`]))[0];
}

export async function lookUpObjects<Id extends Treeish>(
  git: Git,
  names: readonly string[],
): Promise<(Id | undefined)[]> {
  const input = names.map((name) => `${name.replaceAll("\n", " ")}\n`).join("");
  const answers = await git.text(["cat-file", "--batch-check=%(objectname)"], { input });
  return answers.split("\n").map((id) => (/^[0-9a-f]+$/.test(id) ? (id as Id) : undefined));
}

export async function mergeCommits(git: Git, ours: string, theirs: string): Promise<Merge> {
  const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs];
  const result = await git.attempt(args);
  const [id, ...conflicts] = splitFields(result.stdout).filter(Boolean);
  const tree = id as Tree | undefined;
  // A bad ref exits with 1 as a conflict does, but prints no tree.
  if (result.exit > 1 || !tree) throw new GitError(args, result);
  if (result.exit === 1 && conflicts.length === 0) {
    return { tree, conflicts: ["(a folder that the two sides moved differently)"] };
  }
  return { tree, conflicts };
}

/** A text file, through symbolic links within the tree. Undefined if there is none. */
export async function readTreeFile(
  git: Git,
  tree: Treeish,
  path: string,
): Promise<string | undefined> {
  const input = Buffer.from(`${tree}:${rawPath(path)}\n`, "latin1");
  const answer = await git.bytes(["cat-file", "--batch=%(objecttype)", "--follow-symlinks"], {
    input,
  });
  const headerEnd = answer.indexOf("\n");
  const header = answer.toString("utf8", 0, headerEnd);
  if (/^(symlink|dangling|loop) \d+$/.test(header)) {
    throw new MusterError(
      "input",
      `${path} is a symbolic link that leads to no file in the repository. ` +
        "Point it at a committed file, or remove it.",
    );
  }
  if (header !== "blob") return undefined;
  return new TextDecoder().decode(answer.subarray(headerEnd + 1, -1));
}

/** None, which asks about the whole tree, where they cannot all be passed. */
function asArguments(paths: readonly string[]): readonly string[] {
  return paths.length <= MOST_ARGUMENTS && paths.every(isPlainPath) ? paths : [];
}

export async function filesAt(git: Git, tree: Treeish, paths: readonly string[]): Promise<Entry[]> {
  // Git refuses a path that leads out of the tree, such as one that a script names.
  const wanted = new Set(paths.filter((path) => !/^\/|(^|\/)\.\.(\/|$)/.test(path)));
  if (wanted.size === 0) return [];
  const entries = await listTree(git, tree, ["-r"], asArguments([...wanted]));
  return entries.filter(({ path, mode }) => wanted.has(path) && mode.startsWith("100"));
}

export async function readTreeFiles(
  git: Git,
  tree: Treeish,
  paths: readonly string[],
  maxBytes: number,
): Promise<Map<string, string>> {
  const idsOf = (entries: Entry[]): string => entries.map(({ id }) => `${id}\n`).join("");
  const files = await filesAt(git, tree, paths);
  const texts = new Map<string, string>();
  if (files.length === 0) return texts;
  const sizes = (
    await git.text(["cat-file", "--batch-check=%(objectsize)"], { input: idsOf(files) })
  ).split("\n");
  const small = files
    .map((file, at) => ({ ...file, size: Number(sizes[at]) }))
    .filter(({ size }) => size <= maxBytes);
  const contents = await git.bytes(["cat-file", "--batch="], { input: idsOf(small) });
  // Each file stands between two line ends.
  let at = 1;
  for (const { path, size } of small) {
    const bytes = contents.subarray(at, at + size);
    if (!bytes.includes(0)) texts.set(path, new TextDecoder().decode(bytes));
    at += size + 2;
  }
  return texts;
}

/** The entries of `tree` for these files, with their new texts stored. */
export async function entriesWith(
  git: Git,
  tree: Treeish,
  texts: ReadonlyMap<string, string>,
): Promise<Entry[]> {
  const entries = await filesAt(git, tree, [...texts.keys()]);
  for (const entry of entries) {
    entry.id = await git.text(["hash-object", "-w", "--stdin"], { input: texts.get(entry.path) });
  }
  return entries;
}

interface Listing {
  id: Treeish;
  files: string[];
  modes: Map<string, string>;
}

/** A run's start asks several times about its base. An id names the same files in any repository. */
let lastListing: Listing | undefined;

async function listingOf(git: Git, id: Treeish): Promise<Listing> {
  if (lastListing?.id === id) return lastListing;
  const listing: Listing = { id, files: [], modes: new Map() };
  for (const { path, mode } of await listTree(git, id, ["-r", "-t"])) {
    listing.modes.set(path, mode);
    if (mode !== FOLDER_MODE) listing.files.push(path);
  }
  lastListing = listing;
  return listing;
}

export async function projectIn(git: Git, tree: Treeish): Promise<Project> {
  const { files, modes } = await listingOf(git, tree);
  const texts = new Map<string, Promise<string | undefined>>();
  return {
    files,
    has: (path) => modes.has(path),
    isExecutable: (path) => modes.get(path) === "100755",
    read: async (path) => {
      if (modes.has(path) && !texts.has(path)) texts.set(path, readTreeFile(git, tree, path));
      return (await texts.get(path)) ?? "";
    },
  };
}

/** Those of `paths` that are files in `tree`, and have a line that matches the extended `pattern`. */
export async function filesMatching(
  git: Git,
  tree: Treeish,
  paths: readonly string[],
  pattern: string,
): Promise<string[]> {
  if (paths.length === 0) return [];
  const wanted = new Set(paths);
  const found = await grep(git, tree, ["-E", "-e", pattern], asArguments(paths));
  return found.filter((path) => wanted.has(path));
}

export async function filesHolding(
  git: Git,
  tree: Treeish,
  strings: readonly string[],
): Promise<string[]> {
  return strings.length === 0
    ? []
    : grep(git, tree, ["-I", "-F", ...strings.flatMap((string) => ["-e", string])], []);
}

async function grep(
  git: Git,
  tree: Treeish,
  flags: readonly string[],
  paths: readonly string[],
): Promise<string[]> {
  const args = ["grep", "-z", "--files-with-matches", ...flags, tree, "--", ...paths];
  const result = await git.attempt(args);
  // Git exits with 1 both when nothing matches and when it cannot read a file.
  if (result.exit > 1 || /^error:/m.test(result.stderr)) throw new GitError(args, result);
  return splitFields(result.stdout).map((name) => name.slice(tree.length + 1));
}
