import type { z } from "zod";
import { MusterError, messageOf } from "../errors.ts";
import { isRecord } from "../json.ts";
import { EFFORTS } from "../model/model.ts";
import { faultInBatch, taskSchema } from "../rules/plan.ts";
import {
  isBlank,
  MAX_VALUES,
  parseTypedYaml,
  plainKey,
  QUOTE_ADVICE,
  tooMany,
} from "../settings/typed-yaml.ts";
import { readUserFile } from "../settings/user-file.ts";
import { ROOT, type TaskSpec } from "../store/records/task.ts";
import { bullets, firstLine } from "../text.ts";

const MAX_BYTES = 4 * 1024 ** 2;
const MAX_TASKS = 10_000;
const NOT_TEXT = "must be text";

const asTyped = (text: string): string => text;

/** What each field makes of one piece of text. */
const FROM_TEXT: Record<keyof TaskSpec, (text: string) => string | string[]> = {
  id: (text) => text.trim(),
  title: asTyped,
  description: asTyped,
  acceptance: asTyped,
  deliverables: (text) => [text],
  checks: (text) => [text],
  after: (text) => text.split(/[\s,]+/).filter(Boolean),
  agent: (text) => text.trim(),
  effort: (text) => text.trim().toLowerCase(),
  replaces: asTyped,
};
const FIELDS = Object.keys(FROM_TEXT) as (keyof TaskSpec)[];

/** The tasks that `--plan` puts under `root`, or an input error about the first fault. */
export async function readPlanFile(file: string, agents: readonly string[]): Promise<TaskSpec[]> {
  const text = await readUserFile(file, MAX_BYTES);
  try {
    const tasks = tasksOf(entriesOf(parseTypedYaml(text)));
    const fault = faultInBatch(tasks, { ids: [ROOT], siblings: [], agents });
    if (fault !== undefined) throw new Error(fault);
    return tasks;
  } catch (cause) {
    const message = `The plan ${file} cannot be used. ${messageOf(cause)}`;
    throw new MusterError("input", message, { cause });
  }
}

function entriesOf(plan: unknown): unknown[] {
  const fields = isRecord(plan) ? Object.entries(plan) : [];
  const tasks = fields.find(([key]) => plainKey(key) === "tasks")?.[1];
  if (!Array.isArray(tasks)) throw new Error('It must hold a list under the key "tasks".');
  const other = fields.find(([key]) => plainKey(key) !== "tasks")?.[0];
  if (other !== undefined) {
    throw new Error(`Its only key is "tasks", so remove or indent "${firstLine(other)}".`);
  }
  if (tasks.length > MAX_TASKS) {
    throw new Error(`It has too many tasks: ${tasks.length}, of ${MAX_TASKS} at most. Split it.`);
  }
  return tasks.filter((task) => !isBlank(task));
}

/** One text can stand for a long `after`, so that is counted again here. */
function tasksOf(entries: readonly unknown[]): TaskSpec[] {
  let waits = 0;
  return entries.map((entry, index) => {
    const task = taskOf(entry, index);
    waits += task.after?.length ?? 0;
    if (waits > MAX_VALUES) throw tooMany(MAX_VALUES, "ids under after");
    return task;
  });
}

function taskOf(entry: unknown, index: number): TaskSpec {
  const given = isRecord(entry) ? Object.entries(entry) : [];
  const id = given.find(([key]) => plainKey(key) === "id")?.[1];
  const name = `Task ${index + 1}${typeof id === "string" ? ` (${firstLine(id, 64)})` : ""}`;
  const fields: Record<string, unknown> = {};
  for (const [key, value] of given) {
    const field = FIELDS.find((known) => known === plainKey(key));
    if (field === undefined) {
      throw new Error(`${name}: "${firstLine(key)}" is not one of ${FIELDS.join(", ")}.`);
    }
    if (!isBlank(value)) fields[field] = readField(field, value);
    if (Array.isArray(fields[field]) && fields[field].length > MAX_TASKS) {
      throw new Error(`${name}: ${field} has too many items: over ${MAX_TASKS}.`);
    }
  }
  const { data, error } = taskSchema.safeParse(fields, { error: wordIssue });
  if (data !== undefined) return data;
  const faults = error.issues.slice(0, 3).map(({ path, message }) => `${placeOf(path)} ${message}`);
  const needsQuotes = error.issues.some(({ message }) => message === NOT_TEXT);
  throw new Error(`${name}: ${faults.join("; ")}.${needsQuotes ? ` ${QUOTE_ADVICE}` : ""}`);
}

function readField(field: keyof TaskSpec, value: unknown): unknown {
  if (typeof value === "string") return FROM_TEXT[field](value);
  if (!Array.isArray(value)) return value;
  const items = value.filter((item) => !isBlank(item));
  const isTextList = field === "acceptance" && items.every((item) => typeof item === "string");
  return isTextList ? bullets(items) : items;
}

function placeOf([field, index]: PropertyKey[]): string {
  return typeof index === "number" ? `item ${index + 1} of ${String(field)}` : String(field);
}

function wordIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "invalid_value") return `must be one of ${EFFORTS.join(", ")}`;
  if (issue.code !== "invalid_type") return undefined;
  return issue.input === undefined ? "is missing" : NOT_TEXT;
}
