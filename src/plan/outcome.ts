import type { Receipt } from "../records/receipt.ts";
import type { Ending, Task } from "../records/task.ts";
import { paragraphs } from "../text.ts";

/** A task's end, in words for its parent. `heldBack` are the tasks that wait for it to land. */
export function wordOutcome(task: Task, ending: Ending, heldBack: readonly Task[]): string {
  const name = `Task ${task.id} (${task.spec.title})`;
  if (ending.status === "done") {
    const landed = task.landing === null ? "It changed nothing" : "Its work is in your workspace";
    const hurried =
      task.worker.attempt.status === "steered" ? " It had to wrap up at its step limit." : "";
    return `${name} is done. ${landed} (${evidenceIn(task.receipt)}).${hurried} Its report:\n${ending.text}`;
  }
  const ids = heldBack.map(({ id }) => id).join(", ");
  return paragraphs(
    `${name} ${ending.status === "failed" ? "failed" : "was stopped"}, and none of its work landed.`,
    ending.text,
    ids !== "" && `These cannot start without it: ${ids}.`,
    "You may resume it with send, delegate a task that `replaces` it, or do the work yourself.",
  );
}

function evidenceIn(receipt: Receipt | null): string {
  const checked = receipt?.checks.length ? "its checks passed" : "it had no checks";
  return receipt?.verdict === "holds" ? `${checked}, and a reviewer agrees` : checked;
}
