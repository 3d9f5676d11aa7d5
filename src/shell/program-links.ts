// Installers put links on the PATH, and keep the programs themselves elsewhere.
import { existsSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { entriesOf } from "./project-folders.ts";
import { resolveIn, sourceOf, viewOf } from "./view.ts";

interface ProgramLink {
  path: string;
  /** The file at its end. */
  real: string;
}

/** The links in `folder` whose own text matches `through`, and that lead somewhere. */
export function linksIn(folder: string, through = /./): ProgramLink[] {
  return entriesOf(folder).flatMap((entry) => {
    if (!entry.isSymbolicLink()) return [];
    const path = join(folder, entry.name);
    try {
      return through.test(readlinkSync(path)) ? { path, real: realpathSync.native(path) } : [];
    } catch {
      return [];
    }
  });
}

/** What the programs on a PATH need of the temp folders, which a sandbox replaces with its own. */
export function installedInTemp(
  path: readonly string[],
  temps: readonly string[],
  hidden: readonly string[],
): string[] {
  const isInTemp = (each: string): boolean => temps.some((temp) => each.startsWith(`${temp}/`));
  const folders = path.filter(isInTemp).filter(existsSync);
  const links = folders.flatMap((folder) => linksIn(folder)).filter(({ real }) => isInTemp(real));
  const installations = [...folders, ...links.map(({ real }) => dirname(real))].map(installationOf);
  const needed = new Set([...links.map((link) => link.path), ...installations.filter(isInTemp)]);
  return needed.size === 0 ? [] : outside(hidden, [...needed]);
}

/** Those of `paths` that lead into nothing that is `hidden`. */
function outside(hidden: readonly string[], paths: string[]): string[] {
  const view = viewOf({ readable: [], writable: [], replaced: [], hidden });
  return paths.filter((path) => sourceOf(view, resolveIn(view, path)) !== undefined);
}

/** The folder that also holds the libraries of the programs in `folder`. */
function installationOf(folder: string): string {
  const [packages] = /^.*?\/node_modules(?=\/)/.exec(folder) ?? [];
  const isPrefix = basename(folder) === "bin" && existsSync(join(folder, "../lib"));
  return packages ?? (isPrefix ? dirname(folder) : folder);
}
