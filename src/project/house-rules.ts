// Finds and reads the files of rules that people keep for their agents.

import { lstatSync, readdirSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import * as z from "zod";
import type { Environment } from "../environment.ts";
import { codeOf, MusterError, messageOf } from "../errors.ts";
import { claudeFolderOf, codexFolderOf, expandTilde, userSettingsFile } from "../settings/home.ts";
import { readUserFile, wordSize } from "../settings/user-file.ts";
import { firstLine } from "../text.ts";
import { pathIn } from "./path-in.ts";
import { parseRuleFile, type RuleFile } from "./rule-file.ts";
import type { RuleText, Scope } from "./rule-scopes.ts";

const MAX_RULE_CHARACTERS = 1000;

export const ruleText = z
  .string()
  .refine(
    (text) => text.trim() !== "" && text.length <= MAX_RULE_CHARACTERS,
    `A rule is 1 to ${MAX_RULE_CHARACTERS} characters long.`,
  );

const MAX_FILE_BYTES = 256 * 1024;
const MAX_TOTAL_BYTES = 4 * 1024 ** 2;
/** A file counts again for each scope that imports it. */
const MAX_FILES = 5000;
const MAX_GLOB_CHARACTERS = 10_000;
const MAX_HOPS = 5;
const MAX_NOTICES = 20;

/** Of these, a folder's first that says anything is read. */
const SHARED_NAMES = ["AGENTS.override.md", "AGENTS.md", "CLAUDE.md"];
const MARKDOWN = /\.md$/i;
const LOCAL_NAME = "CLAUDE.local.md";
export const RULE_FILE_NAMES = [...SHARED_NAMES, LOCAL_NAME];

interface RuleSources {
  /** Its real path. */
  checkout: string;
  env: Environment;
  tracked: readonly string[];
  /** Its other files, less those in ignored folders. */
  untracked: readonly string[];
}

interface HouseRules {
  /** From the most general to the most particular. */
  rules: RuleText[];
  /** About imports that were not followed. */
  notices: string[];
}

/** The user's own rules, the checkout's and its folders'. A file that cannot be read is an error. */
export async function readHouseRules(sources: RuleSources): Promise<HouseRules> {
  const reader = new RuleReader(sources);
  for (const file of usersFiles(sources.env)) await reader.add(file, "");
  for (const folder of foldersWithRules([...sources.tracked, ...sources.untracked])) {
    for (const file of filesOf(sources.checkout, folder)) await reader.add(file, folder);
  }
  return reader.result;
}

/** A file that is kept for Muster takes the place of those that are kept for other programs. */
function usersFiles(env: Environment): string[] {
  const own = join(dirname(userSettingsFile(env)), "AGENTS.md");
  if (exists(own)) return [own];
  const codex = codexFolderOf(env);
  const claude = claudeFolderOf(env);
  return [...firstFilled(SHARED_NAMES.map((name) => join(codex, name))), ...claudeFiles(claude)];
}

function foldersWithRules(paths: readonly string[]): string[] {
  const folders = paths.flatMap((path) => {
    const claude = `/${path}/`.indexOf("/.claude/");
    if (claude >= 0) return path.slice(0, claude);
    const start = path.lastIndexOf("/") + 1;
    return RULE_FILE_NAMES.includes(path.slice(start)) ? path.slice(0, start) : [];
  });
  return [...new Set(["", ...folders])].sort();
}

function filesOf(checkout: string, folder: string): string[] {
  const path = join(checkout, folder);
  const present = namesIn(path);
  // Below the top, a name such as docs/agents.md is more likely a page of the manual.
  const fold = (name: string): string => (folder === "" ? name.toLowerCase() : name);
  const named = (wanted: string): string[] =>
    present.filter((name) => fold(name) === fold(wanted)).map((name) => join(path, name));
  return [
    ...firstFilled(SHARED_NAMES.flatMap(named)),
    ...claudeFiles(join(path, ".claude")),
    ...named(LOCAL_NAME),
  ];
}

function claudeFiles(folder: string): string[] {
  return [...[join(folder, "CLAUDE.md")].filter(exists), ...markdownUnder(join(folder, "rules"))];
}

/** Links to folders are followed, as people share rules that way. */
function markdownUnder(folder: string, seen = new Set<string>()): string[] {
  const names = namesIn(folder).filter((name) => !name.startsWith("."));
  if (names.length === 0 || seen.has(realpathSync(folder))) return [];
  if (seen.add(realpathSync(folder)).size > MAX_FILES) throw tooMuch(folder);
  return names
    .map((name) => join(folder, name))
    .flatMap((path) => (MARKDOWN.test(path) ? path : markdownUnder(path, seen)));
}

function firstFilled(files: readonly string[]): string[] {
  return files.filter((file) => exists(file) && lstatSync(file).size > 0).slice(0, 1);
}

function exists(file: string): boolean {
  return ifPresent(file, () => lstatSync(file)) !== undefined;
}

function namesIn(folder: string): string[] {
  return ifPresent(folder, () => readdirSync(folder).sort()) ?? [];
}

function ifPresent<T>(path: string, look: () => T): T | undefined {
  try {
    return look();
  } catch (cause) {
    if (["ENOENT", "ENOTDIR", "ENAMETOOLONG"].includes(codeOf(cause) ?? "")) return undefined;
    const message = `Cannot read ${path}: ${messageOf(cause)}. Mend it or remove it.`;
    throw new MusterError("input", message, { cause });
  }
}

function tooMuch(path: string): MusterError {
  const limit = `${MAX_FILES} files or ${wordSize(MAX_TOTAL_BYTES)}`;
  return new MusterError("input", `With ${path}, the house rules pass ${limit}. Remove some.`);
}

/** A file, as something names it. */
interface Named {
  path: string;
  real: string;
  /** No file of the repository's led to it, so the person chose it. */
  isChosen: boolean;
}

interface Parsed extends Omit<RuleFile, "mentions"> {
  imports: { mention: string; file: Named }[];
}

const NAMES_A_FILE = /^(\.\.?|~)\/|\.md$/i;
const NOT_TEXT = /\.(png|jpe?g|gif|webp|ico|pdf|zip)$/i;
const OUT_OF_BOUNDS =
  "A committed file can bring in only committed files, and Markdown in the checkout.";

/** Gathers files with their imports, each once. */
class RuleReader {
  readonly #sources: RuleSources;
  readonly #tracked: Set<string>;
  /** The same in lower case, since a file system may not tell the cases apart. */
  readonly #folded: Set<string>;
  /** These two are by real path. */
  readonly #parsed = new Map<string, Parsed>();
  readonly #rules = new Map<string, RuleText>();
  readonly #notices = new Set<string>();
  #bytes = 0;
  #files = 0;

  constructor(sources: RuleSources) {
    this.#sources = sources;
    this.#tracked = new Set(sources.tracked);
    this.#folded = new Set(sources.tracked.map((path) => path.toLowerCase()));
  }

  get result(): HouseRules {
    const rules = [...this.#rules.values()].filter(({ text }) => text !== "");
    return { rules, notices: [...this.#notices].slice(0, MAX_NOTICES) };
  }

  /** Adds a file that is for `folder`, and its imports. Breadth first, so hops are the fewest. */
  async add(path: string, folder: string): Promise<void> {
    const file = this.#named(path, true);
    if (!this.#mayRead(file)) {
      const advice = "Commit the rules themselves, or import them from CLAUDE.local.md.";
      throw new MusterError("input", `${path} leads to ${file.real}. ${OUT_OF_BOUNDS} ${advice}`);
    }
    const scope = { folder, globs: (await this.#parse(file)).globs };
    const found = new Map([[file.real, { file, hops: 0 }]]);
    for (const { file: importer, hops } of found.values()) {
      const { text, imports } = await this.#parse(importer);
      this.#keep(importer, text, scope);
      for (const { mention, file: next } of imports) {
        if (found.has(next.real)) continue;
        if (hops < MAX_HOPS) found.set(next.real, { file: next, hops: hops + 1 });
        else this.#skip(importer, mention, `Imports go ${MAX_HOPS} files deep at most.`);
      }
    }
  }

  /** Undefined for what is no file, such as `@types/node`, or one that may not be read. */
  #follow(importer: Named, mention: string): Named | undefined {
    const path = resolve(dirname(importer.real), expandTilde(mention, this.#sources.env));
    if (NOT_TEXT.test(path)) return undefined;
    const stats = ifPresent(path, () => statSync(path, { throwIfNoEntry: false }));
    if (!stats && NAMES_A_FILE.test(mention))
      this.#skip(importer, mention, "There is no such file.");
    if (!stats?.isFile()) return undefined;
    const file = this.#named(path, importer.isChosen && !this.#isCommitted(importer.real));
    if (!this.#mayRead(file))
      this.#skip(importer, mention, `${OUT_OF_BOUNDS} Import it from CLAUDE.local.md.`);
    else if (stats.size > MAX_FILE_BYTES)
      this.#skip(importer, mention, `It is larger than ${wordSize(MAX_FILE_BYTES)}.`);
    else return file;
    return undefined;
  }

  #named(path: string, isFromPerson: boolean): Named {
    const real = ifPresent(path, () => realpathSync(path)) ?? path;
    return { path, real, isChosen: isFromPerson && !this.#isCommitted(path) };
  }

  /** A cloned repository must not be able to put a key, `.env` or `.git/config` in a brief. */
  #mayRead({ real, isChosen }: Named): boolean {
    const inside = this.#inside(real);
    if (isChosen || inside === undefined) return isChosen;
    return this.#tracked.has(inside) || MARKDOWN.test(inside);
  }

  /** True too for what lies behind a committed link, or in a submodule. */
  #isCommitted(path: string): boolean {
    const parts = this.#inside(path)?.toLowerCase().split("/") ?? [];
    return parts.some((_, at) => this.#folded.has(parts.slice(0, at + 1).join("/")));
  }

  #inside(path: string): string | undefined {
    return pathIn(this.#sources.checkout, path);
  }

  async #parse(file: Named): Promise<Parsed> {
    const known = this.#parsed.get(file.real);
    if (known !== undefined) return known;
    const source = await readUserFile(file.path, MAX_FILE_BYTES);
    this.#bytes += Buffer.byteLength(source);
    if (this.#bytes > MAX_TOTAL_BYTES) throw tooMuch(file.path);
    const { text, globs, mentions } = parseRuleFile(source);
    if (globs.join("").length > MAX_GLOB_CHARACTERS) {
      const message = `The paths of ${file.path} pass ${MAX_GLOB_CHARACTERS} characters. Use fewer.`;
      throw new MusterError("input", message);
    }
    const imports = mentions.flatMap((mention) => {
      const next = this.#follow(file, mention);
      return next ? { mention, file: next } : [];
    });
    this.#parsed.set(file.real, { text, globs, imports });
    return { text, globs, imports };
  }

  #keep(file: Named, text: string, scope: Scope): void {
    if (++this.#files > MAX_FILES) throw tooMuch(file.path);
    const rule = this.#rules.get(file.real) ?? { name: this.#nameOf(file), text, scopes: [] };
    rule.scopes.push(scope);
    this.#rules.set(file.real, rule);
  }

  #skip(importer: Named, mention: string, why: string): void {
    this.#notices.add(
      `The import @${firstLine(mention)} in ${this.#nameOf(importer)} is not read. ${why}`,
    );
  }

  #nameOf({ path }: Named): string {
    return this.#inside(path) ?? path;
  }
}
