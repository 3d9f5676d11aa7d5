import * as z from "zod";
import { refuse } from "../errors.ts";
import { discardedRefOf, type Run, refsOf } from "../store/records/run.ts";
import { type Cleared, clearAway, stopForGood } from "../supervisor/discard.ts";
import type { Discarded } from "../views/api.ts";
import { type Context, name, operation } from "./context.ts";
import { requireRepository } from "./health.ts";
import { broughtIn, clearRemoteRefs } from "./remote-runs.ts";
import { findAnyRun } from "./targets.ts";

export const discard = operation(
  z.object({ run: name.optional() }),
  async (context, input): Promise<Discarded> => {
    const { engine, signal } = context;
    const run = await findAnyRun(context, input.run);
    if (run.discard?.isFinished) return resultOf(run, ["It had been discarded before."]);
    requireOrigin(context, run);
    requireRepository(run);
    await stopForGood(engine, run, signal);
    await clearRemoteRefs(context, run);
    const root = await broughtIn(context, run);
    const cleared = await clearAway(engine, run.id, await root.repository(), signal);
    return resultOf(await findAnyRun(context, run.id), noticesOf(root.run, cleared));
  },
);

function requireOrigin({ engine }: Context, { id, remote }: Run): void {
  if (remote === undefined || remote.origin === engine.process.home) return;
  refuse(`Run ${id} was started on ${remote.origin}, which has its branch. Discard it there.`);
}

function resultOf(run: Run, notices: string[]): Discarded {
  const commit = run.discard?.commit ?? null;
  return { run: run.id, commit, ref: commit && discardedRefOf(run, commit), notices };
}

function noticesOf(run: Run, { branches, left }: Cleared): string[] {
  const published = [run, ...Object.values(run.tries ?? {})].map((each) => each.published);
  const theirs = branches.filter(({ commit }) => !published.includes(commit));
  return [
    ...theirs.map(
      ({ name, commit }) =>
        `You had moved ${name}, and your commits stay on ${discardedRefOf(run, commit)}.`,
    ),
    run.tries && `The work of each try stays under ${refsOf(run)}/discarded/.`,
    run.remote && "Its workspaces stay on the fleet's machines, until `muster gc` runs there.",
    run.landedOn && `What it landed on ${run.landedOn} stays there.`,
    run.pr && `Its pull request, and that one's branch, are left for you to close: ${run.pr}`,
    ...left.map(({ path, cause }) => `The workspace ${path} stays, for you to delete. ${cause}`),
  ].filter((notice) => typeof notice === "string");
}
