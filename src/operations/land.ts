import * as z from "zod";
import { refuse } from "../errors.ts";
import { wordSkippedHooks } from "../stages/deliver.ts";
import { landRun } from "../stages/land-run.ts";
import { proposeRun } from "../stages/propose.ts";
import type { Landed } from "../store/records/run.ts";
import { hasLanded } from "../store/records/task.ts";
import type { FollowingChecks } from "../views/api.ts";
import { name, operation, written } from "./context.ts";
import { wordEdits } from "./path.ts";
import { refuseQuestion } from "./question.ts";
import { broughtIn } from "./remote-runs.ts";
import { standFor } from "./take-try.ts";
import { findRun } from "./targets.ts";
import { tellingWhile } from "./under-way.ts";

const landing = z
  .object({
    run: name.optional(),
    pr: z.boolean().default(false),
    try: z.int().positive().optional(),
    squash: z.boolean().optional(),
    message: written("message").optional(),
  })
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
  const root = await broughtIn(context, run);
  refuseQuestion(root.run);
  const { id } = root.run;
  const edits = await wordEdits(context, root.run);
  if (input.pr) return withNotices(await proposeRun(root), edits);
  if (!hasLanded(root.task))
    refuse(
      `Run ${id} is not done, and only checked work lands. See \`muster status ${id}\`.${root.run.tries ? " --try N takes a try that has passed." : ""}`,
    );
  const squash = (input.squash ?? root.settings.squash) ? { message: input.message } : undefined;
  const hooks = squash ? [] : await wordSkippedHooks(root);
  const landed = await tellingWhile(root, root.run.lastEvent, following, () =>
    landRun(root, squash),
  );
  return withNotices(landed, landed.commit === null ? edits : [...hooks, ...edits]);
});

function withNotices(landed: Landed, more: readonly string[]): Landed {
  return more.length === 0 ? landed : { ...landed, notices: [...(landed.notices ?? []), ...more] };
}
