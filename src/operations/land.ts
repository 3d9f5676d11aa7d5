import * as z from "zod";
import type { TaskAccess } from "../effects.ts";
import { isRefusal, refuse } from "../errors.ts";
import { wordSkippedHooks } from "../stages/deliver.ts";
import { landRun, planLandingOf } from "../stages/land-run.ts";
import { proposeRun } from "../stages/propose.ts";
import type { Landed, Run } from "../store/records/run.ts";
import { hasLanded, hasPassed } from "../store/records/task.ts";
import type { FollowingChecks } from "../views/api.ts";
import type { Prospect } from "../views/board-views.ts";
import { name, operation, written } from "./context.ts";
import { noteIfUndone, noteLanded } from "./merged-by-hand.ts";
import { wordEdits } from "./path.ts";
import { refuseQuestion } from "./question.ts";
import { broughtIn } from "./remote-runs.ts";
import { standFor } from "./take-try.ts";
import { findRun } from "./targets.ts";
import { tellingWhile } from "./under-way.ts";
import { branchAhead } from "./update.ts";

const landing = z
  .object({
    run: name.optional(),
    pr: z.boolean().default(false),
    try: z.int().positive().optional(),
    squash: z.boolean().optional(),
    message: written("message").optional(),
    earlier: z.boolean().default(false),
    onto: z.string().optional(),
  })
  .refine(
    ({ earlier, pr }) => !(earlier && pr),
    "--earlier lands on your branch, and --pr opens a pull request instead. Leave one out.",
  )
  .refine(
    ({ squash, message }) => squash || message === undefined,
    "A message is for a squash. Add --squash, or leave out -m.",
  )
  .refine(
    ({ squash, pr }) => !(squash && pr),
    "--squash commits to your branch, and --pr opens a pull request instead. Leave one out.",
  );

export const land = operation(landing, async (context, input, following: FollowingChecks = {}) => {
  const found = await findRun(context, input.run);
  const run = input.try === undefined ? found : await standFor(context, found, input.try);
  const brought = await broughtIn(context, run);
  refuseQuestion(brought.run);
  const edits = await wordEdits(context, brought.run);
  if (input.pr) return withNotices(await proposeRun(brought), edits);
  const root = input.earlier ? asItPassed(brought) : brought;
  if (!hasLanded(root.task) && !(input.earlier && root.run.published !== null))
    refuseUnchecked(root.run);
  const squash = (input.squash ?? root.settings.squash) ? { message: input.message } : undefined;
  const hooks = squash ? [] : await wordSkippedHooks(root);
  const landed = await tellingWhile(root, root.run.lastEvent, following, () =>
    landRun(root, { squash, onto: input.onto }),
  );
  return withNotices(landed, landed.commit === null ? edits : [...hooks, ...edits]);
});

/** It changes no file or ref, and puts the record right if the person has merged or undone the work. */
export const prospect = operation(
  z.object({ run: name }),
  async (context, input): Promise<Prospect> => {
    const brought = await broughtIn(context, await findRun(context, input.run));
    const root = asItPassed(brought);
    const { run } = root;
    const behind = await branchAhead(context, run);
    if (run.published === null) return { state: "none", onto: null, notices: [], behind };
    try {
      const planned = await planLandingOf(root, { isSquash: true });
      const { onto } = planned;
      if (planned.kind === "ready") {
        if (onto === run.landedOn) await noteIfUndone(context, brought.run);
        return { state: "ready", onto, notices: planned.notices, behind };
      }
      if (onto === run.baseBranch && run.landedOn === null) await noteLanded(context, run, onto);
      return { state: "landed", onto, notices: [], behind };
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return { state: "refused", onto: null, notices: [error.message], behind };
    }
  },
);

/** The run as it stood when its branch was made, if a follow-up has reopened it since. */
function asItPassed(root: TaskAccess): TaskAccess {
  const { run, task } = root;
  if (hasPassed(task) || task.passedEarlier === undefined) return root;
  const { base, receipt } = task.passedEarlier;
  const at = run.earlierBases?.indexOf(base) ?? -1;
  const earlierBases = at === -1 ? run.earlierBases : run.earlierBases?.slice(0, at);
  return { ...root, run: { ...run, base, earlierBases }, task: { ...task, receipt } };
}

function refuseUnchecked({ id, tries, published }: Run): never {
  const words = [
    `Run ${id} is not done, and only checked work lands. See \`muster status ${id}\`.`,
    tries && "--try N takes a try that has passed.",
    published && "--earlier lands the work that passed before, which is still on its branch.",
  ];
  return refuse(words.filter(Boolean).join(" "));
}

function withNotices(landed: Landed, more: readonly string[]): Landed {
  return more.length === 0 ? landed : { ...landed, notices: [...(landed.notices ?? []), ...more] };
}
