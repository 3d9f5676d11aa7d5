import * as z from "zod";
import { MusterError } from "../errors.ts";
import type { RunEvent } from "../records/event.ts";
import type { Task } from "../records/task.ts";
import { taskDetail } from "../views/task-detail.ts";
import { timelineOf } from "../views/timeline.ts";
import { transcriptPage } from "../views/transcript-page.ts";
import { operation } from "./context.ts";
import { log } from "./follow.ts";
import { name } from "./inputs.ts";
import { findTask } from "./targets.ts";

const MAX_PAGE = 500;

export const timeline = operation(z.object({ run: name }), async (context, { run }) => {
  const events: RunEvent[] = [];
  for await (const event of log.run(context, { target: run })) events.push(event);
  return timelineOf(events);
});

export const detail = operation(z.object({ task: name }), async (context, input) => {
  const { store } = context.engine;
  const { run, task } = await findTask(context, input.task);
  return store.read(async (reader) => taskDetail(reader, task, await store.termsOf(run, reader)));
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
