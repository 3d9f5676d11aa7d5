import type { Task } from "../records/task.ts";
import type { Transaction } from "../store/transaction.ts";

const MOST_IDS = 50;

/** Where a task's children stand, in a few lines for its worker. */
export async function describePlan(tx: Transaction, parent: Task): Promise<string> {
  const groups = new Map<string, string[]>();
  for (const child of await tx.children(parent)) {
    const ids = groups.get(stateOf(child)) ?? [];
    groups.set(stateOf(child), ids);
    ids.push(child.id);
  }
  if (groups.size === 0) return "You have delegated no tasks.";
  const lines = [...groups].map(([state, ids]) => {
    const more = ids.length > MOST_IDS ? ` and ${ids.length - MOST_IDS} more` : "";
    return `- ${state}: ${ids.slice(0, MOST_IDS).join(", ")}${more}`;
  });
  return ["Your tasks:", ...lines].join("\n");
}

function stateOf({ stage, worker }: Task): string {
  if (stage.kind === "ended") return stage.ending.status;
  if (stage.kind === "pending") return "waiting for the tasks that they come after";
  return worker.attempt.question === null ? "under way" : "waiting for an answer";
}
