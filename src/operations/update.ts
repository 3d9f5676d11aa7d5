import * as z from "zod";
import { isRefusal, refuse } from "../errors.ts";
import { tasksToUpdate, updateRun } from "../rules/update.ts";
import { branchOf, type Run, topLineOf } from "../store/records/run.ts";
import { hasLanded, type Task } from "../store/records/task.ts";
import type { Updated } from "../views/api.ts";
import { tipsOf } from "../workspace/checkout.ts";
import type { Commit } from "../workspace/repository.ts";
import { type Context, detach, name, operation } from "./context.ts";
import { requireRepository } from "./health.ts";
import { requireModels } from "./models.ts";
import { getReady } from "./steer.ts";
import { findRun, standingTask, viewOf } from "./targets.ts";

export const update = operation(
  z.object({ run: name.optional(), detach }),
  async (context, input): Promise<Updated> => {
    const { engine, supervisors } = context;
    const found = await findRun(context, input.run);
    const to = await branchToFollow(context, found);
    await getReady(context, found);
    const run = await findRun(context, found.id);
    const tasks = await engine.store.write(run.id, tasksToUpdate);
    const view = await viewOf(context, run.id);
    const unchanged = await whyUnchanged(context, run, tasks, to);
    const wasCutOff = view.status === "interrupted" && tasks.some((task) => task.update);
    if (unchanged !== undefined && !wasCutOff) return { ...view, unchanged };
    // While a supervisor is alive, it is that one's keys that count.
    if (view.status !== "running")
      await requireModels(context, await engine.store.instructionsOf(run));
    await supervisors.afterChange(run, input, async () => {
      if (unchanged === undefined) await engine.store.write(run.id, (tx) => updateRun(tx, to));
    });
    return viewOf(context, run.id);
  },
);

/** The name of the branch that an update would bring the run up to, if there is anything to bring. */
export async function branchAhead(context: Context, run: Run): Promise<string | null> {
  if (run.tries !== undefined && run.choice === undefined) return null;
  try {
    const to = await branchToFollow(context, run);
    const tasks = [await standingTask(context, run)];
    return (await whyUnchanged(context, run, tasks, to)) === undefined ? to.name : null;
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return null;
  }
}

interface Branch {
  name: string;
  commit: Commit;
  /** For a run that has followed a pull request, the last commit that the two share. */
  from?: Commit;
}

async function branchToFollow(context: Context, run: Run): Promise<Branch> {
  const { id, checkout, baseBranch, remote } = run;
  const byHand = `Merge a branch into ${branchOf(run)} by hand, and \`muster send ${id}\` goes on from there.`;
  if (remote !== undefined)
    refuse(`Run ${id} is served by a fleet, which has no update. ${byHand}`);
  if ((await context.engine.store.instructionsOf(run)).settings.read_only)
    refuse(
      `Run ${id} is a question, so it has no work to update. \`muster send\` asks more of your files as they now are.`,
    );
  requireRepository(run);
  const name = baseBranch === undefined ? await presumedBranch(context, run) : baseBranch;
  if (!name) refuse(`Run ${id} began on no branch, so there is none to bring it up to. ${byHand}`);
  const [commit] = await tipsOf(checkout, [`refs/heads/${name}`], context.env);
  if (commit === undefined)
    refuse(
      `Run ${id} began on ${name}, which no longer exists. Make it again with \`git branch ${name} COMMIT\`, or land the run on another branch.`,
    );
  if (!run.pullRequest?.isFollowed) return { name, commit };
  // Its base may have come from the forge, and what the person has yet to pull must not be undone.
  return { name, commit, from: await context.engine.checkout.mergeBaseOf(run, [run.line, commit]) };
}

/**
 * The first release did not record the branch, so it is taken to be the current one. If that never
 * had the run's base, an update would take another branch's commits out of the work.
 */
async function presumedBranch({ engine }: Context, run: Run): Promise<string | undefined> {
  const history = await engine.checkout.historyOf(run, run.base);
  if (history !== undefined && history.foreign.length > 0)
    refuse(
      `Run ${run.id} did not begin on ${history.onto}. Switch to the branch that it began on, then update it again.`,
    );
  return history?.onto;
}

async function whyUnchanged(
  { engine }: Context,
  run: Run,
  tasks: readonly Task[],
  { name, commit, from }: Branch,
): Promise<string | undefined> {
  if (from === commit) return `Run ${run.id} is up to date with ${name}.`;
  let reason: string | undefined;
  for (const task of tasks) {
    const { base, line: tip } = topLineOf(run, task);
    const { shared, committed } = await engine.checkout.overlapOf(run, { base, tip, commit });
    if (hasLanded(task) && tip !== base && shared === tip)
      reason = `Run ${run.id} has landed on ${name}, so there is nothing to update.`;
    else if (committed === commit && task.update?.state !== "due")
      reason = `Run ${run.id} is up to date with ${name}.`;
    else return undefined;
  }
  return reason;
}
