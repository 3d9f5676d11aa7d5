import { existsSync, realpathSync } from "node:fs";
import { basename, dirname } from "node:path";
import { MusterError } from "../errors.ts";
import { requireNotDiscarded } from "../rules/discard.ts";
import type { Run } from "../store/records/run.ts";
import { refsOf, standingTaskId } from "../store/records/run.ts";
import { ROOT, type Task, tryId } from "../store/records/task.ts";
import { endSettledRuns } from "../supervisor/settled.ts";
import { runView } from "../views/run-view.ts";
import type { RunView } from "../views/views.ts";
import type { Context } from "./context.ts";
import { hasRepository, requireRepository } from "./health.ts";

const RECENT_RUNS = 200;

export interface Target {
  run: Run;
  task: Task;
}

/** By default, this checkout's newest. One that was discarded is refused, in words that say so. */
export async function findRun(context: Context, id: string | undefined): Promise<Run> {
  const run = await findAnyRun(context, id);
  requireNotDiscarded(run);
  return run;
}

export async function findAnyRun(context: Context, id: string | undefined): Promise<Run> {
  const { store } = context.engine;
  if (id !== undefined) {
    const run = await store.read((reader) => reader.findRun(runIdIn(id)));
    if (run !== undefined) return run;
    throw new MusterError(
      "input",
      `There is no run ${JSON.stringify(id)}. \`muster status --all\` lists the runs.`,
    );
  }
  const checkout = await context.checkout();
  const [newest] = await store.read((reader) => reader.listedRuns(checkout, 1));
  const found =
    newest ??
    (await findAround(context, checkout)) ??
    (await findFromBeforeMove(context, checkout));
  if (found !== undefined) return found;
  throw new MusterError(
    "input",
    'This checkout has no runs yet. Start one with `muster run "..."`.',
  );
}

/** The run that `checkout` is a workspace of, for a person who types a command there. */
async function findAround({ engine }: Context, checkout: string): Promise<Run | undefined> {
  const folder = dirname(dirname(checkout));
  const run = await engine.store.read((reader) => reader.findRun(basename(folder)));
  const isOwn =
    run && existsSync(engine.folderOf(run)) && realpathSync(engine.folderOf(run)) === folder;
  return isOwn ? run : undefined;
}

/**
 * The newest run from when the repository was elsewhere, if a link leads from there to here. With no
 * link it is refused: each run leaves a ref in its repository, which tells it from other runs.
 */
async function findFromBeforeMove(
  { engine, env }: Context,
  checkout: string,
): Promise<Run | undefined> {
  const recent = await engine.store.read((reader) => reader.listedRuns(null, RECENT_RUNS));
  const linked = recent.find(
    (run) => existsSync(run.checkout) && realpathSync(run.checkout) === checkout,
  );
  const strays = recent.filter((run) => !hasRepository(run));
  if (linked !== undefined || strays.length === 0) return linked;
  const { tipsOf } = await import("../workspace/checkout.ts");
  const bases = await tipsOf(
    checkout,
    strays.map((run) => `${refsOf(run)}/base`),
    env,
  );
  const moved = strays.find((run, at) => (run.earlierBases?.[0] ?? run.base) === bases[at]);
  if (moved !== undefined) requireRepository(moved);
  return undefined;
}

/** `<run>/<task>`, or a task of the newest run. */
export async function findTask(context: Context, name: string): Promise<Target> {
  const slash = name.indexOf("/");
  const run = await findRun(context, slash < 0 ? undefined : name.slice(0, slash));
  return { run, task: await taskOf(context, run, name.slice(slash + 1)) };
}

/** A run, which stands for its `root`, or a task. `isRun` tells which was named. */
export async function findTarget(
  context: Context,
  name: string | undefined,
): Promise<Target & { isRun: boolean }> {
  if (name === undefined) return { ...(await findTask(context, ROOT)), isRun: true };
  const { store } = context.engine;
  const named = await store.read((reader) => reader.findRun(runIdIn(name)));
  if (named) requireNotDiscarded(named);
  if (named) return { run: named, task: await taskOf(context, named, ROOT), isRun: true };
  if (name.includes("/")) return { ...(await findTask(context, name)), isRun: false };
  const run = await findRun(context, undefined);
  const task = await store.read((reader) => reader.findTask(run.id, name));
  if (task !== undefined) return { run, task, isRun: false };
  const quoted = JSON.stringify(name);
  throw new MusterError(
    "input",
    `There is no run ${quoted}, and run ${run.id} has no task ${quoted}. ` +
      `\`muster status\` lists the runs, and \`muster status ${run.id}\` its tasks.`,
  );
}

/** A run, with its `root`, or `<run>/<task>`, or a try of the newest run. */
export async function findRunOrTask(context: Context, name: string | undefined): Promise<Target> {
  if (name !== undefined && /\/|^try-\d+$/.test(runIdIn(name))) return findTask(context, name);
  const run = await findRun(context, name);
  return { run, task: await taskOf(context, run, ROOT) };
}

/** The task whose files are the run's. Among tries, there is none until one is chosen. */
export async function standingTask(context: Context, run: Run): Promise<Task> {
  if (run.tries === undefined || run.choice !== undefined)
    return taskOf(context, run, standingTaskId(run));
  throw new MusterError(
    "input",
    `No try of run ${run.id} has been chosen. Name one, as in ${run.id}/${tryId(1)}.`,
  );
}

export async function taskOf(context: Context, run: Run, id: string): Promise<Task> {
  const task = await context.engine.store.read((reader) => reader.findTask(run.id, id));
  if (task !== undefined) return task;
  throw new MusterError(
    "input",
    `Run ${run.id} has no task ${JSON.stringify(id)}. \`muster status ${run.id}\` lists its tasks.`,
  );
}

/** Once `hurry` aborts, it does not wait long for the remote of a run that has ended. */
export async function viewOf(
  context: Context,
  id: string,
  hurry = context.signal,
  onFetch?: () => void,
): Promise<RunView> {
  const { engine } = context;
  if (engine.store.jobs !== undefined) {
    const { arrive } = await import("./remote-runs.ts");
    await arrive(context, await findAnyRun(context, id), hurry, onFetch);
  }
  await endSettledRuns(engine, { run: id }, context.signal);
  return engine.store.read(async (reader) => {
    const run = (await reader.findRun(id)) as Run;
    const instructions = await engine.store.instructionsOf(run, reader);
    return runView(reader, engine.presence, run, instructions, context.tallyOf(id));
  });
}

/** People also paste the branch's name. */
function runIdIn(name: string): string {
  return name.toLowerCase().replace(/^muster\//, "");
}
