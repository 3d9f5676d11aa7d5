// What operations do differently for a run that is a question.

import { refuse } from "../errors.ts";
import { followCheckoutTo } from "../rules/files.ts";
import { post } from "../rules/inbox.ts";
import type { Settings } from "../settings/settings.ts";
import { type Run, refsOf } from "../store/records/run.ts";
import { hasLanded, ROOT } from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { someOf } from "../text.ts";
import { resolveBase } from "../workspace/checkout.ts";
import type { Context } from "./context.ts";

export function wordNoChanges({ id }: Run): string {
  return `Run ${id} is a question, which changes nothing. \`muster status ${id}\` shows its answer.`;
}

/** For an operation that needs a run's changes. */
export function refuseQuestion(run: Run): void {
  if (run.isQuestion) refuse(`${wordNoChanges(run)} If you meant another run, give its id.`);
}

/**
 * A follow-up is about the person's files as they now are. This saves them, and gives what moves an
 * answered question on to them, for the transaction that stores the message.
 */
export async function saveNewerFiles(
  { engine, env, signal }: Context,
  run: Run,
  { from }: Settings,
): Promise<((tx: Transaction) => Promise<void>) | undefined> {
  if (!run.isQuestion || from !== "working-tree" || run.remote !== undefined) return undefined;
  const { commit } = await resolveBase(run.checkout, from, env);
  const repository = await engine.repository(run, signal);
  const changed = (await repository.changes(run.line, commit)).map(({ path }) => path);
  if (changed.length === 0) return undefined;
  await repository.publish(`${refsOf(run)}/files/${commit}`, commit);
  return async (tx) => {
    const root = await tx.task(ROOT);
    if (!hasLanded(root)) {
      const text = `The agent reads your files as they were, without your later changes to ${someOf(changed)}.`;
      return void tx.log(null, { kind: "notice", text });
    }
    followCheckoutTo(tx.run, commit);
    const text = `The person has since changed these, and your copy has them as they now are: ${someOf(changed, 50)}.`;
    await post(tx, root, { kind: "notice", text });
  };
}
