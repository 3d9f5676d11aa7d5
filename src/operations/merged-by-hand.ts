// A person may merge a run's branch with git. Whoever looks at the run finds that out, and records it.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { grouped } from "../grouped.ts";
import type { Run } from "../store/records/run.ts";
import type { Commit } from "../workspace/repository.ts";
import type { Context } from "./context.ts";

type Published = Run & { published: Commit };

/** Whether it has work on a branch, which a checkout on this machine is not known to have taken. */
export function awaitsLanding(run: Run): run is Published {
  const isTaken = run.landedOn !== null || run.pullRequest?.state === "merged";
  return run.published !== null && !isTaken && existsSync(join(run.checkout, ".git"));
}

export async function noteMerges(context: Context, runs: readonly Run[]): Promise<void> {
  const waiting = runs.filter(awaitsLanding);
  const groups = grouped(waiting, ({ checkout, baseBranch }) => `${checkout}\0${baseBranch}`);
  for (const group of groups.values()) {
    const { onto, merged } = await mergedAmong(context, group);
    for (const run of merged) await noteLanded(context, run, onto);
  }
}

/**
 * For a landed run that has something to land. Its work may have been undone, or the person may only
 * have added to its branch, and then `noteMerges` would record the landing again.
 */
export async function noteIfUndone(context: Context, run: Run): Promise<void> {
  const { published } = run;
  if (published === null) return;
  const { onto, merged } = await mergedAmong(context, [{ ...run, published }]);
  const landedOn = merged.length > 0 ? onto : null;
  if (landedOn !== run.landedOn) await noteLanded(context, run, landedOn);
}

/** Of runs that began on one branch. A checkout that git cannot read must not hide the others' runs. */
async function mergedAmong(
  { env }: Context,
  runs: readonly Published[],
): Promise<{ onto: string | null; merged: Published[] }> {
  const { findMerged } = await import("../workspace/landing/merged.ts");
  const [{ checkout, baseBranch }] = runs as [Published];
  return findMerged(checkout, env, baseBranch, runs).catch(() => ({ onto: null, merged: [] }));
}

/** Unless the run has gone on meanwhile, and has newer work. */
export function noteLanded({ engine }: Context, seen: Run, onto: string | null): Promise<void> {
  return engine.store.write(seen.id, async ({ run }) => {
    if (run.published === seen.published) run.landedOn = onto;
  });
}
