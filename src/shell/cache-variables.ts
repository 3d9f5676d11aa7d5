// Package managers in the sandbox, where their usual folders are read-only. Each is given a folder
// in the sandbox's cache, and still reads the person's settings.
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { lstat, mkdir, readlink, rename, rm, symlink } from "node:fs/promises";
import { join } from "node:path";
import type { Environment } from "../environment.ts";

const FOLDERS = {
  XDG_CACHE_HOME: "xdg",
  npm_config_cache: "npm",
  COREPACK_HOME: "corepack",
  pnpm_config_store_dir: "pnpm",
  // Where pnpm keeps the version of itself that `packageManager` names.
  PNPM_HOME: "pnpm-home",
  // Yarn 1 follows XDG_CACHE_HOME. YARN_CACHE_FOLDER would displace a project's committed cache.
  YARN_GLOBAL_FOLDER: "yarn",
  BUN_INSTALL_CACHE_DIR: "bun",
  PIP_CACHE_DIR: "pip",
  UV_CACHE_DIR: "uv",
  UV_PYTHON_INSTALL_DIR: "uv-python",
  UV_TOOL_DIR: "uv-tools",
  POETRY_CACHE_DIR: "poetry",
  GOPATH: "go",
  GOMODCACHE: "go/pkg/mod",
  GOCACHE: "go-build",
  CARGO_HOME: "cargo",
  // Only its wrapper reads this. Maven itself finds `~/.m2/settings.xml` as ever.
  MAVEN_USER_HOME: "maven",
  GRADLE_USER_HOME: "gradle",
};

/** These keep their settings in the folder that is moved. */
const SETTINGS = [
  {
    variable: "CARGO_HOME",
    usual: ".cargo",
    // A link to the credentials leads to a hidden file, unless the person has allowed that.
    names: ["config.toml", "config", "credentials.toml"],
  },
  {
    variable: "GRADLE_USER_HOME",
    usual: ".gradle",
    names: ["gradle.properties", "init.gradle", "init.gradle.kts", "init.d"],
  },
] as const;

/** Absolute paths, as a command in the sandbox sees them. */
export interface ToolPlaces {
  cache: string;
  temp: string;
  /** The person's home folder. */
  home: string;
  /** What the person has let commands write. */
  writable: readonly string[];
  /** Whether the workspace has one of `PNPM_FILES`. */
  usesPnpm: boolean;
}

export const PNPM_FILES = /^pnpm-(lock|workspace)\.yaml$/;

/** The variables that each name a folder in `cache`. */
export function cacheVariables(cache: string): Record<string, string> {
  return Object.fromEntries(
    Object.entries(FOLDERS).map(([name, folder]) => [name, join(cache, folder)]),
  );
}

/** All that package managers are told. `env` is the person's. */
export function toolVariables(places: ToolPlaces, env: Environment): Environment {
  const { cache, temp, home, writable, usesPnpm } = places;
  const gradleHome = env.GRADLE_USER_HOME || join(home, ".gradle");
  return {
    ...cacheVariables(cache),
    // pnpm before 11 reads only this name, which npm warns of.
    ...(usesPnpm && { npm_config_store_dir: join(cache, FOLDERS.pnpm_config_store_dir) }),
    ...(movesCargoTarget(places, env) && { CARGO_TARGET_DIR: join(temp, "cargo-target") }),
    // No hard link leads from one mount to another, and uv would warn of that.
    UV_LINK_MODE: "copy",
    ...(!writable.includes(join(home, ".m2")) && { MAVEN_OPTS: mavenOptions(places, env) }),
    ...(writable.includes(gradleHome) && { GRADLE_USER_HOME: gradleHome }),
    GRADLE_OPTS: gradleOptions(places, env),
  };
}

/** A person's one folder for all that Cargo builds is read-only here. */
function movesCargoTarget({ home }: ToolPlaces, env: Environment): boolean {
  if (env.CARGO_TARGET_DIR) return true;
  try {
    const file = join(env.CARGO_HOME || join(home, ".cargo"), "config.toml");
    return /^[ \t]*(build\.)?target-dir\b/m.test(readFileSync(file, "utf8"));
  } catch {
    return false;
  }
}

/** From Maven 3.9, what the person's own repository holds is read from there. */
function mavenOptions({ cache, temp, home }: ToolPlaces, { MAVEN_OPTS }: Environment): string {
  // Maven's script splits its options at each space, whatever the quotes.
  const isOneWord = (path: string): boolean => !/\s/.test(path);
  const own = join(isOneWord(cache) ? cache : temp, FOLDERS.MAVEN_USER_HOME, "repository");
  const options = [
    `-Dmaven.repo.local=${own}`,
    `-Dmaven.repo.local.tail=${join(home, ".m2/repository")}`,
  ];
  return [MAVEN_OPTS ?? [], ...options.filter(isOneWord)].flat().join(" ");
}

/** The network is shared, so Gradle would find a daemon of another sandbox, which sees other files. */
function gradleOptions({ temp }: ToolPlaces, { GRADLE_OPTS = "" }: Environment): string {
  return `${GRADLE_OPTS} "-Dorg.gradle.daemon.registry.base=${join(temp, "gradle")}"`.trim();
}

/** Links rather than copies, so that no token in those files is written anywhere else. */
export async function linkSettings({ cache, home }: ToolPlaces, env: Environment): Promise<void> {
  for (const { variable, usual, names } of SETTINGS) {
    const theirs = env[variable] || join(home, usual);
    const own = join(cache, FOLDERS[variable]);
    const present = names.filter((name) => existsSync(join(theirs, name)));
    if (present.length > 0) await makeRealFolder(own);
    for (const name of present) await link(join(own, name), join(theirs, name));
  }
}

/** A command may have left a link there, which would lead Muster's own writes out of the cache. */
async function makeRealFolder(path: string): Promise<void> {
  const stats = await lstat(path).catch(() => undefined);
  if (stats && !stats.isDirectory()) await rm(path, { force: true });
  await mkdir(path, { recursive: true, mode: 0o700 });
}

/** Other sandboxes may be using the path meanwhile. */
async function link(path: string, target: string): Promise<void> {
  if ((await readlink(path).catch(() => undefined)) === target) return;
  const made = `${path}.${randomUUID()}`;
  await symlink(target, made);
  // It fails only if a command has put a folder there, and then that stands.
  await rename(made, path).catch(() => rm(made));
}
