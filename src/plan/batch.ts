import type { TaskSpec } from "../records/task.ts";

/** What a batch is added to. */
export interface Surroundings {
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
export function afterReplacing(
  spec: TaskSpec,
  replacements: ReadonlyMap<string, string>,
): string[] {
  const latest = (id: string): string => {
    const successor = replacements.get(id);
    return successor === undefined ? id : latest(successor);
  };
  return [...new Set(spec.after?.map(latest))];
}

export function replacementsIn(batch: readonly TaskSpec[]): Map<string, string> {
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
