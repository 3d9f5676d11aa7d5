// What the file of a skill or a command says, as Claude Code and Codex read it.

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf } from "../../errors.ts";
import { plainKey } from "../../settings/typed-yaml.ts";
import { readUserFile } from "../../settings/user-file.ts";
import { firstLine } from "../../text.ts";
import { splitFrontMatter } from "../front-matter.ts";
import { type Fields, parseLooseFields } from "../front-matter-fields.ts";
import { findSkillFiles, type SkillSources } from "./find.ts";
import { type Broken, isBroken, type Skill, type SkillFile } from "./skill.ts";

const MAX_BYTES = 256 * 1024;
/** The limit of the Agent Skills standard. */
const DESCRIPTION_CHARACTERS = 1024;
const NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_.:-]{0,63}$/u;

const KEYS = [
  ...["name", "description", "when_to_use", "argument-hint", "arguments"],
  ...["disable-model-invocation", "user-invocable"],
];

/** Every one that was found. Of two with one name, the first counts, even if it is broken. */
export async function readSkills(sources: SkillSources): Promise<(Skill | Broken)[]> {
  const all: (Skill | Broken)[] = [];
  for (const file of await findSkillFiles(sources)) {
    all.push(isBroken(file) ? file : await readSkill(file));
  }
  return all;
}

async function readSkill(file: SkillFile): Promise<Skill | Broken> {
  const { kind, name, path } = file;
  try {
    const skill = parseSkill(file, await readUserFile(path, MAX_BYTES));
    const isForAgents = kind === "skill" && skill.isForAgents && !(await codexHides(file));
    return { ...skill, isForAgents };
  } catch (error) {
    const why = messageOf(error);
    const fault = why.includes(path) ? why : `The ${kind} in ${path} cannot be used. ${why}`;
    return { name, path, fault };
  }
}

function parseSkill(file: SkillFile, text: string): Skill {
  const { head, body } = splitFrontMatter(text);
  if (head.length === 0 && /^---\s*\n[\w-]+ *:/.test(body))
    throw new Error("Its front matter has no end. Close it with a line of `---`.");
  const fields = parseLooseFields(head, KEYS);
  const said = lineOf([fields.description, fields.whentouse]);
  if (body === "" && said === "") throw new Error("It is empty. Write what the agent is to do.");
  const named = lineOf(fields.name);
  const hint = fields.argumenthint;
  return {
    ...file,
    name: file.kind === "skill" && NAME.test(named) ? named : file.name,
    alias: file.name.replace(/.*:/, ""),
    description: firstLine(said || body.replace(/^#+ /, ""), DESCRIPTION_CHARACTERS),
    // To YAML, the usual `[file]` is a list.
    argumentHint: Array.isArray(hint) ? `[${hint.map(lineOf).join(", ")}]` : lineOf(hint),
    argumentNames: lineOf(fields.arguments).match(/[A-Za-z_][\w-]*/g) ?? [],
    isForAgents: !(flagOf(fields, "disable-model-invocation") ?? false),
    isForPeople: flagOf(fields, "user-invocable") ?? true,
    body: body || said,
  };
}

/** The text of a value or a list, on one line. */
function lineOf(value: unknown): string {
  const texts = [value].flat(2).filter((each) => typeof each === "string");
  return texts.join(" ").replace(/\s+/g, " ").trim();
}

function flagOf(fields: Fields, key: string): boolean | undefined {
  const value = fields[plainKey(key)];
  if (value === undefined) return undefined;
  if (/^(true|yes|on|1)$/i.test(lineOf(value))) return true;
  if (/^(false|no|off|0)$/i.test(lineOf(value))) return false;
  throw new Error(`${key} must be true or false.`);
}

/** Codex keeps its `disable-model-invocation` in a file of its own. */
async function codexHides({ real }: SkillFile): Promise<boolean> {
  const file = join(dirname(real), "agents", "openai.yaml");
  if (!existsSync(file)) return false;
  return /^[^#\n]*allow_implicit_invocation: *false/im.test(await readUserFile(file, MAX_BYTES));
}
