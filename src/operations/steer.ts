import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { MusterError } from "../errors.ts";
import { faultOfTempFolder, throwFault } from "../machine-faults.ts";
import { EFFORTS } from "../model/model.ts";
import { attach } from "../rules/attachments.ts";
import { instruct } from "../rules/messages.ts";
import { changedSettings, resumeRun, resumesFollowing } from "../rules/resume.ts";
import { close } from "../rules/stages.ts";
import { joinEdits } from "../rules/visits.ts";
import { SETTING_FLAGS } from "../settings/flags.ts";
import { requireFollowingFits } from "../settings/following.ts";
import { settingsFromValues } from "../settings/layers.ts";
import type { Settings } from "../settings/settings.ts";
import { sandboxNotice } from "../shell/sandbox.ts";
import type { Run } from "../store/records/run.ts";
import { standingTaskId } from "../store/records/run.ts";
import { hasLanded, ROOT } from "../store/records/task.ts";
import { advance as advanceTask, finishClosing, heedingStops } from "../supervisor/advance.ts";
import { findEdits } from "../supervisor/visit.ts";
import { attachables, readAttachments } from "./attached-files.ts";
import { type Context, detach, givenSettings, name, operation, range, written } from "./context.ts";
import { faultOfBase, requireRepository } from "./health.ts";
import { gatewaysFor, requireModels } from "./models.ts";
import { saveNewerFiles } from "./question.ts";
import { expandMessage } from "./skills.ts";
import { findRun, findRunOrTask, findTarget, findTask, viewOf } from "./targets.ts";

export const resume = operation(
  z.object({ run: name.optional(), settings: givenSettings, detach }),
  async (context, input) => {
    const { engine, supervisors } = context;
    const changed = changeableOnResume(settingsFromValues(input.settings, context.cwd));
    const { run, task } = await findRunOrTask(context, input.run);
    const edits = await findEdits(engine, run, context.signal);
    const isEdited = edits.some(({ arePersons, paths }) => arePersons && paths.length > 0);
    const instructions = await engine.store.instructionsOf(run);
    const resumed = { ...instructions, settings: changedSettings(instructions.settings, changed) };
    if (changed.until !== undefined || changed.merge)
      requireFollowingFits({ ...resumed.settings, pr: resumed.settings.pr || !!run.pr }, changed);
    const follows = task.id === ROOT && resumesFollowing({ ...instructions, run }, task, changed);
    if (hasLanded(task) && !isEdited && !follows) return viewOf(context, run.id);
    await requireModels(context, resumed);
    const gateways = gatewaysFor(context, resumed);
    const notice = await requireMachine(context, run, instructions.settings);
    await getReady(context, run);
    await supervisors.afterChange(run, input, () =>
      engine.store.write(run.id, async (tx) => {
        if (!isDeepStrictEqual(gateways, tx.instructions.gateways ?? {})) {
          await tx.changeInstructions({ gateways });
        }
        await joinEdits(tx, edits);
        await resumeRun(tx, changed, task.id);
        if (notice !== undefined) tx.log(null, { kind: "notice", text: notice });
      }),
    );
    return viewOf(context, run.id);
  },
);

/** Refuses a run that this machine cannot serve now. Gives what it will do without. */
async function requireMachine(
  { engine, env }: Context,
  run: Run,
  settings: Settings,
): Promise<string | undefined> {
  if (run.remote !== undefined) return undefined;
  requireRepository(run);
  engine.health.require(run);
  throwFault(faultOfTempFolder() ?? (await faultOfBase(run, env)));
  return sandboxNotice(settings, env);
}

export async function getReady(context: Context, run: Run): Promise<void> {
  await finishClosing(context.engine, run.id, context.signal);
  if (run.remote === undefined) return;
  const { sendFromOrigin } = await import("./remote-runs.ts");
  await sendFromOrigin(context, await findRun(context, run.id));
}

function changeableOnResume(settings: Partial<Settings>): Partial<Settings> {
  const allowed = SETTING_FLAGS.filter(({ onResume }) => onResume).map(({ key }): string => key);
  const frozen = Object.keys(settings).find((key) => !allowed.includes(key));
  if (frozen === undefined) return settings;
  throw new MusterError(
    "input",
    `${frozen} is fixed when a run starts. A resume can change: ${allowed.join(", ")}.`,
  );
}

export const send = operation(
  z.object({
    task: name,
    text: written("message"),
    attach: attachables,
    effort: z.enum(EFFORTS).optional(),
    commentsOn: range.optional(),
    detach,
  }),
  async (context, input) => {
    const { engine, supervisors } = context;
    const attached = await readAttachments(input.attach, context.cwd);
    const { run, task } = await findTarget(context, input.task);
    const instructions = await engine.store.instructionsOf(run);
    // While a supervisor is alive, it is that one's keys that count.
    if ((await viewOf(context, run.id)).status !== "running")
      await requireModels(context, instructions);
    const { text, notices } = await expandMessage(input.text, {
      run,
      instructions,
      env: context.env,
    });
    const addressee = task.id === ROOT ? standingTaskId(run) : task.id;
    const message = { kind: "person", text, effort: input.effort } as const;
    const takeNewerFiles = await saveNewerFiles(context, run, instructions.settings);
    await getReady(context, run);
    const edits = await findEdits(engine, run, context.signal);
    await supervisors.afterChange(run, input, () =>
      engine.store.write(run.id, async (tx) => {
        for (const notice of notices) tx.log(null, { kind: "notice", text: notice });
        await joinEdits(tx, edits);
        await takeNewerFiles?.(tx);
        await attach(tx, addressee, attached);
        if (input.commentsOn) (await tx.task(addressee)).commentedOn = input.commentsOn;
        await instruct(tx, await tx.task(task.id), message);
      }),
    );
    return { run: run.id, task: addressee };
  },
);

export const stop = operation(z.object({ target: name.optional() }), async (context, input) => {
  const { engine, supervisors, signal } = context;
  const { run, task } = await findTarget(context, input.target);
  const hurry = AbortSignal.abort();
  const stopNow = async (): Promise<void> => {
    const ending = { status: "stopped", text: "A person stopped it." } as const;
    await engine.store.write(run.id, async (tx) => close(tx, await tx.task(task.id), ending));
    await finishClosing(engine, run.id, signal);
  };
  // A run that waited on this task now has its parent to tell. An interrupted one stays so.
  const wasWaiting =
    task.parent !== null && (await viewOf(context, run.id, hurry)).status === "waiting";
  await (wasWaiting
    ? supervisors.afterChange(run, { detach: supervisors.canDetach }, stopNow)
    : stopNow());
  return viewOf(context, run.id, hurry);
});

export const advance = operation(z.object({ task: name }), async (context, input) => {
  const { engine, signal } = context;
  const { run, task } = await findTask(context, input.task);
  const outcome = await heedingStops(engine, run.id, () =>
    advanceTask(engine, { run: run.id, task: task.id, signal }),
  );
  return { outcome };
});
