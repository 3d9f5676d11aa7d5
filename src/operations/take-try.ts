import * as z from "zod";
import { followBranch } from "../agent/workspace.ts";
import type { TaskAccess } from "../effects.ts";
import { MusterError, refuse } from "../errors.ts";
import { isBetweenLines } from "../rules/files.ts";
import { requireTakeable, takeTry } from "../rules/tries.ts";
import { publishTry, withoutLease } from "../stages/deliver.ts";
import { branchOf, branchOfTry, type Run } from "../store/records/run.ts";
import { endingOf, hasLanded, ROOT, tryId } from "../store/records/task.ts";
import { finishClosing } from "../supervisor/advance.ts";
import { type Context, name, operation } from "./context.ts";
import { findRun, taskOf, viewOf } from "./targets.ts";

/** As `land` does with a try, but it lands nothing. */
export const chooseTry = operation(
  z.object({ run: name, try: z.int().positive() }),
  async (context, input) => {
    const { id } = await standFor(context, await findRun(context, input.run), input.try);
    return viewOf(context, id);
  },
);

/** Makes the run stand for this try, so that its branch is that try's work. Gives the run after. */
export async function standFor(context: Context, run: Run, number: number): Promise<Run> {
  const { engine, signal } = context;
  const id = tryId(number);
  requireTry(run, id);
  await finishClosing(engine, run.id, signal);
  requireTakeable(run, await taskOf(context, run, id));
  const { choice } = await findRun(context, run.id);
  if (choice !== undefined && choice.task !== id) await setAside(context, run, choice.task);
  await followBranch(await accessTo(context, run, id));
  await engine.store.write(run.id, async (tx) => takeTry(tx, await tx.task(id)));
  await finishClosing(engine, run.id, signal);
  const root = await taskOf(context, run, ROOT);
  if (!hasLanded(root)) refuse(endingOf(root)?.text ?? `Run ${run.id} has been set going again.`);
  return findRun(context, run.id);
}

function requireTry({ id, tries = {} }: Run, wanted: string): void {
  if (wanted in tries) return;
  const count = Object.keys(tries).length;
  const known = count === 0 ? "It was started without --tries." : `Give --try 1 to ${count}.`;
  throw new MusterError("input", `Run ${id} has no ${wanted}. ${known}`);
}

/** What the person has added to the run's branch stays with the try that it was added to. */
async function setAside(context: Context, run: Run, chosen: string): Promise<void> {
  const access = await accessTo(context, run, chosen);
  const { checkout } = context.engine;
  const landedOn = await checkout.branchWithWork(access.run);
  if (landedOn !== undefined)
    refuse(
      `${chosen} has landed on ${landedOn}, and two tries are not meant to be merged. ` +
        `Take its commits off ${landedOn} first.`,
    );
  await checkout.requireNotCheckedOut(run, [branchOf(run)]);
  await followBranch(access);
  await publishTry(await accessTo(context, run, chosen));
  // In the middle of an update, the try's line is bare, and what its branch had is held aside.
  const held = isBetweenLines(access) ? access.task.files?.replaced : undefined;
  if (held !== undefined)
    await (await access.repository()).publish(`refs/heads/${branchOfTry(run, chosen)}`, held);
}

async function accessTo(context: Context, run: Run, id: string): Promise<TaskAccess> {
  const root = await withoutLease(context.engine, run.id, { signal: context.signal });
  return { ...root, task: await taskOf(context, run, id) };
}
