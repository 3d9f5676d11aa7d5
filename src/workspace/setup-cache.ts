import { execFile } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import {
  mkdir,
  readdir,
  readFile,
  readlink,
  realpath,
  rename,
  rm,
  symlink,
  utimes,
  writeFile,
} from "node:fs/promises";
import { basename, delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { ageMs } from "../clock.ts";
import { parsePackageJson } from "../project/kinds/node.ts";
import { dotlessPathOf } from "../shell/dotless-path.ts";
import { inBackground } from "./background.ts";
import {
  lookAt,
  placeFolder,
  readIfPresent,
  removeAll,
  sizeOf,
  statOf,
  unlessMissing,
  withTempPath,
  writingTo,
} from "./disk.ts";
import type { Git } from "./git.ts";
import type { Copy, Treeish } from "./repository.ts";
import type { RunGit } from "./run-git.ts";
import { type Entry, listTree } from "./trees.ts";

export type CopyPaths = Pick<Copy, "directory" | "path">;

/** Describes one cached result. Folder `n` of the list is stored under the name `n`. */
interface Manifest {
  folders: string[];
  /** The copy that it was made in. */
  origin: string;
  /** Links and scripts that hold the origin's path, as pnpm's do. */
  mentions: string[];
}

const MANIFEST = "manifest.json";
/** Starts the name of a second copy of such a folder, which nothing has used. To take it is a rename. */
const SPARE = "spare";

function entriesFolder(cacheDirectory: string): string {
  return join(cacheDirectory, "setup");
}

/** Several times faster than `fs.cp`. It never makes a hard link, and GNU's clones where it can. */
async function copyFolder(from: string, to: string): Promise<void> {
  await promisify(execFile)("cp", ["-RPp", from, to]);
}

/** An entry appears whole or not at all, and the first of several writers wins. */
export function saveResult(
  cacheDirectory: string,
  key: string,
  copy: CopyPaths,
  folders: string[],
): Promise<void> {
  const entries = entriesFolder(cacheDirectory);
  return writingTo(cacheDirectory, async () => {
    if (await statOf(join(entries, key))) return;
    await withTempPath(entries, async (temp) => {
      await mkdir(temp, { recursive: true, mode: 0o700 });
      const mentions: string[] = [];
      for (const [number, folder] of folders.entries()) {
        await copyFolder(join(copy.path, folder), join(temp, String(number)));
        mentions.push(...(await findMentions(copy, folder)));
      }
      const manifest: Manifest = { folders, origin: copy.directory, mentions };
      await writeFile(join(temp, MANIFEST), JSON.stringify(manifest));
      await placeFolder(temp, join(entries, key));
    });
    makeSpare(join(entries, key), folders.length);
  });
}

export async function hasResult(cacheDirectory: string, key: string): Promise<boolean> {
  return (await statOf(join(entriesFolder(cacheDirectory), key, MANIFEST))) !== undefined;
}

/** False if the cache has no usable result under this key. */
export async function restoreResult(
  cacheDirectory: string,
  key: string,
  copy: CopyPaths,
): Promise<boolean> {
  const entry = join(entriesFolder(cacheDirectory), key);
  const text = await readIfPresent(join(entry, MANIFEST), "utf8");
  if (text === undefined) return false;
  try {
    const { folders, origin, mentions }: Manifest = JSON.parse(text);
    await utimes(entry, new Date(), new Date());
    for (const [number, folder] of folders.entries()) {
      if (lookAt(copy.path, folder).obstacle) return false;
      const target = join(copy.path, folder);
      await removeAll(target);
      await mkdir(dirname(target), { recursive: true });
      // Another copy may have taken it, or this one may lie on another file system.
      await rename(join(entry, `${SPARE}-${number}`), target).catch(() =>
        copyFolder(join(entry, String(number)), target),
      );
    }
    makeSpare(entry, folders.length);
    for (const path of mentions) await repoint(join(copy.path, path), origin, copy.directory);
    return true;
  } catch {
    // The entry is damaged or was just pruned. Setup itself will run, and report any real fault.
    await discard(entry);
    return false;
  }
}

const refilling = new Set<string>();

/** In the background, for the next copy that needs the entry. Without a spare, that one only waits. */
function makeSpare(entry: string, folders: number): void {
  if (refilling.has(entry)) return;
  refilling.add(entry);
  const refill = async (): Promise<void> => {
    for (let number = 0; number < folders; number++) {
      const spare = join(entry, `${SPARE}-${number}`);
      if (await statOf(spare)) continue;
      await withTempPath(dirname(entry), async (temp) => {
        await copyFolder(join(entry, String(number)), temp);
        await placeFolder(temp, spare);
      });
    }
  };
  inBackground(refill().finally(() => refilling.delete(entry)));
}

async function findMentions(copy: CopyPaths, folder: string): Promise<string[]> {
  const isIn = (text: string | Buffer): boolean =>
    [copy.directory, dotlessPathOf(copy.directory)].some((path) => text.includes(path));
  const found: string[] = [];
  for (const entry of await readdir(join(copy.path, folder), { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) {
      found.push(...(await findMentions(copy, path)));
    } else if (entry.isSymbolicLink()) {
      if (isIn(await readlink(join(copy.path, path)))) found.push(path);
    } else if (
      entry.isFile() &&
      (basename(folder) === ".bin" || /^\.(pnpm-|modules)/.test(entry.name))
    ) {
      if (isIn(await readFile(join(copy.path, path)))) found.push(path);
    }
  }
  return found;
}

async function repoint(path: string, origin: string, directory: string): Promise<void> {
  const moved = (text: string): string =>
    text.replaceAll(dotlessPathOf(origin), () => origin).replaceAll(origin, () => directory);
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
    if (!stats || ageMs(stats.mtimeMs, Date.now()) < limit) continue;
    freed += await sizeOf(entry);
    await discard(entry);
  }
  return freed;
}

const PLAIN_INSTALL = /^((npm|bun) (ci|install|i)|pnpm (install|i)|yarn( install)?)( --[\w=-]+)*$/;
/** How an inferred setup runs a command for a project in a subfolder. */
const IN_SUBFOLDER = /\(cd [\w./-]+ && ([^()]+)\)/g;
const INSTALL_INPUTS =
  /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|yarn\.lock|bun\.lockb?|bunfig\.toml|\.(npmrc|yarnrc|yarnrc\.yml|pnpmfile\.cjs|nvmrc|node-version|tool-versions)|(patches|\.yarn)\/.*)$/;
const INSTALL_SCRIPTS = [
  "preinstall",
  "install",
  "postinstall",
  "prepublish",
  "preprepare",
  "prepare",
  "postprepare",
];
const SCRIPTS_THAT_READ_NO_SOURCE = /^(husky( install)?|patch-package|npx only-allow \w+)$/;

/** Names all that a setup's result depends on. */
export async function setupKey(
  run: RunGit,
  tree: Treeish,
  command: string,
  copied: readonly string[],
): Promise<string> {
  const entries = await listTree(run.git, tree, ["-r"]);
  const declared = entries.filter(({ path }) => INSTALL_INPUTS.test(path));
  const steps = command.replace(IN_SUBFOLDER, "$1").split(" && ");
  const narrow =
    steps.every((step) => PLAIN_INSTALL.test(step)) && !(await readsOtherFiles(run.git, declared));
  const copies = await Promise.all(
    copied.map(async (path) => [path, (await statOf(join(run.checkout.directory, path)))?.mtimeMs]),
  );
  const machine = [process.platform, process.arch, await findNode(run.env.PATH), run.env.NODE_ENV];
  const inputs = [command, machine, narrow ? declared : entries, copies];
  return createHash("sha256").update(JSON.stringify(inputs)).digest("hex");
}

/** An install script of the project's own, or a dependency on a local path, may read any file. */
async function readsOtherFiles(git: Git, entries: readonly Entry[]): Promise<boolean> {
  const manifests = entries.filter(({ path }) => basename(path) === "package.json");
  const input = manifests.map(({ id }) => `${id}\n`).join("");
  const all = await git.text(["cat-file", "--batch=@@@"], { input });
  return all.split(/^@@@\n\uFEFF?/m).some((text) => {
    const { scripts } = parsePackageJson(text);
    const run = INSTALL_SCRIPTS.flatMap((name) => scripts?.[name] ?? []);
    return (
      /"file:|"injected"|\.(tgz|tar\.gz)"/.test(text) ||
      run.some((script) => !SCRIPTS_THAT_READ_NO_SOURCE.test(String(script)))
    );
  });
}

/** Native modules are built for the Node that the PATH gives, which need not be Muster's. */
async function findNode(path = ""): Promise<string> {
  for (const folder of path.split(delimiter)) {
    const program = await realpath(join(folder, "node")).catch(() => undefined);
    if (program) return `${program} ${(await statOf(program))?.mtimeMs} ${process.version}`;
  }
  return process.version;
}
