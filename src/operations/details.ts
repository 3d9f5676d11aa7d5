import * as z from "zod";
import { MusterError } from "../errors.ts";
import type { Task } from "../store/records/task.ts";
import type { Notice, Notices, PullRequestDetail } from "../views/board-views.ts";
import { runSummary } from "../views/run-view.ts";
import { taskDetail } from "../views/task-detail.ts";
import type { Lanes } from "../views/timeline.ts";
import { transcriptPage } from "../views/transcript-page.ts";
import { name, operation } from "./context.ts";
import { findRun, findTask } from "./targets.ts";

const MAX_PAGE = 500;

/** Reads only the events that the run's lanes lack, so a caller that asks again should keep those. */
export const timeline = operation(
  z.object({ run: name }),
  async (context, input, lanesOf: (run: string) => Lanes) => {
    const { store, presence } = context.engine;
    const run = await findRun(context, input.run);
    const { status } = await store.read((reader) => runSummary(reader, presence, run));
    const lanes = lanesOf(run.id);
    while (lanes.seq < run.lastEvent) {
      const page = await store.read((reader) => reader.events(run.id, lanes.seq, MAX_PAGE));
      for (const event of page) lanes.add(event);
      if (page.length < MAX_PAGE) break;
    }
    return lanes.timeline(status === "interrupted");
  },
);

export const pullRequest = operation(
  z.object({ run: name }),
  async (context, input): Promise<PullRequestDetail> => {
    const record = (await findRun(context, input.run)).pullRequest;
    const { results = [], reviews = [], pastRounds = [] } = record ?? {};
    return { results, reviews, pastRounds };
  },
);

export const notices = operation(
  z.object({ run: name, after: z.int().nonnegative().default(0) }),
  async (context, input): Promise<Notices> => {
    const { store } = context.engine;
    const run = await findRun(context, input.run);
    const found: Notice[] = [];
    for (;;) {
      const after = found.at(-1)?.seq ?? input.after;
      const page = await store.read((reader) =>
        reader.eventsOfKinds(run.id, ["notice"], after, MAX_PAGE),
      );
      found.push(...page);
      if (page.length < MAX_PAGE) break;
    }
    // The run was read first, so each notice up to its last event is among these.
    return { notices: found, seq: Math.max(input.after, run.lastEvent, found.at(-1)?.seq ?? 0) };
  },
);

export const detail = operation(z.object({ task: name }), async (context, input) => {
  const { store, presence } = context.engine;
  const { run, task } = await findTask(context, input.task);
  return store.read(async (reader) =>
    taskDetail(reader, presence, {
      run,
      task,
      instructions: await store.instructionsOf(run, reader),
    }),
  );
});

export const transcript = operation(
  z.object({
    task: name,
    agent: name.optional(),
    after: z.int().nonnegative().optional(),
    before: z.int().positive().optional(),
    limit: z.int().positive().max(MAX_PAGE).default(100),
  }),
  async (context, { task: target, agent: id, ...stretch }) => {
    if (stretch.after !== undefined && stretch.before !== undefined)
      throw new MusterError("input", "A page lies after a position or before one. Leave one out.");
    const found = await findTask(context, target);
    return context.engine.store.read(async (reader) => {
      const task = (await reader.findTask(found.run.id, found.task.id)) as Task;
      const agents = [task.worker, ...task.reviewers];
      const agent = id === undefined ? task.worker : agents.find((it) => it.id === id);
      if (agent !== undefined) return transcriptPage(reader, task, agent, stretch);
      const ids = agents.map((it) => it.id).join(", ");
      throw new MusterError(
        "input",
        `${JSON.stringify(id)} is none of this task's agents: ${ids}.`,
      );
    });
  },
);
