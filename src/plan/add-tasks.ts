import type { AgentDefinition } from "../records/run.ts";
import { hasLanded, newTask, ROOT, type Task, type TaskSpec } from "../records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { firstLine } from "../text.ts";
import { afterReplacing, faultInBatch, replacementsIn } from "./batch.ts";
import { definitionOf, definitionsOf, GENERAL } from "./definitions.ts";
import { startFromLine, startIfReady } from "./stages.ts";

/** Adds `root`, and under it the tasks of a plan file. */
export async function addRoot(tx: Transaction, plan: readonly TaskSpec[]): Promise<void> {
  const definition = definitionOf(tx.terms, tx.terms.settings.agent ?? GENERAL.name);
  const spec = { id: ROOT, title: tx.run.title, description: "" };
  const root = place(tx, spec, null, definition);
  await startIfReady(tx, root);
  await startFromLine(tx, root);
  root.startedAt = tx.now;
  await addChildren(tx, root, plan);
}

/** Why `parent` may not delegate this batch, if it may not. */
export async function faultInDelegation(
  tx: Transaction,
  parent: Task,
  batch: readonly TaskSpec[],
): Promise<string | undefined> {
  const { max_depth, max_tasks } = tx.terms.settings;
  if (parent.depth >= max_depth) return `That is too deep: tasks nest ${max_depth} levels at most.`;
  const left = max_tasks - tx.run.tasks.added;
  if (batch.length > left)
    return `Those are too many tasks: this run may add ${Math.max(0, left)} more.`;
  const siblings = (await tx.children(parent)).map((child) => ({
    spec: child.spec,
    hasFailed: (child.stage.kind === "ended" || child.stage.kind === "close") && !hasLanded(child),
  }));
  const agents = definitionsOf(tx.terms).map(({ name }) => name);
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
    const definition = definitionOf(tx.terms, spec.agent ?? parent.agent);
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
  const task = newTask(spec, {
    run: tx.run.id,
    parent: parent?.id ?? null,
    position: tx.run.tasks.total++,
    depth: parent === null ? 0 : parent.depth + 1,
    agent: definition.name,
    tools: definition.tools?.filter((tool) => inherited?.includes(tool) ?? true) ?? inherited,
    readOnly: (definition.readOnly ?? false) || (parent?.readOnly ?? false),
  });
  tx.addTask(task);
  return task;
}
