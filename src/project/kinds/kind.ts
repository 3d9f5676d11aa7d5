import { quoted } from "../../shell/quote.ts";
import type { Project } from "../project.ts";

/** An ecosystem: how its projects are told, set up and tested. */
export interface Kind {
  /** Matches the name of each file that may make its folder such a project. */
  manifest: RegExp;
  /** Its tests mostly wrap those of another kind, so they count only where there are no others. */
  wrapsOthers?: boolean;
  /** `project` starts at a folder with a manifest. Undefined if that is no project after all. */
  commandsOf(project: Project): Promise<Commands | undefined> | Commands | undefined;
}

/** Each is run from the project's own folder. */
export interface Commands {
  /** The file that suggested them. */
  from: string;
  setup?: string;
  tests: string[];
  /** Checks that run no tests, such as a linter. */
  otherChecks?: string[];
  /** How each program that the project brings is run, by the name that a script would call it. */
  programs?: ReadonlyMap<string, string>;
}

/** More projects than this are a collection, of which a person has to pick. */
export const MOST_SUBFOLDERS = 20;

/** What lies in such a folder is material for a project, and no part of its own build. */
const ASIDE =
  /(^|\/)([._][^/]*|node_modules|vendor(ed)?|third[_-]?party|tests?|specs?|(test-?)?fixtures?|testdata|examples?|samples?|demos?|templates?|docs?|bench(es|marks?)?|fuzz)\//i;

/** The folders below the top that hold a manifest. */
export function foldersWith(project: Pick<Project, "files">, manifest: RegExp): string[] {
  const found = manifestsIn(project, manifest).filter(
    (path) => path.includes("/") && !ASIDE.test(path),
  );
  return [...new Set(found.map((path) => path.slice(0, path.lastIndexOf("/"))))];
}

export function manifestsIn({ files }: Pick<Project, "files">, name: RegExp): string[] {
  return files.filter((path) => name.test(path.slice(path.lastIndexOf("/") + 1)));
}

/** `text` as one word of a command, quoted only if it must be, since a person reads the command. */
export function word(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : quoted(text);
}

/** A path as one word that no program takes for an option. */
export function pathWord(path: string): string {
  return word(path.startsWith("-") ? `./${path}` : path);
}
