import { readdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Environment } from "../environment.ts";
import { codeOf, MusterError, messageOf } from "../errors.ts";
import type { AgentDefinition } from "../records/run.ts";
import { userSettingsFile } from "../settings/home.ts";
import { readUserFile } from "../settings/user-file.ts";
import { parseDefinition } from "./definition-format.ts";
import { splitFrontMatter } from "./front-matter.ts";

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

interface Found {
  definitions: AgentDefinition[];
  skipped: Skipped[];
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
  };
}

async function readFolder({ path, isForeign }: Folder, model: string | undefined): Promise<Found> {
  const found: Found = { definitions: [], skipped: [] };
  const skip = (name: string, cause: unknown): never[] => {
    if (!isForeign) throw new MusterError("input", messageOf(cause), { cause });
    found.skipped.push({ name, fault: messageOf(cause) });
    return [];
  };
  const fileOf = new Map<string, string>();
  for (const file of await markdownIn(path).catch((cause) => skip(path, cause))) {
    let name = basename(file).replace(/\.md$/i, "");
    try {
      const { fields, body } = splitFrontMatter(await readUserFile(file, MAX_BYTES));
      if (typeof fields.name === "string") name = fields.name.trim();
      if (fileOf.has(name)) throw new Error(`${fileOf.get(name)} has the same name. Rename one.`);
      found.definitions.push(parseDefinition({ name, fields, body }, { model, isForeign }));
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
  // Editors and macOS leave hidden files beside the real ones.
  const files = paths.filter((path) => /^(?!\.|readme\.md$).+\.md$/i.test(basename(path)));
  if (files.length > MAX_FILES) throw new Error(`${folder} holds over ${MAX_FILES} definitions.`);
  return files.sort().map((path) => join(folder, path));
}
