import * as z from "zod";
import { endSettledRuns } from "../supervisor/settled.ts";
import { decisionView, runSummary } from "../views/run-view.ts";
import type { Board, RunSummary, WorkerView } from "../views/views.ts";
import { type Context, name, operation } from "./context.ts";
import { noteMerges } from "./merged-by-hand.ts";
import { findRunOrTask, viewOf } from "./targets.ts";

export const status = operation(z.object({ run: name.optional() }), async (context, input) => {
  const { run } = await findRunOrTask(context, input.run);
  await noteMerges(context, [run]);
  return viewOf(context, run.id);
});

export const board = operation(
  z.object({ all: z.boolean().default(false), limit: z.int().positive().default(20) }),
  async (context, { all, limit }): Promise<Board> => {
    const checkout = all ? undefined : await context.checkout();
    const { store } = context.engine;
    await noteMerges(context, await store.read((it) => it.listedRuns(checkout ?? null, limit)));
    return storedBoard(context, checkout, limit);
  },
);

/** Without a look at what people have done with git. */
export async function storedBoard(
  context: Context,
  checkout: string | undefined,
  limit: number,
): Promise<Board> {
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
    const decisions = (await reader.openDecisions({ checkout })).map(decisionView);
    return { runs, workers, decisions };
  });
}
