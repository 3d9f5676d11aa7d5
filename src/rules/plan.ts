import { z } from "zod";
import { grouped } from "../grouped.ts";
import { EFFORTS } from "../model/model.ts";
import type { AgentDefinition } from "../project/definitions.ts";
import { definitionOf, definitionsOf, GENERAL } from "../project/definitions.ts";
import { numbersOfTries, settingsFor } from "../settings/tries.ts";
import type { Instructions } from "../store/records/run.ts";
import {
  endingOf,
  hasLanded,
  newTask,
  onlyLooks,
  ROOT,
  type Task,
  type TaskSpec,
  tryId,
} from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { firstLine, someOf } from "../text.ts";
import { startFromLine } from "./files.ts";
import { startIfReady } from "./stages.ts";

const MAX_TEXT = 100_000;

// Bounds are refinements, which cost no bytes in the schema that a model is sent.
const text = z
  .string()
  .refine((value) => value.length <= MAX_TEXT, `is over ${MAX_TEXT} characters`);
const filled = text.refine((value) => value.trim() !== "", "is empty");

/** An id names a folder and a ref too. */
const id = z
  .string()
  .refine(
    (value) => /^[A-Za-z0-9][\w-]{0,63}$/.test(value),
    "must be 1 to 64 letters, digits, - or _, and start with a letter or digit",
  );

export const taskSchema: z.ZodType<TaskSpec> = z.strictObject({
  id,
  title: filled,
  description: filled,
  acceptance: text.optional().describe("What a reviewer must find true"),
  deliverables: z.array(text).optional(),
  checks: z.array(filled).optional().describe("Commands that must exit 0"),
  after: z.array(id).optional().describe("Tasks that must land first"),
  agent: z.string().optional(),
  effort: z.enum(EFFORTS).optional(),
  replaces: id.optional().describe("A failed task whose followers now follow this"),
});

/** Adds `root`, and under it the tries, or the tasks of a plan file. */
export async function addRoot(tx: Transaction, plan: readonly TaskSpec[]): Promise<void> {
  const definition = definitionOf(tx.instructions, tx.settings.agent ?? GENERAL.name);
  const spec = { id: ROOT, title: tx.run.title, description: "" };
  const root = place(tx, spec, null, definition);
  await startIfReady(tx, root);
  await startFromLine(tx, root);
  root.startedAt = tx.now;
  await addChildren(tx, root, plan);
  for (const [at, spec] of specsOfTries(tx.instructions).entries())
    await addTry(tx, root, spec, at + 1);
}

export function specsOfTries({ ask, settings }: Instructions): TaskSpec[] {
  const title = firstLine(ask);
  return numbersOfTries(settings).map((each) => ({ id: tryId(each), title, description: "" }));
}

/** It is placed as `root` is, so it has its own agent's tools and may delegate as deep. */
async function addTry(tx: Transaction, root: Task, spec: TaskSpec, number: number): Promise<void> {
  const { agent = GENERAL.name } = settingsFor({ try: number }, tx.settings);
  const task = place(tx, spec, null, definitionOf(tx.instructions, agent));
  task.parent = root.id;
  task.try = number;
  const { base } = tx.run;
  tx.run.tries = { ...tx.run.tries, [task.id]: { base, line: base, published: null, size: null } };
  tx.log(task, { kind: "task-added", title: spec.title, parent: root.id, after: [] });
  await startIfReady(tx, task);
}

/** Why `parent` may not delegate this batch, if it may not. */
export async function faultInDelegation(
  tx: Transaction,
  parent: Task,
  batch: readonly TaskSpec[],
): Promise<string | undefined> {
  const { max_depth, max_tasks } = tx.settings;
  if (parent.depth >= max_depth) return `That is too deep: tasks nest ${max_depth} levels at most.`;
  const left = max_tasks - tx.run.tasks.added;
  if (batch.length > left)
    return `Those are too many tasks: this run may add ${Math.max(0, left)} more.`;
  const siblings = (await tx.children(parent)).map((child) => ({
    spec: child.spec,
    hasFailed: endingOf(child) !== undefined && !hasLanded(child),
  }));
  const agents = definitionsOf(tx.instructions).map(({ name }) => name);
  return faultInBatch(batch, { ids: await tx.taskIds(), siblings, agents });
}

/** The batch has been found free of faults. */
export async function addChildren(
  tx: Transaction,
  parent: Task,
  batch: readonly TaskSpec[],
): Promise<void> {
  const earlier = await tx.children(parent);
  const replacements = replacementsIn([...earlier.map(({ spec }) => spec), ...batch]);
  const added = batch.map((spec) => {
    const definition = definitionOf(tx.instructions, spec.agent ?? parent.agent);
    return place(tx, { ...spec, title: firstLine(spec.title) }, parent, definition);
  });
  const waiting = [...earlier.filter(({ stage }) => stage.kind === "pending"), ...added];
  for (const { spec } of waiting) spec.after = afterReplacing(spec, replacements);
  await tx.addEdges(
    waiting.flatMap(({ id, spec }) => (spec.after ?? []).map((after) => ({ after, task: id }))),
  );
  for (const task of added) {
    const { title, after = [] } = task.spec;
    tx.log(task, { kind: "task-added", title, parent: parent.id, after });
    await startIfReady(tx, task);
  }
}

/** A child never has a tool that its parent lacks. */
function place(
  tx: Transaction,
  spec: TaskSpec,
  parent: Task | null,
  definition: AgentDefinition,
): Task {
  const inherited = parent?.tools ?? null;
  const looks = (definition.readOnly ?? false) || (parent !== null && onlyLooks(parent));
  const task = newTask(spec, {
    run: tx.run.id,
    parent: parent?.id ?? null,
    position: tx.run.tasks.total++,
    depth: parent === null ? 0 : parent.depth + 1,
    try: parent?.try,
    agent: definition.name,
    tools: definition.tools?.filter((tool) => inherited?.includes(tool) ?? true) ?? inherited,
    readOnly: looks || tx.settings.read_only === true,
    ...(tx.settings.read_only && { runsCommands: !looks }),
  });
  tx.addTask(task);
  return task;
}

/** What a batch is added to. */
interface Surroundings {
  /** Of every task in the run. */
  ids: readonly string[];
  /** The parent's earlier children. */
  siblings: readonly { spec: TaskSpec; hasFailed: boolean }[];
  agents: readonly string[];
}

/** Why a batch must be refused whole, if it must. */
export function faultInBatch(batch: readonly TaskSpec[], around: Surroundings): string | undefined {
  if (batch.length === 0) return "There are no tasks.";
  return repeatedId(batch, around) ?? unknownName(batch, around) ?? cycleIn(batch, around);
}

/** Where replacing tasks takes `after`: what came after a failed task comes after its successor. */
function afterReplacing(spec: TaskSpec, replacements: ReadonlyMap<string, string>): string[] {
  const latest = (id: string): string => {
    const successor = replacements.get(id);
    return successor === undefined ? id : latest(successor);
  };
  return [...new Set(spec.after?.map(latest))];
}

function replacementsIn(batch: readonly TaskSpec[]): Map<string, string> {
  return new Map(batch.flatMap(({ id, replaces }) => (replaces ? [[replaces, id]] : [])));
}

/** Ids name folders, and some file systems ignore case. */
function repeatedId(batch: readonly TaskSpec[], around: Surroundings): string | undefined {
  const taken = new Set(around.ids.map((id) => id.toLowerCase())).add("parent");
  for (const { id } of batch) {
    if (taken.has(id.toLowerCase())) return `The id "${id}" is repeated or taken. Choose another.`;
    taken.add(id.toLowerCase());
  }
  return undefined;
}

function unknownName(
  batch: readonly TaskSpec[],
  { siblings, agents }: Surroundings,
): string | undefined {
  const known = new Set([...batch, ...siblings.map(({ spec }) => spec)].map(({ id }) => id));
  const failed = new Set(siblings.filter((each) => each.hasFailed).map(({ spec }) => spec.id));
  for (const { spec } of siblings) if (spec.replaces) failed.delete(spec.replaces);
  for (const { id, after = [], agent, replaces } of batch) {
    const unknown = after.find((other) => !known.has(other));
    if (unknown !== undefined) {
      return `Task ${id} comes after the unknown id "${unknown}". It can follow only tasks with the same parent.`;
    }
    if (agent !== undefined && !agents.includes(agent)) {
      return `Task ${id} names the unknown agent "${agent}". There are: ${agents.join(", ")}.`;
    }
    if (replaces !== undefined && !failed.delete(replaces)) {
      return `Task ${id} cannot replace "${replaces}". Only a failed or stopped task can be replaced, once.`;
    }
  }
  return undefined;
}

function cycleIn(batch: readonly TaskSpec[], { siblings }: Surroundings): string | undefined {
  const specs = [...siblings.map(({ spec }) => spec), ...batch];
  const replacements = replacementsIn(specs);
  const cycle = findCycle(
    new Map(specs.map((spec) => [spec.id, afterReplacing(spec, replacements)])),
  );
  if (cycle === undefined) return undefined;
  const shown = cycle.length > 12 ? [...cycle.slice(0, 10), "…", cycle[0]] : cycle;
  return `The order has a cycle: ${shown.join(" comes after ")}.`;
}

/** A search with a stack of its own, since a plan can be one chain of 10,000 tasks. */
function findCycle(after: ReadonlyMap<string, readonly string[]>): string[] | undefined {
  const state = new Map<string, "open" | "done">();
  for (const start of after.keys()) {
    const path = state.has(start) ? [] : [{ id: start, next: 0 }];
    for (let top = path.at(-1); top !== undefined; top = path.at(-1)) {
      state.set(top.id, "open");
      const id = after.get(top.id)?.[top.next++];
      if (id === undefined) {
        state.set(top.id, "done");
        path.pop();
      } else if (state.get(id) === "open") {
        const ids = path.map((entry) => entry.id);
        return [...ids.slice(ids.indexOf(id)), id];
      } else if (!state.has(id)) path.push({ id, next: 0 });
    }
  }
  return undefined;
}

const MOST_IDS = 50;

/** Where a task's children stand, in a few lines for its worker. */
export async function describePlan(tx: Transaction, parent: Task): Promise<string> {
  const groups = grouped(await tx.children(parent), stateOf);
  if (groups.size === 0) return "You have delegated no tasks.";
  const lines = [...groups].map(([state, children]) => {
    const ids = children.map(({ id }) => id);
    return `- ${state}: ${someOf(ids, MOST_IDS)}`;
  });
  return ["Your tasks:", ...lines].join("\n");
}

function stateOf({ stage, worker }: Task): string {
  if (stage.kind === "ended") return stage.ending.status;
  if (stage.kind === "pending") return "waiting for the tasks that they come after";
  return worker.attempt.question === null ? "under way" : "waiting for an answer";
}
