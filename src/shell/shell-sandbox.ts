import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { promisify } from "node:util";
import type { Environment } from "../environment.ts";
import { OWN } from "./bubblewrap.ts";
import { linkSettings, PNPM_FILES, type ToolPlaces, toolVariables } from "./cache-variables.ts";
import { withDotlessCopy } from "./dotless-path.ts";
import { hiddenPaths, SOCKET_VARIABLES, withoutKeys } from "./hidden-paths.ts";
import { MacTemp } from "./mac-temp.ts";
import { markerName } from "./marked-processes.ts";
import { installedInTemp } from "./program-links.ts";
import type { FoldersHolding } from "./project-folders.ts";
import { confining, ON_MACOS } from "./sandbox.ts";
import type { Argv, ShellSpec } from "./shell.ts";
import { type Bounds, mountOver, resolveIn, sourceOf, type View, viewOf } from "./view.ts";

/** What all the sandboxes of a run have in common. Paths are absolute. */
export interface RunBounds {
  /** Muster's own folder, which is hidden. */
  home: string;
  /** The git objects that workspaces borrow. */
  objects: string;
  /** Holds each shell's private temp folder. */
  tempDirectory: string;
  /** Holds package caches. */
  cacheDirectory: string;
  /** Kept readable even inside a hidden folder. */
  readable: readonly string[];
  writable: readonly string[];
  logins?: Logins;
}

/** Files that hold a login, beyond the usual places. */
export interface Logins {
  hidden: readonly string[];
  /** Those that commands need are shown with this text instead, except on macOS, which cannot. */
  cleaned: readonly { path: string; text: string }[];
}

interface Surroundings {
  /** Muster's own, since withheld variables too name paths to hide. */
  env: Environment;
  passEnv: readonly string[];
  foldersHolding: FoldersHolding;
}

/** Reached through /run on many systems. */
const SYSTEM_PATHS = ["/etc/resolv.conf", "/etc/hosts", "/run/current-system"];
const TEMP_FOLDERS = ["/tmp", "/var/tmp"];

/** Signing keys are hidden, and test suites commit in repositories of their own. */
const UNSIGNED = {
  GIT_CONFIG_COUNT: "2",
  GIT_CONFIG_KEY_0: "commit.gpgSign",
  GIT_CONFIG_VALUE_0: "false",
  GIT_CONFIG_KEY_1: "tag.gpgSign",
  GIT_CONFIG_VALUE_1: "false",
};

/** One shell's sandbox. Its temp folder outlasts a restart of bash, and goes with the shell. */
export class ShellSandbox {
  readonly #run: RunBounds;
  readonly #spec: ShellSpec;
  readonly #env: Environment;
  readonly #passEnv: readonly string[];
  readonly #usesPnpm: boolean;
  readonly #home: string;
  readonly #own: string;
  readonly #cache: string;
  /** Linux has none, since there the sandbox has a /tmp of its own. */
  readonly #macTemp: MacTemp | undefined;
  #prepared: Promise<void> | undefined;

  constructor(run: RunBounds, spec: ShellSpec, { env, passEnv, foldersHolding }: Surroundings) {
    this.#run = run;
    this.#spec = spec;
    this.#env = env;
    this.#passEnv = passEnv;
    this.#usesPnpm = foldersHolding(PNPM_FILES).length > 0;
    this.#home = env.HOME || homedir();
    const name = `${spec.fence?.number ?? 0}-${randomBytes(4).toString("hex")}`;
    this.#own = join(tempDirectoryOf(run, spec.owner), name);
    this.#cache = join(run.cacheDirectory, spec.cache ?? "work");
    this.#macTemp = ON_MACOS ? new MacTemp(this.#own) : undefined;
  }

  /** `inherited`, fitted to the sandbox. Those named in `kept` stay as they are. */
  variables(inherited: Environment, kept: readonly string[]): Environment {
    const places = this.#toolPlaces();
    const own = {
      ...toolVariables(places, inherited),
      ...UNSIGNED,
      TMPDIR: places.temp,
      // zsh ignores TMPDIR for its here-documents, and so does Claude Code on macOS.
      TMPPREFIX: join(places.temp, "zsh"),
      CLAUDE_CODE_TMPDIR: places.temp,
      // Root has no right here to give files away, which tar would try.
      ...(process.getuid?.() === 0 && { TAR_OPTIONS: "--no-same-owner" }),
    };
    // npm reads its variables in any case.
    const dropped = [...SOCKET_VARIABLES, "TMP", "TEMP", ...Object.keys(own)].map(upper);
    const passed = Object.entries(inherited).filter(
      ([name]) => kept.includes(name) || !dropped.includes(upper(name)),
    );
    const programs = this.#macTemp && { PATH: this.#macTemp.withPrograms(inherited) };
    return { ...own, ...Object.fromEntries(passed), ...programs };
  }

  async wrap(argv: Argv, directory: string, writable: readonly string[] = []): Promise<Argv> {
    const view = await this.#view(writable);
    return [...confining(view, join(this.#own, "empty"), directory), ...argv];
  }

  /** The host's path for the file that a command would find at the absolute `path`. */
  async locate(path: string, access: "read" | "write"): Promise<string> {
    const view = await this.#view([]);
    const resolved = resolveIn(view, path);
    const source = sourceOf(view, resolved);
    const subject = resolved === path ? path : `${path} leads to ${resolved}, which`;
    if (source === undefined) {
      throw new Error(`${subject} is hidden by the sandbox. Do without it, or ask a person.`);
    }
    if (access === "write" && mountOver(view, resolved).kind !== "write") {
      throw new Error(
        `${subject} is read-only in the sandbox. Write in the workspace, ${this.#spec.directory}, or in $TMPDIR.`,
      );
    }
    return source;
  }

  async close(): Promise<void> {
    if (this.#prepared) await removeTemp(this.#own);
  }

  async #view(alsoWritable: readonly string[]): Promise<View> {
    this.#prepared ??= this.#prepare();
    await this.#prepared.catch((error: unknown) => {
      this.#prepared = undefined;
      throw error;
    });
    const { directory, outputDirectory } = this.#spec;
    const granted = [this.#cache, ...this.#run.writable, ...alsoWritable];
    for (const folder of [outputDirectory, ...granted]) {
      if (!existsSync(folder)) await mkdir(folder, { recursive: true, mode: 0o700 });
    }
    const hidden = [this.#run.home, ...Object.keys(OWN), ...hiddenPaths(this.#home, this.#env)];
    const view = viewOf({
      readable: this.#readable(hidden),
      writable: [directory, ...granted, ...(this.#macTemp ? [this.#macTemp.folder] : [])],
      hidden: [...hidden, ...(this.#run.logins?.hidden ?? [])],
      // macOS can only allow or deny a path.
      replaced: ON_MACOS ? [] : this.#replaced(),
    });
    return ON_MACOS ? view : withDotlessCopy(view, directory);
  }

  #toolPlaces(): ToolPlaces {
    return {
      cache: this.#cache,
      usesPnpm: this.#usesPnpm,
      temp: this.#macTemp?.path ?? "/tmp",
      home: this.#home,
      writable: this.#run.writable,
    };
  }

  #readable(hidden: readonly string[]): string[] {
    const { outputDirectory, variables, readable = [] } = this.#spec;
    const { PATH = this.#env.PATH ?? "", MUSTER_TASK_SOCKET: socket } = variables;
    const programs = PATH.split(delimiter).filter(isAbsolute);
    const [objects = this.#run.objects, ...borrowed] = objectFolders(this.#run.objects);
    return [
      ...[...SYSTEM_PATHS, ...this.#run.readable, this.#home, outputDirectory, objects],
      // An agent that may write its own settings could have swapped one for a link.
      ...readable.filter((path) => existsSync(path) && realpathSync(path) === path),
      // Submodules' objects lie beside the repository's own.
      ...borrowed.map((folder) => (basename(folder) === "objects" ? dirname(folder) : folder)),
      ...[process.execPath, dirname(dirname(process.execPath))],
      ...programs,
      ...installedInTemp(programs, TEMP_FOLDERS, hidden),
      ...(this.#macTemp ? [this.#macTemp.programs] : []),
      ...(socket ? [dirname(socket)] : []),
    ];
  }

  #replaced(): Bounds["replaced"] {
    return [
      ...TEMP_FOLDERS.map(
        (path) => ({ kind: "write", path, source: join(this.#own, path) }) as const,
      ),
      { kind: "read", path: join(this.#home, ".npmrc"), source: join(this.#own, "npmrc") },
      ...this.#cleaned().map(({ path, source }) => ({ kind: "read", path, source }) as const),
    ];
  }

  #cleaned(): { path: string; text: string; source: string }[] {
    const files = this.#run.logins?.cleaned ?? [];
    return files.map((file, index) => ({ ...file, source: join(this.#own, `cleaned-${index}`) }));
  }

  async #prepare(): Promise<void> {
    for (const path of TEMP_FOLDERS) {
      await mkdir(join(this.#own, path), { recursive: true, mode: 0o700 });
    }
    await this.#macTemp?.make();
    const npmrc = await readFile(join(this.#home, ".npmrc"), "utf8").catch(() => "");
    await writeFile(join(this.#own, "npmrc"), withoutKeys(npmrc, this.#passEnv));
    for (const { source, text } of this.#cleaned()) await writeFile(source, text);
    await linkSettings(this.#toolPlaces(), this.#env);
    await writeFile(join(this.#own, "empty"), "");
  }
}

function tempDirectoryOf(run: RunBounds, owner: string): string {
  return join(run.tempDirectory, markerName(owner));
}

/** Removes the temp folders of an owner's shells from before a fence. */
export async function removeTempBefore(
  run: RunBounds,
  owner: string,
  fence: number,
): Promise<void> {
  const folder = tempDirectoryOf(run, owner);
  for (const name of await readdir(folder).catch(() => [])) {
    if (Number(/^(\d+)-/.exec(name)?.[1] ?? 0) < fence) await removeTemp(join(folder, name));
  }
}

/** What cannot be removed now goes with the run's folder. */
async function removeTemp(folder: string): Promise<void> {
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true });
  if (ON_MACOS) await new MacTemp(folder).removeLink();
  // Go, for one, leaves folders that their owner may not write.
  await remove()
    .catch(() => promisify(execFile)("/bin/chmod", ["-R", "u+rwx", folder]).then(remove))
    .catch(() => {});
}

function upper(name: string): string {
  return name.toUpperCase();
}

/** An object folder, and each that it borrows from, however indirectly. */
function objectFolders(objects: string): string[] {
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
