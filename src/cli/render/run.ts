import type { RunView } from "../../views/views.ts";
import type { Page } from "../terminal/style.ts";
import { renderOpening } from "./opening.ts";
import { renderOutcome } from "./outcome.ts";
import { renderPending, renderTree } from "./tree.ts";

/** One run in full, with a row for every task. */
export function renderRun(run: RunView, page: Page, now: number): string[] {
  // The tasks of an interrupted run have no end, and their time must not grow while it rests.
  const until = run.status === "running" ? now : (run.endedAt ?? run.startedAt + run.elapsedMs);
  return [
    ...renderOpening(run, page),
    ...renderTree(run.tasks, page, { rows: run.tasks.length, now: until }),
    ...renderPending(run, page, { rows: Infinity, now }),
    "",
    ...renderOutcome(run, page),
  ];
}
