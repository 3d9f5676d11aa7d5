import * as z from "zod";
import { currentWork } from "../agent/workspace.ts";
import { wordUnsaved } from "../rules/files.ts";
import type { Run } from "../store/records/run.ts";
import { standingTaskId, topLineOf } from "../store/records/run.ts";
import { doesWholeAsk, hasLanded, hasPassed, type Task } from "../store/records/task.ts";
import { endSettledRuns } from "../supervisor/settled.ts";
import type { Diff } from "../views/api.ts";
import { decisionView, runSummary } from "../views/run-view.ts";
import type { Board, RunSummary, WorkerView } from "../views/views.ts";
import { wordHistory } from "../workspace/landing/history.ts";
import type { Commit, RunRepository, Treeish } from "../workspace/repository.ts";
import { type Context, name, operation } from "./context.ts";
import { wordEdits } from "./path.ts";
import { wordNoChanges } from "./question.ts";
import { findRunOrTry, findTarget, standingTask, viewOf } from "./targets.ts";

export const status = operation(z.object({ run: name.optional() }), async (context, input) =>
  viewOf(context, (await findRunOrTry(context, input.run)).run.id),
);

export const board = operation(
  z.object({ all: z.boolean().default(false), limit: z.int().positive().default(20) }),
  async (context, { all, limit }): Promise<Board> => {
    const checkout = all ? undefined : await context.checkout();
    const { store, presence } = context.engine;
    await endSettledRuns(context.engine, { checkout }, context.signal);
    return store.read(async (reader) => {
      const runs: RunSummary[] = [];
      for (const run of await reader.listedRuns(checkout ?? null, limit))
        runs.push(await runSummary(reader, presence, run));
      const workers: WorkerView[] = [];
      for (const machine of await reader.machines()) {
        workers.push({
          name: machine.home,
          slots: machine.slots ?? 0,
          tasks: await reader.heldBy(machine),
        });
      }
      return {
        runs,
        workers,
        decisions: (await reader.openDecisions({ checkout })).map(decisionView),
      };
    });
  },
);

export const diff = operation(
  z.object({
    target: name.optional(),
    stat: z.boolean().default(false),
    columns: z.int().min(20).max(10_000).default(80),
  }),
  async (context, input): Promise<Diff> => {
    const { run, task: named } = await findTarget(context, input.target);
    const task = named.parent === null ? await standingTask(context, run) : named;
    const repository = run.remote?.isCleared
      ? await (await (await import("./remote-runs.ts")).broughtIn(context, run)).repository()
      : await context.engine.repository(run, context.signal);
    const { from, tree, unsaved } = await rangeOf(repository, run, task);
    const [bytes, size, stat] = await Promise.all([
      repository.patch(from, tree),
      repository.diffSize(from, tree),
      input.stat ? repository.diffStat(from, tree, input.columns) : undefined,
    ]);
    const notices = [
      unsaved ? wordUnsaved(unsaved) : await wordLanding(context, run, task),
      ...(hasLanded(task) ? await wordEdits(context, run) : []),
    ];
    const notice = notices.filter(Boolean).join("\n") || undefined;
    return { patch: new TextDecoder().decode(bytes), bytes, size, stat, notice };
  },
);

/** A run's diff is from its base, so it does not show how that differs from the person's branch. */
async function wordLanding(context: Context, run: Run, task: Task): Promise<string | undefined> {
  if (run.isQuestion) return wordNoChanges(run);
  if (task.id !== standingTaskId(run) || run.published === null) return undefined;
  // A fleet's run may have started on another machine.
  if (run.remote !== undefined) return undefined;
  const history = await context.engine.checkout.historyOf(run, run.published);
  return (history && wordHistory(history).join("\n")) || undefined;
}

/** What a task landed, or else its files as they now stand. */
async function rangeOf(
  repository: RunRepository,
  run: Run,
  task: Task,
): Promise<{ from: Commit; tree: Treeish; unsaved?: string }> {
  if (run.isQuestion) return { from: run.base, tree: run.base };
  const { files, landing } = task;
  const { base, line } = topLineOf(run, task);
  const isWhole = doesWholeAsk(task);
  if (isWhole && hasPassed(task)) return { from: base, tree: line };
  if (files === null || hasLanded(task))
    return { from: landing?.onto ?? base, tree: landing?.commit ?? base };
  return { from: isWhole ? base : files.base, ...(await currentWork(repository, task)) };
}
