import { readdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Environment } from "../environment.ts";
import { codeOf, MusterError, messageOf } from "../errors.ts";
import { EFFORTS, type Effort } from "../model/model.ts";
import { PROVIDERS, parseModelName } from "../model/providers.ts";
import { userSettingsFile } from "../settings/home.ts";
import { plainKey } from "../settings/typed-yaml.ts";
import { readUserFile } from "../settings/user-file.ts";
import { firstLine, paragraphs } from "../text.ts";
import type { AgentDefinition } from "./definitions.ts";
import { isPromptFile, splitFrontMatter } from "./front-matter.ts";
import { type Fields, parseFields } from "./front-matter-fields.ts";

const MAX_BYTES = 256 * 1024;
const MAX_FILES = 500;

interface Folder {
  path: string;
  /** It belongs to Claude Code, so a fault in it need not stop a run. */
  isForeign: boolean;
}

/** A file of another program's that could not be used. */
interface Skipped {
  name: string;
  fault: string;
}

interface Notice {
  about: AgentDefinition;
  text: string;
}

interface Found {
  definitions: AgentDefinition[];
  skipped: Skipped[];
  /** About definitions that are used, though not quite as they are written. */
  notices: Notice[];
}

interface Sources {
  checkout: string;
  env: Environment;
  /** The run's, which decides what an alias such as `sonnet` means. */
  model: string | undefined;
}

/**
 * The definitions of the checkout and of the user. Of two with one name, the first folder's wins.
 */
export async function readDefinitions({ checkout, env, model }: Sources): Promise<Found> {
  const folders: Folder[] = [
    { path: join(checkout, ".muster", "agents"), isForeign: false },
    { path: join(dirname(userSettingsFile(env)), "agents"), isForeign: false },
    { path: join(checkout, ".claude", "agents"), isForeign: true },
  ];
  const found = await Promise.all(folders.map((folder) => readFolder(folder, model)));
  const all = found.flatMap((each) => each.definitions);
  const firstNamed = (name: string): AgentDefinition | undefined =>
    all.find((definition) => definition.name === name);
  return {
    definitions: all.filter((definition) => definition === firstNamed(definition.name)),
    skipped: found.flatMap((each) => each.skipped).filter(({ name }) => !firstNamed(name)),
    notices: found
      .flatMap((each) => each.notices)
      .filter(({ about }) => about === firstNamed(about.name)),
  };
}

async function readFolder({ path, isForeign }: Folder, model: string | undefined): Promise<Found> {
  const found: Found = { definitions: [], skipped: [], notices: [] };
  const skip = (name: string, cause: unknown): never[] => {
    if (!isForeign) throw new MusterError("input", messageOf(cause), { cause });
    found.skipped.push({ name, fault: messageOf(cause) });
    return [];
  };
  const fileOf = new Map<string, string>();
  for (const file of await markdownIn(path).catch((cause) => skip(path, cause))) {
    let name = basename(file).replace(/\.md$/i, "");
    try {
      const { fields, body } = frontMatterOf(await readUserFile(file, MAX_BYTES));
      if (typeof fields.name === "string") name = fields.name.trim();
      if (fileOf.has(name)) throw new Error(`${fileOf.get(name)} has the same name. Rename one.`);
      const about = parseDefinition({ name, fields, body }, { model, isForeign });
      found.definitions.push(about);
      if (isUnknownAlias(fields.model)) {
        const text = `The agent in ${file} gets the run's model, as Muster knows no model "${firstLine(String(fields.model))}". To choose one, write PROVIDER/NAME.`;
        found.notices.push({ about, text });
      }
      fileOf.set(name, file);
    } catch (cause) {
      const message = `The agent in ${file} cannot be used. ${messageOf(cause)}`;
      skip(name, messageOf(cause).includes(file) ? cause : message);
    }
  }
  return found;
}

async function markdownIn(folder: string): Promise<string[]> {
  const paths = await readdir(folder, { recursive: true }).catch((cause) => {
    if (codeOf(cause) === "ENOENT" || codeOf(cause) === "ENOTDIR") return [];
    throw new Error(`Cannot read ${folder}: ${messageOf(cause)}.`, { cause });
  });
  const files = paths.filter((path) => isPromptFile(basename(path)));
  if (files.length > MAX_FILES) throw new Error(`${folder} holds over ${MAX_FILES} definitions.`);
  return files.sort().map((path) => join(folder, path));
}

const DELEGATING = ["delegate", "collect", "stop"];
/** These only put words before a parent or a person, and Claude Code's files never list them. */
const TALKING = ["send", "ask", "remember"];
const CHANGING = ["bash", "write", "edit"];
const ALL_TOOLS = ["read", ...CHANGING, ...DELEGATING, ...TALKING];
const SEARCHING = ["grep", "glob", "ls"];

/** Claude Code's names, where they are not ours. */
const TOOL_ALIASES = new Map([
  ["multiedit", ["edit"]],
  ["task", DELEGATING],
  ["agent", DELEGATING],
  ["delegate", DELEGATING],
  ["*", ALL_TOOLS],
]);

const MODEL_ALIASES = new Map([
  ["opus", PROVIDERS.anthropic.defaultId],
  ["sonnet", "claude-sonnet-5-5"],
  ["haiku", "claude-haiku-5-5"],
]);

const ONLY_SEARCH = "Use bash only to search and list files.";

interface Tooling extends Pick<AgentDefinition, "tools" | "readOnly"> {
  /** Added to the prompt. */
  advice?: string | false;
}

interface Reading {
  /** The run's model. */
  model: string | undefined;
  /** Another program's file may hold keys that we do not know. In ours, one is a slip. */
  isForeign: boolean;
}

/** Throws an error that names the field, and leaves naming the file to the caller. */
function parseDefinition(
  { name, fields, body }: FrontMatter & { name: string },
  { model, isForeign }: Reading,
): AgentDefinition {
  const unknown = Object.keys(fields).find((key) => !KEYS.map(plainKey).includes(key));
  if (unknown !== undefined && !isForeign) {
    throw new Error(`"${firstLine(unknown)}" is not one of ${KEYS.slice(0, 7).join(", ")}.`);
  }
  if (!/^[\p{L}\p{N}][\p{L}\p{N} ._-]{0,63}$/u.test(name)) {
    throw new Error("name must be 1 to 64 letters, digits, spaces, dots, - or _.");
  }
  const read = <T>(key: string, parse: (text: string) => T): T | undefined => {
    const value = fields[plainKey(key)];
    if (value === undefined) return undefined;
    if (typeof value !== "string") throw new Error(`${key} must be text.`);
    return parse(value.trim());
  };
  const { advice, ...tooling } = toolsOf(fields);
  return {
    name,
    description: read("description", (text) => text) ?? firstLine(body),
    prompt: paragraphs(body, advice),
    ...tooling,
    model: read("model", (text) => modelOf(text, model)),
    effort: read("effort", effortOf),
    maxSteps: read("maxTurns", stepsOf),
  };
}

function toolsOf(fields: FrontMatter["fields"]): Tooling {
  const onlyPlans = String(fields.permissionmode).toLowerCase() === "plan";
  if (fields.tools === undefined && fields.disallowedtools === undefined && !onlyPlans) return {};
  const denied = toolNames("disallowedTools", fields.disallowedtools ?? []);
  const listed = fields.tools === undefined ? ALL_TOOLS : toolNames("tools", fields.tools);
  const allowed = listed.filter((name) => !denied.includes(name));
  const readOnly = onlyPlans || !allowed.some((name) => CHANGING.includes(name));
  // Our agents search in the shell.
  const searches = !denied.includes("bash") && allowed.some((name) => SEARCHING.includes(name));
  const talking = TALKING.filter((name) => !denied.includes(name));
  const given = [...allowed, ...talking, ...(searches ? ["bash"] : [])];
  const tools = ALL_TOOLS.filter((name) => given.includes(name));
  return { tools, readOnly, advice: searches && !allowed.includes("bash") && ONLY_SEARCH };
}

/** Drops what is in brackets: `Bash(git diff:*)` is `bash`. */
function toolNames(key: string, value: unknown): string[] {
  const items = [value].flat().filter((item) => item !== null);
  if (!items.every((item) => typeof item === "string")) {
    throw new Error(`${key} must be a list of names, such as Read, Edit, Bash.`);
  }
  return items
    .flatMap((item) =>
      item
        .toLowerCase()
        .replace(/\([^()]*\)/g, "")
        .split(/[\s,;]+/),
    )
    .flatMap((name) => TOOL_ALIASES.get(name) ?? name);
}

/** Undefined for the run's own model. */
function modelOf(written: string, runModel: string | undefined): string | undefined {
  const word = wordOf(written);
  if (word === "inherit" || isUnknownAlias(written)) return undefined;
  if (word === "pick") return word;
  const claude = claudeModelOf(word);
  if (claude !== undefined) {
    return /^anthropic\//i.test(runModel ?? "") ? `anthropic/${claude}` : undefined;
  }
  const { provider, id } = parseModelName(written);
  return `${provider}/${id}`;
}

/** Other programs gain aliases sooner than Muster learns them. */
function isUnknownAlias(written: unknown): boolean {
  if (typeof written !== "string" || written.includes("/")) return false;
  const word = wordOf(written);
  return word !== "inherit" && word !== "pick" && claudeModelOf(word) === undefined;
}

function wordOf(model: string): string {
  return model
    .trim()
    .toLowerCase()
    .replace(/\[1m\]$/, "");
}

function claudeModelOf(word: string): string | undefined {
  return MODEL_ALIASES.get(word) ?? (/^claude-[^/]+$/.test(word) ? word : undefined);
}

function effortOf(written: string): Effort {
  const effort = EFFORTS.find((known) => known === written.toLowerCase());
  if (effort === undefined) throw new Error(`effort must be one of ${EFFORTS.join(", ")}.`);
  return effort;
}

function stepsOf(written: string): number {
  if (!/^0*[1-9]\d{0,8}$/.test(written))
    throw new Error("maxTurns must be a whole number above 0.");
  return Number(written);
}

interface FrontMatter {
  fields: Fields;
  body: string;
}

/** Ours, and the others that Claude Code reads. */
const KEYS = [
  ...["name", "description", "tools", "disallowedTools", "model", "effort", "maxTurns"],
  ...["permissionMode", "skills", "mcpServers", "hooks", "memory", "background", "isolation"],
  ...["color", "initialPrompt"],
];

function frontMatterOf(text: string): FrontMatter {
  const { head, body } = splitFrontMatter(text);
  if (head.length === 0) {
    throw new Error("It must start with front matter: its fields between two lines of `---`.");
  }
  return { fields: parseFields(head, KEYS), body };
}
