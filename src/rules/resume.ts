import { MusterError } from "../errors.ts";
import { baseUrlFor, type Provider, providerOf } from "../model/providers.ts";
import type { AgentDefinition } from "../project/definitions.ts";
import { definitionOf, GENERAL } from "../project/definitions.ts";
import type { Settings } from "../settings/settings.ts";
import { settingsFor } from "../settings/tries.ts";
import type { Run } from "../store/records/run.ts";
import {
  doesWholeAsk,
  endingOf,
  hasLanded,
  isAtRest,
  isFollower,
  onlyLooks,
  ROOT,
  type Task,
} from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { countCheckChange } from "./answers.ts";
import { requireNotDiscarded } from "./discard.ts";
import { putToWork } from "./messages.ts";
import { checkAgain, followAgain, isToFollow } from "./pull-request.ts";
import { resumeSetup } from "./setup.ts";
import { reopen, restartChecks } from "./stages.ts";
import { wake } from "./waits.ts";

/**
 * Sets a run going again under new settings. A done run is left as it is, unless `named` is a task
 * of it that did not pass, or it is now to follow its pull request.
 */
export async function resumeRun(
  tx: Transaction,
  changed: Partial<Settings>,
  named: string = ROOT,
): Promise<void> {
  requireNotDiscarded(tx.run);
  const root = await tx.task(ROOT);
  const follows = named === ROOT && resumesFollowing(tx, root, changed);
  if (hasLanded(await tx.task(named)) && !follows) return;
  if (Object.keys(changed).length > 0) {
    const checksInferred = tx.instructions.checksInferred && changed.check === undefined;
    await tx.changeInstructions({
      settings: changedSettings(tx.settings, changed),
      checksInferred,
    });
  }
  if (changed.check !== undefined) await countCheckChange(tx);
  await resumeSetup(tx, changed.setup !== undefined);
  const changesChecks = changed.check !== undefined || changed.setup !== undefined;
  const tries = tx.run.tries === undefined ? [] : await tx.children(root);
  const resumed = named === ROOT ? triesToResume(tx.run, root, tries) : [await tx.task(named)];
  for (const task of tries.length > 0 ? tries : [root]) {
    if (changesChecks && !follows) await outdateChecks(tx, task);
    const { agent = GENERAL.name } = settingsFor(task, tx.settings);
    if (changed.agent !== undefined) changeAgent(task, definitionOf(tx.instructions, agent));
  }
  if (!follows) for (const task of [root, ...resumed]) await goOn(tx, task);
  else if (changesChecks) await checkAgain(tx, root);
  else await followAgain(tx, root);
  const switches = changed.agent !== undefined || changed.review_agent !== undefined;
  for (const task of await tx.allTasks()) {
    const isBlocked = [task.worker, ...task.reviewers].some(
      ({ blockedBy, call }) => blockedBy !== null || (switches && call?.state === "held"),
    );
    if (task.waiting?.on === "limit" || task.wakeAt !== null || isBlocked) wake(tx, task);
  }
  tx.log(null, { kind: "run-resumed" });
}

/** A try goes on by itself. Another task can land only while those above it are at work. */
function goOn(tx: Transaction, task: Task): Promise<void> {
  return doesWholeAsk(task) || !isAtRest(task) ? reopen(tx, task) : putToWork(tx, task);
}

/** Whether the run's work has landed, and a resume is for its pull request. */
export function resumesFollowing(
  { run, settings }: { run: Run; settings: Settings },
  root: Task,
  changed: Partial<Settings>,
): boolean {
  const isAsked = changed.until !== undefined || changed.merge !== undefined;
  const isToBegin = hasLanded(root) && isAsked && isToFollow(run, { ...settings, ...changed });
  return isFollower(root) || isToBegin;
}

/** Beside those that were stopped along with `root`, which go on when it does. */
function triesToResume({ choice }: Run, root: Task, tries: readonly Task[]): Task[] {
  if (root.stage.kind !== "ended") return [];
  if (choice !== undefined)
    return tries.filter((each) => each.id === choice.task && !hasLanded(each));
  const hasHope = tries.some((each) => hasLanded(each) || endingOf(each)?.withParent);
  return hasHope ? [] : [...tries];
}

/** What the old checks said no longer stands, even for a try that passed them and awaits the choice. */
async function outdateChecks(tx: Transaction, task: Task): Promise<void> {
  if (task.stage.kind === "ended") await tx.takeMessages(task, { kind: "failed-checks" });
  if (hasLanded(task) && tx.run.choice === undefined) await reopen(tx, task, "checks");
  else await restartChecks(tx, task);
}

/** A conversation's tools are fixed, and its children have inherited them. */
function changeAgent(task: Task, { name, tools, readOnly = false }: AgentDefinition): void {
  if (readOnly !== onlyLooks(task) || String(tools ?? null) !== String(task.tools)) {
    const text = `The agent ${name} has other tools than ${task.agent}, so it cannot take over. Start a new run with it.`;
    throw new MusterError("input", text);
  }
  task.agent = name;
}

/** A URL stays only while some model is of the provider that it was given for. */
export function changedSettings(before: Settings, changed: Partial<Settings>): Settings {
  // `merge` would outweigh a nearer goal.
  const merge = changed.until === undefined || changed.until === "merged" ? {} : { merge: false };
  const after = { ...before, ...merge, ...changed };
  const served = ({
    model,
    worker_model,
    review_model,
    try_model = [],
  }: Settings): (Provider | undefined)[] =>
    [model, worker_model, review_model, ...try_model]
      .filter((name) => name && baseUrlFor(name, before))
      .map(providerOf);
  const stays = served(after).some((provider) => served(before).includes(provider));
  return stays || changed.base_url !== undefined || before.model === undefined
    ? after
    : { ...after, base_url: undefined };
}
