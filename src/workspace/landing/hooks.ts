import { access, constants, readFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import type { Environment } from "../../environment.ts";
import { statOf } from "../disk.ts";
import type { Git } from "../git.ts";
import { openSite, type Site } from "./site.ts";

/** Those that git would run for a commit or a merge. */
const HOOKS = [
  "pre-commit",
  "prepare-commit-msg",
  "commit-msg",
  "post-commit",
  "pre-merge-commit",
  "post-merge",
];

/** The repository's hooks that Muster's commits and landings do not run. */
export async function skippedHooks(checkout: string, env: Environment): Promise<string[]> {
  const site = await openSite(checkout, env);
  const [folder, configured] = await Promise.all([hooksFolder(site), eventsInConfig(site.git)]);
  const skipped: string[] = [];
  for (const name of HOOKS)
    if (configured.includes(name) || (await hasHook(folder, name))) skipped.push(name);
  return skipped;
}

export async function hooksFolder({ git, commonDirectory }: Site): Promise<string> {
  // The last is Muster's own setting, which turns hooks off.
  const paths = await git.fields(["config", "-z", "--type=path", "--get-all", "core.hooksPath"]);
  return resolve(git.directory, paths.at(-2) ?? join(commonDirectory, "hooks"));
}

/** Newer versions of git also take hooks from their settings. */
async function eventsInConfig(git: Git): Promise<string[]> {
  const { stdout } = await git.attempt(["config", "--get-regexp", "^hook\\..+\\.event$"]);
  return stdout.toString().match(/\S+$/gm) ?? [];
}

async function hasHook(folder: string, name: string): Promise<boolean> {
  const hook = join(folder, name);
  const script = await access(hook, constants.X_OK)
    .then(() => readFile(hook, "utf8"))
    .catch(() => undefined);
  if (script === undefined) return false;
  // Husky fills .husky/_ with every hook, each of which runs the one in .husky if there is one.
  if (basename(folder) === "_") return (await statOf(join(dirname(folder), name))) !== undefined;
  // Those that Git LFS installs judge nothing, and only make lockable files read-only.
  return script.split("\n").some((line) => !/^(#|\s*$|git lfs |command -v git-lfs )/.test(line));
}
