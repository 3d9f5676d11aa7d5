import * as z from "zod";
import { Changes } from "../store/changes.ts";
import type { RunEvent } from "../store/records/event.ts";
import type { Run } from "../store/records/run.ts";
import { endSettledRuns } from "../supervisor/settled.ts";
import type { Following } from "../views/api.ts";
import { runSummary } from "../views/run-view.ts";
import type { RunStatus, RunView } from "../views/views.ts";
import { type Context, name, operation } from "./context.ts";
import { findRun, findTarget, viewOf } from "./targets.ts";

const PAGE = 500;
const POLL_MS = 1000;
/** A run can wait for days, and the answer that ends its wait wakes a follower by itself. */
const WAITING_POLL_MS = 5000;
/** A busy run commits hundreds of times a second, and a follower need not wake for each step. */
const LEAST_GAP_MS = 100;

export const wait = operation(
  z.object({ run: name.optional() }),
  async (context, input, following: Following = {}) => {
    const run = await findRun(context, input.run);
    const { onEvent, onChange, onFetch, after = run.lastEvent } = following;
    const view = (): Promise<RunView> => viewOf(context, run.id, context.signal, onFetch);
    const { clock } = context.engine;
    let nextViewAt = 0;
    for await (const events of pages(context, run.id, { ...following, after })) {
      if (onEvent) events.forEach((event) => void onEvent(event));
      const startedAt = clock.steadyNow();
      if (!onChange || startedAt < nextViewAt) continue;
      onChange(await view());
      // Drawing a large plan takes at most a twentieth of the time.
      nextViewAt = startedAt + 20 * (clock.steadyNow() - startedAt);
    }
    return view();
  },
);

export const log = operation(
  z.object({ target: name.optional(), follow: z.boolean().default(false) }),
  async function* (context, input, signal?: AbortSignal): AsyncIterable<RunEvent> {
    const { run, task, isRun } = await findTarget(context, input.target);
    for await (const events of pages(context, run.id, { after: 0, signal, once: !input.follow })) {
      yield* isRun ? events : events.filter((event) => event.task === task.id);
    }
  },
);

type Paging = Pick<Following, "signal" | "throughDecisions"> & { after: number; once?: boolean };

/** A run's events, a page at a time and maybe empty, until it has ended or cannot move. */
async function* pages(context: Context, run: string, paging: Paging): AsyncIterable<RunEvent[]> {
  const { supervisors } = context;
  const { store, clock } = context.engine;
  const signal = AbortSignal.any([context.signal, ...(paging.signal ? [paging.signal] : [])]);
  const any = new Changes(store, clock, (change) => change.run === run);
  // A run that is served here cannot be over before that serving is.
  const mayBeOver = new Changes(
    store,
    clock,
    (change) => change.run === run && change.stirs && !supervisors.isServing(run),
  );
  try {
    for (let { after } = paging; !signal.aborted; ) {
      supervisors.throwFault(run);
      const isServedHere = supervisors.isServing(run);
      const { events, status } = await look(context, run, after);
      after = events.at(-1)?.seq ?? after;
      yield events;
      if (events.length === PAGE) continue;
      if (paging.once || (!isServedHere && !goesOn(status, paging))) return;
      if (status === "waiting") await endSettledRuns(context.engine, { run }, signal);
      await mayBeOver.next(LEAST_GAP_MS, signal);
      await any.next(status === "waiting" ? WAITING_POLL_MS : POLL_MS, signal);
    }
  } finally {
    any.close();
    mayBeOver.close();
  }
}

function goesOn(status: RunStatus, { throughDecisions }: Paging): boolean {
  return status === "running" || (status === "waiting" && throughDecisions === true);
}

function look(
  { engine }: Context,
  id: string,
  after: number,
): Promise<{ events: RunEvent[]; status: RunStatus }> {
  return engine.store.read(async (reader) => ({
    events: await reader.events(id, after, PAGE),
    status: (await runSummary(reader, engine.presence, (await reader.findRun(id)) as Run)).status,
  }));
}
