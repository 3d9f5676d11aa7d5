// What a command runs, followed through wrappers, package scripts, Makefiles and shell scripts.

import { posix } from "node:path";
import { isRecord, jsonOf } from "../../json.ts";
import { remembered } from "../../remembered.ts";
import type { Project } from "../project.ts";
import { Makefile } from "./makefile.ts";
import { afterOptions, EXPANSION, operandsOf, optionValue, readCommands } from "./shell-source.ts";

/** One command is followed this far, so a list of this many calls may lack some. */
export const MAX_CALLS = 500;
const MAX_CALLS_IN_ALL = 30_000;
const MAX_SOURCE = 200_000;

/** Where a program is looked for: before the PATH may come Node's packages, or a Python environment. */
type Search = "path" | "packages" | "environment" | "fetched";

interface Place {
  /** From the top of the project. */
  directory: string;
  search: Search;
  /** False if it stands in a file that the command leads to. */
  isWritten: boolean;
}

export interface Call extends Place {
  /** As it is written, perhaps with a folder. */
  program: string;
  /** Without a version, or the folder that it is installed in. `python -m NAME` is also a call of that name. */
  name: string;
  args: string[];
  /** The scripts or targets that it asks a package manager or `make` for. */
  tasks: string[];
  isModule?: boolean;
}

interface Wrapper {
  /** Matches the name and the words up to where its own options start. */
  start: RegExp;
  withValue?: RegExp;
  search?: Search;
}

const WRAPPERS: Wrapper[] = [
  { start: /^(env|cross-env|exec|time|nice|xargs)$/, withValue: /^-[unIP]$/ },
  { start: /^(nyc|c8|dotenv|xvfb-run)$/, withValue: /^(-[erx]|--reporter|--include|--exclude)$/ },
  { start: /^timeout \d\S*$/ },
  { start: /^(uvx|uv tool run|pipx run|(pnpm|yarn) dlx)$/, search: "fetched" },
  { start: /^(npx|bunx|(npm|pnpm|yarn) exec)$/, withValue: /^(-p|--package)$/, search: "packages" },
  {
    start: /^(uv|poetry|pdm|pipenv) run$/,
    withValue: /^(-p|--(python|with\S*|(only-|no-)?group|extra|project|package|directory))$/,
    search: "environment",
  },
];

const PACKAGE_MANAGERS = /^(npm|pnpm|yarn|bun)$/;
const FOLDER_OPTIONS = /^(-C|--dir|--prefix|--cwd|--directory)$/;
const PACKAGE_OPTIONS = /^(-C|-F|--(dir|prefix|cwd|filter|workspace))$/;
const MANY_PACKAGES = /^(-r|-F|-ws|--(recursive|filter|workspaces?)(=.*)?|workspaces?)$/;
const OWN_COMMANDS =
  /^(i|ci|install|add|remove|up|update|upgrade|link|audit|publish|pack|config|set|cache|store|ls|list|dedupe|info|version|rebuild)$/;

export class CallReader {
  readonly #project: Project;
  readonly #commands = new Map<string, string[][]>();
  readonly #makefiles = new Map<string, Promise<Makefile>>();
  readonly #scripts = new Map<string, Promise<Map<string, unknown>>>();
  #left = MAX_CALLS_IN_ALL;

  constructor(project: Project) {
    this.#project = project;
  }

  ofSource(source: string, directory = ""): Promise<Call[]> {
    return this.#followAll(this.#inSource(source, { directory, search: "path", isWritten: true }));
  }

  /** The first is the command's own. */
  ofWords(words: readonly string[], directory: string): Promise<Call[]> {
    return this.#followAll(callOf(words, { directory, search: "path", isWritten: true }));
  }

  async #followAll(first: Call[]): Promise<Call[]> {
    if (this.#left < 0) throw new Error("The commands lead to too many others");
    const calls = new Map(first.map((call) => [JSON.stringify(call), call]));
    for (const call of calls.values()) {
      if (calls.size > MAX_CALLS) break;
      for (const inner of (await this.#follow(call)).slice(0, MAX_CALLS)) {
        const key = JSON.stringify(inner);
        if (!calls.has(key)) calls.set(key, inner);
      }
    }
    this.#left -= calls.size;
    return [...calls.values()];
  }

  async #follow(call: Call): Promise<Call[]> {
    const { name, args } = call;
    const wrapped = wrappedBy(call);
    if (wrapped !== undefined) return wrapped;
    if (PACKAGE_MANAGERS.test(name)) return this.#ofPackageManager(call);
    if (/^(run-[sp]|npm-run-all)$/.test(name)) return this.#ofScripts(operandsOf(args), call);
    if (name === "make") return this.#ofMake(call);
    if (!/^((ba)?sh|source|\.)$/.test(name)) return this.#ofFile(call.program, call);
    const source = optionValue(args, /^-\w*c$/);
    return source ? this.#inSource(source, call) : this.#ofFile(operandsOf(args)[0] ?? "", call);
  }

  async #ofPackageManager(call: Call): Promise<Call[]> {
    const { name, args, tasks } = call;
    if (args.some((word) => MANY_PACKAGES.test(word))) return [];
    const directory = within(call.directory, optionValue(args, FOLDER_OPTIONS));
    const [task] = tasks;
    if (task === undefined) return [];
    if (name === "npm" || (await this.#scriptsIn(directory)).has(task))
      return this.#ofScripts([`pre${task}`, task, `post${task}`], { ...call, directory });
    // The others run a package's program where no script has that name.
    const place = { ...call, directory, search: "packages", isWritten: false } as const;
    return callOf(args.slice(args.indexOf(task)), place);
  }

  /** A name may end in `*`. */
  async #ofScripts(names: string[], { directory }: Place): Promise<Call[]> {
    const scripts = await this.#scriptsIn(directory);
    const all = [...scripts.keys()];
    const named = (name: string): string[] =>
      name.endsWith("*") ? all.filter((each) => each.startsWith(name.split("*")[0] ?? "")) : [name];
    const place = { directory, search: "packages", isWritten: false } as const;
    return names
      .flatMap(named)
      .flatMap((name) => this.#inSource(`${scripts.get(name) ?? ""}`, place));
  }

  #scriptsIn(directory: string): Promise<Map<string, unknown>> {
    return remembered(this.#scripts, directory, async () => {
      const manifest = jsonOf((await this.#read(within(directory, "package.json"))).trim());
      const scripts = isRecord(manifest) && isRecord(manifest.scripts) ? manifest.scripts : {};
      return new Map(Object.entries(scripts).filter(([, text]) => typeof text === "string"));
    });
  }

  async #ofMake({ args, tasks, search, directory: start }: Call): Promise<Call[]> {
    const directory = within(start, optionValue(args, FOLDER_OPTIONS));
    const path = [optionValue(args, /^(-f|--file)$/) ?? "GNUmakefile", "makefile", "Makefile"]
      .map((name) => within(directory, name))
      .find((each) => this.#project.has(each));
    if (path === undefined) return [];
    const makefile = await remembered(
      this.#makefiles,
      path,
      async () => new Makefile((await this.#read(path)).slice(0, MAX_SOURCE)),
    );
    return makefile
      .linesOf(tasks.length > 0 ? tasks : [makefile.defaultTarget ?? ""])
      .slice(0, MAX_CALLS)
      .flatMap((line) => this.#inSource(line, { directory, search, isWritten: false }));
  }

  async #ofFile(file: string, { directory, search }: Place): Promise<Call[]> {
    const path = within(directory, file);
    if (!/\/|\.sh$/.test(file) || /(mvnw|gradlew)$/.test(file)) return [];
    const text = await this.#read(path);
    const place = { directory, search, isWritten: false };
    const interpreter = /^#! *\S*\/(?:env +)?([\w.-]+)/.exec(text.slice(0, 100))?.[1];
    if (file.endsWith(".sh") || /^(ba)?sh$/.test(interpreter ?? ""))
      return this.#inSource(text, place);
    return callOf([interpreter ?? ""], place);
  }

  /** A file that cannot be read, such as a link out of the tree, leads no further. */
  #read(path: string): Promise<string> {
    return this.#project.read(path).catch(() => "");
  }

  #inSource(source: string, place: Place): Call[] {
    const commands = this.#commands.get(source) ?? readCommands(source.slice(0, MAX_SOURCE));
    this.#commands.set(source, commands);
    let { directory } = place;
    return commands.slice(0, MAX_CALLS).flatMap((words) => {
      const moved = within(directory, words[0] === "cd" ? words[1] : undefined);
      if (moved === "" || this.#project.has(moved)) directory = moved;
      return callOf(words, { ...place, directory });
    });
  }
}

/** None if only running it would tell the program. */
function callOf([first = "", ...args]: readonly string[], place: Place): Call[] {
  // Scripts put a variable that may be empty before a program, as in `${PREFIX}ruff`.
  const program = first.replace(new RegExp(`^${EXPANSION}(?=\\w)`), "");
  if (first === EXPANSION)
    return callOf(afterOptions(args).slice(0, 20), { ...place, search: "fetched" });
  if (program === "") return [];
  const isOwn = program.includes("/") && !/(^|\/)\.?bin\/|(mvnw|gradlew)$/.test(program);
  const name = isOwn
    ? program
    : posix.basename(program).replace(/(?<=.)@.*|(?<=^python|^pip)[\d.]+$/, "");
  const { directory, search, isWritten } = place;
  return [{ program, name, args, tasks: tasksOf(name, args), directory, search, isWritten }];
}

function tasksOf(name: string, args: string[]): string[] {
  if (name === "make")
    return operandsOf(args, /^-[Cf]$/).filter(
      (word) => !/=|^\d+$/.test(word) && word !== EXPANSION,
    );
  if (!PACKAGE_MANAGERS.test(name)) return [];
  const [first = "install", ...rest] = operandsOf(args, PACKAGE_OPTIONS);
  if (first === "run" || first === "run-script") return rest.slice(0, 1);
  if (first === "workspace" || first === "workspaces") return rest.slice(-1);
  if (OWN_COMMANDS.test(first) || (name === "bun" && first === "test")) return [];
  return [first === "t" ? "test" : first];
}

function wrappedBy(call: Call): Call[] | undefined {
  const { name, args } = call;
  if (name === "python" || name === "coverage") {
    const words = args.includes("-m") ? args.slice(args.indexOf("-m") + 1) : [];
    return callOf(words, call).map((module) => ({ ...module, isModule: true }));
  }
  for (let taken = 0; taken <= 2; taken++) {
    const words = [name, ...args.slice(0, taken)].join(" ");
    const wrapper = WRAPPERS.find(({ start }) => start.test(words));
    if (wrapper === undefined) continue;
    const inner = afterOptions(args.slice(taken), wrapper.withValue);
    const options = args.slice(taken, args.length - inner.length);
    const fetches = options.some((word) => /^--(with|(only-)?group|extra|all-)/.test(word));
    return callOf(inner, {
      ...call,
      search: fetches ? "fetched" : (wrapper.search ?? call.search),
    });
  }
  return undefined;
}

/** `path` from the top of the project, which is itself the empty path. */
export function within(directory: string, path = ""): string {
  const joined = posix.isAbsolute(path) ? path : posix.join(directory, path);
  return joined.replace(/(?<=.)\/$/, "").replace(/^\.$/, "");
}
