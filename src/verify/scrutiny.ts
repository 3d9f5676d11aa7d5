import { checksOf } from "../plan/brief.ts";
import type { Terms } from "../records/run.ts";
import type { Task } from "../records/task.ts";

/** Whether it matters which paths the task changed. */
export function isGuarded(task: Task, terms: Terms): boolean {
  return checksOf(task, terms).length > 0 || terms.settings.protect.length > 0;
}

/** `toAccept` are the changed tests that only a reviewer or a person can accept. */
export function needsReview(task: Task, { settings }: Terms, toAccept: readonly string[]): boolean {
  if (!settings.review) return false;
  return task.parent === null || Boolean(task.spec.acceptance?.trim()) || toAccept.length > 0;
}

/** Whether anything looks at the task's candidate before it lands. */
export function isJudged(task: Task, terms: Terms): boolean {
  return isGuarded(task, terms) || needsReview(task, terms, []);
}
