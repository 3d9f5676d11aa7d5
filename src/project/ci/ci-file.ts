// A CI file's YAML. Its shape is CI's to judge, so a value of the wrong type reads as absent.

import { type CollectionTag, isAlias, isCollection, isNode, isPair, parseAllDocuments } from "yaml";
import { isRecord } from "../../json.ts";
import { firstLine } from "../../text.ts";
import type { Project } from "../project.ts";
import type { Variables } from "./job.ts";

const MAX_CHARACTERS = 512 * 1024;
const MAX_ALIASES = 2000;
const MAX_VALUES = 200_000;
const MAX_VARIABLES = 200;
const MAX_WORK = 20_000_000;
const LEAST_COST = 100;

export type Fields = Readonly<Record<string, unknown>>;

/** GitLab's `!reference [job, key]`. */
export class Reference {
  readonly path: readonly string[];

  constructor(path: readonly string[]) {
    this.path = path;
  }
}

const REFERENCE: CollectionTag = {
  tag: "!reference",
  collection: "seq",
  resolve: (list) => new Reference(list.items.map(String)),
};

/** Bounds all that one file expands to, since matrices and files that call files multiply. */
export class Allowance {
  #left = MAX_WORK;

  spend(characters: number): void {
    this.#left -= LEAST_COST + characters;
    if (this.#left < 0) throw new Error("It expands to more than 20 MB");
  }
}

/** Throws, with the reason, if the file is broken or past a limit. */
export async function readCiFile(project: Project, path: string): Promise<Fields> {
  const text = await project.read(path);
  if (text.length > MAX_CHARACTERS) throw new Error("It is larger than 512 KiB");
  // GitLab puts a header in a document of its own.
  const document = parseAllDocuments(text.replace(/\r\n?/g, "\n"), {
    customTags: [REFERENCE],
    merge: true,
    uniqueKeys: false,
    logLevel: "silent",
  }).findLast(({ contents, errors }) => isCollection(contents) || errors.length > 0);
  const [error] = document?.errors ?? [];
  if (error) throw new Error(firstLine(error.message, 200).replace(/:$/, ""));
  requireSmall(document?.contents);
  return fieldsOf(document?.toJS({ maxAliasCount: -1 }));
}

/** Counts what the aliases stand for before any is expanded. */
function requireSmall(top: unknown): void {
  const sizes = new Map<string, number>();
  let aliases = 0;
  const sizeOf = (node: unknown): number => {
    if (isPair(node)) return sizeOf(node.key) + sizeOf(node.value);
    if (isAlias(node)) return ++aliases > MAX_ALIASES ? Infinity : (sizes.get(node.source) ?? 1);
    const anchor = isNode(node) ? node.anchor : undefined;
    // An alias inside its own anchor never ends.
    if (anchor) sizes.set(anchor, Infinity);
    const items: unknown[] = isCollection(node) ? node.items : [];
    const size = items.reduce((sum: number, item) => sum + sizeOf(item), 1);
    if (anchor) sizes.set(anchor, size);
    return size;
  };
  if (sizeOf(top) > MAX_VALUES) throw new Error("It has too many values or aliases");
}

export function fieldsOf(value: unknown): Fields {
  return isRecord(value) ? value : {};
}

/** One value stands for a list of it. */
export function listOf(value: unknown): unknown[] {
  return value === undefined || value === null ? [] : Array.isArray(value) ? value : [value];
}

export function textOf(value: unknown): string {
  return ["string", "number", "boolean"].includes(typeof value) ? String(value) : "";
}

export function textsOf(value: unknown): string[] {
  return listOf(value).map(textOf);
}

export function variablesOf(value: unknown, read: (value: unknown) => string): Variables {
  const entries = Object.entries(fieldsOf(value)).slice(0, MAX_VARIABLES);
  return Object.fromEntries(entries.map(([name, each]) => [name, read(each)]));
}

/** Each way to pick one value for every key. */
export function combinationsOf(lists: Fields, most: number): Fields[] {
  let combinations: Fields[] = [{}];
  for (const [key, values] of Object.entries(lists)) {
    combinations = combinations
      .flatMap((each) =>
        listOf(values)
          .slice(0, most)
          .map((value) => ({ ...each, [key]: value })),
      )
      .slice(0, most);
  }
  return combinations;
}
