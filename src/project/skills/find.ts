// Finds the files of skills and commands, in the checkout and among the user's own.

import { existsSync, lstatSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Environment } from "../../environment.ts";
import { codeOf, messageOf } from "../../errors.ts";
import {
  claudeFolderOf,
  codexFolderOf,
  expandTilde,
  userSettingsFile,
} from "../../settings/home.ts";
import { isPromptFile } from "../front-matter.ts";
import { pathIn } from "../path-in.ts";
import type { Broken, Convention, SkillFile } from "./skill.ts";

const MAX_ENTRIES = 2000;
const MAX_DEPTH = 5;

export interface SkillSources {
  /** Its real path. */
  checkout: string;
  env: Environment;
  /** Whether git tracks this path of the checkout, or a submodule that holds it. */
  isCommitted(path: string): Promise<boolean>;
}

/** A folder that may hold `skills` and `commands`. */
interface Place extends Pick<SkillFile, "scope" | "convention"> {
  path: string;
}

/** Of two with one name, the first counts. */
export async function findSkillFiles(sources: SkillSources): Promise<(SkillFile | Broken)[]> {
  const found: (SkillFile | Broken)[] = [];
  for (const place of [...checkoutPlaces(sources.checkout), ...userPlaces(sources.env)]) {
    for (const kind of ["skill", "command"] as const) {
      found.push(...(await new Search(sources, place, kind).run()));
    }
  }
  return found;
}

export function userSkillFolders(env: Environment): string[] {
  return userPlaces(env).map(({ path }) => join(path, "skills"));
}

function checkoutPlaces(checkout: string): Place[] {
  return [
    { scope: "checkout", path: join(checkout, ".muster") },
    { scope: "checkout", path: join(checkout, ".claude"), convention: "claude" },
    { scope: "checkout", path: join(checkout, ".agents"), convention: "agents" },
  ];
}

function userPlaces(env: Environment): Place[] {
  return [
    { scope: "user", path: dirname(userSettingsFile(env)) },
    { scope: "user", path: resolve(claudeFolderOf(env)), convention: "claude" },
    { scope: "user", path: resolve(expandTilde("~/.agents", env)), convention: "agents" },
    { scope: "user", path: resolve(codexFolderOf(env)), convention: "codex" },
  ];
}

/** One walk of a `skills` or `commands` folder. It follows links, as people share skills that way. */
class Search {
  readonly #sources: SkillSources;
  readonly #place: Place;
  readonly #kind: SkillFile["kind"];
  readonly #top: string;
  readonly #found: (SkillFile | Broken)[] = [];
  readonly #walked = new Set<string>();
  #entries = 0;

  constructor(sources: SkillSources, place: Place, kind: SkillFile["kind"]) {
    this.#sources = sources;
    this.#place = place;
    this.#kind = kind;
    this.#top = join(place.path, `${kind}s`);
  }

  async run(): Promise<(SkillFile | Broken)[]> {
    if (!existsSync(this.#top)) return [];
    await this.#attempt([], async () => {
      const place = await this.#follow(this.#place.path);
      await this.#walk(await this.#follow(join(place, basename(this.#top))), []);
    });
    if (this.#entries <= MAX_ENTRIES) return this.#found;
    const fault = `What lies past the first ${MAX_ENTRIES} entries of ${this.#top} is not read.`;
    return [...this.#found, { name: "", path: this.#top, fault }];
  }

  /** `folder` is the real path of what `names` lead to from the top. */
  async #walk(folder: string, names: string[]): Promise<void> {
    if (this.#walked.has(folder) || !statSync(folder).isDirectory()) return;
    this.#walked.add(folder);
    const entries = readdirSync(folder).filter((name) => !/^(\.|node_modules$)/.test(name));
    const own = entries.find((name) => name.toLowerCase() === "skill.md");
    if (this.#kind === "skill" && own !== undefined && names.length > 0)
      return this.#add(folder, [...names, own]);
    for (const name of entries.sort()) {
      if (++this.#entries > MAX_ENTRIES) return;
      const next = [...names, name];
      await this.#attempt(next, async () => {
        if (this.#kind === "command" && isPromptFile(name)) return this.#add(folder, next);
        if (next.length <= MAX_DEPTH)
          await this.#walk(await this.#follow(join(folder, name)), next);
      });
    }
  }

  async #add(folder: string, names: string[]): Promise<void> {
    const path = join(this.#top, ...names);
    const real = await this.#follow(join(folder, basename(path)));
    if (!/\.md$/i.test(real)) throw new Error(`it leads to ${real}, which is not Markdown`);
    const kind = this.#kind;
    const name = this.#nameOf(kind === "skill" ? names.slice(0, -1) : names);
    const convention = this.#conventionAt(names);
    this.#found.push({ kind, name, path, real, scope: this.#place.scope, convention });
  }

  /** Claude Code looks only one folder deep. */
  #conventionAt(names: readonly string[]): Convention | undefined {
    const { convention } = this.#place;
    return convention === "claude" && names.length > 2 ? undefined : convention;
  }

  #nameOf(names: readonly string[]): string {
    const name = this.#kind === "skill" ? (names.at(-1) ?? "") : names.join(":");
    return name.replace(/\.md$/i, "").replace(/\s+/g, "-");
  }

  /** A cloned repository must not be able to put your files in a brief, or open them to a sandbox. */
  async #follow(path: string): Promise<string> {
    const { checkout, isCommitted } = this.#sources;
    const real = realpathSync(path);
    const link = lstatSync(path).isSymbolicLink() ? pathIn(checkout, path) : undefined;
    if (link !== undefined && pathIn(checkout, real) === undefined && (await isCommitted(link)))
      throw new Error(`${link} is a committed link that leads out of the checkout`);
    return real;
  }

  async #attempt(names: string[], look: () => Promise<void>): Promise<void> {
    try {
      await look();
    } catch (error) {
      const path = join(this.#top, ...names);
      const why = codeOf(error) === "ENOENT" ? "it is a link to nothing" : messageOf(error);
      const fault = `Cannot read ${path}: ${why}. Mend it or remove it.`;
      this.#found.push({ name: this.#nameOf(names), path, fault });
    }
  }
}
