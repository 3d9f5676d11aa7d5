import { EFFORTS, type Effort } from "../model/model.ts";
import { PROVIDERS, parseModelName } from "../model/providers.ts";
import type { AgentDefinition } from "../records/run.ts";
import { firstLine, paragraphs } from "../text.ts";
import { type FrontMatter, KEYS } from "./front-matter.ts";
import { plainKey } from "./typed-yaml.ts";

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
export function parseDefinition(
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
  const word = written.toLowerCase().replace(/\[1m\]$/, "");
  if (word === "inherit") return undefined;
  if (word === "pick") return word;
  const claude = MODEL_ALIASES.get(word) ?? (/^claude-[^/]+$/.test(word) ? word : undefined);
  if (claude !== undefined) {
    return /^anthropic\//i.test(runModel ?? "") ? `anthropic/${claude}` : undefined;
  }
  const { provider, id } = parseModelName(written);
  return `${provider}/${id}`;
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
