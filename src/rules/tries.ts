// Which try a run stands for. Tries work, and are checked, by the same rules as `root`.

import { refuse } from "../errors.ts";
import { branchOfTry, type Choice, lineOfTry, type Run } from "../store/records/run.ts";
import {
  ENDING_STAGES,
  type Ending,
  endingOf,
  hasLanded,
  ROOT,
  type Task,
} from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { bullets, firstLine, paragraphs } from "../text.ts";
import { requireNotDiscarded } from "./discard.ts";
import { adoptTry } from "./files.ts";
import { close, moveTo } from "./stages.ts";
import { childCanMove, park } from "./waits.ts";

/** The evidence for a try that passed. */
interface Merits {
  task: string;
  files: number;
  findings: number;
  /** New tests that fail on the base. */
  provingTests: number;
  /** Added and removed. */
  lines: number;
}

/** In the order that they count. Less is better. */
const CRITERIA: [measure: (merits: Merits) => number, reason: string][] = [
  [({ files }) => Number(files === 0), "it changed something, which # did not"],
  [({ findings }) => findings, "it has fewer accepted findings than #"],
  [({ provingTests }) => -provingTests, "it has more new tests that fail on the base than #"],
  [({ lines }) => lines, "its diff is smaller than that of #"],
];

/** The best of those that passed, and what sets it above the next best. A tie goes to the earlier. */
export function choose(passed: readonly Merits[]): Choice | undefined {
  const decider = (a: Merits, b: Merits): (typeof CRITERIA)[number] | undefined =>
    CRITERIA.find(([measure]) => measure(a) !== measure(b));
  const [best, next] = passed.toSorted((a, b) => {
    const measure = decider(a, b)?.[0];
    return measure === undefined ? 0 : measure(a) - measure(b);
  });
  if (best === undefined) return undefined;
  if (next === undefined) return { task: best.task, reason: "no other try passed" };
  const reason = decider(best, next)?.[1] ?? "it ties with #, and comes first";
  return { task: best.task, reason: reason.replace("#", next.task) };
}

/** All the work of a `root` that has tries. Once none can move, it ends as the chosen one did. */
export async function awaitTries(tx: Transaction, root: Task): Promise<void> {
  if (await childCanMove(tx, root)) return park(tx, root, { on: "all-children" });
  const tries = await tx.children(root);
  const choice =
    tx.run.choice ?? choose(tries.filter(hasLanded).map((each) => meritsOf(tx.run, each)));
  if (choice === undefined) return close(tx, root, endingWithNone(tries));
  if (tx.run.choice === undefined) adoptTry(tx.run, choice);
  const chosen = await tx.task(choice.task);
  const ending = endingOf(chosen) as Ending;
  if (ending.status === "done") return deliverTry(tx, root, chosen);
  await close(tx, root, { status: ending.status, text: ending.text });
}

/** A person takes this try, whatever the evidence says. Those still at work are stopped. */
export async function takeTry(tx: Transaction, taken: Task): Promise<void> {
  const { run } = tx;
  const root = await tx.task(ROOT);
  requireTakeable(run, taken);
  if (ENDING_STAGES.includes(root.stage.kind)) refuse(`Run ${run.id} is just ending. Try again.`);
  if (taken.id !== run.choice?.task) {
    if (root.stage.kind === "follow")
      refuse(`Run ${run.id} follows its pull request. Stop it first: \`muster stop ${run.id}\`.`);
    const over = run.choice === undefined ? "" : ` in place of ${run.choice.task}`;
    if (run.published !== null) run.drafts = [...(run.drafts ?? []), run.published];
    adoptTry(run, { task: taken.id, reason: `a person took it${over}` });
    tx.log(null, { kind: "notice", text: `A person took ${taken.id}${over}.` });
  } else if (hasLanded(root)) return;
  for (const each of await tx.children(root))
    await close(tx, each, { status: "stopped", text: `A person took ${taken.id}.` });
  if (endingOf(root)?.status === "done") run.tasks.done -= 1;
  root.epoch += 1;
  root.endedAt = null;
  await deliverTry(tx, root, taken, { isByHand: true });
}

export function requireTakeable(run: Run, task: Task): void {
  requireNotDiscarded(run);
  const name = `${run.id}/${task.id}`;
  if (!hasLanded(task))
    refuse(`${name} is not done, and only checked work lands. See \`muster status ${run.id}\`.`);
  if (lineOfTry(run, task.id).published === null && task.id !== run.choice?.task)
    refuse(`${name} changed nothing, so there is nothing to land.`);
  if (run.pullRequest?.hasOthersCommits && task.id !== run.choice?.task)
    refuse(
      `Someone has pushed to the run's pull request, and taking ${task.id} would overwrite their ` +
        `commits. Its work is on the branch ${branchOfTry(run, task.id)}.`,
    );
}

function deliverTry(
  tx: Transaction,
  root: Task,
  chosen: Task,
  how?: { isByHand: boolean },
): Promise<void> {
  root.receipt = chosen.receipt;
  return moveTo(tx, root, { kind: "deliver", ending: endingOf(chosen) as Ending, ...how });
}

function meritsOf(run: Run, { id, receipt }: Task): Merits {
  const { files = 0, added = 0, removed = 0 } = lineOfTry(run, id).size ?? {};
  return {
    task: id,
    files,
    findings: receipt?.findings.length ?? 0,
    provingTests: receipt?.tests?.failOnBase ?? 0,
    lines: added + removed,
  };
}

function endingWithNone(tries: readonly Task[]): Ending {
  const hasFailure = tries.some((each) => endingOf(each)?.status === "failed");
  const causes = tries.map((each) => `${each.id}: ${firstLine(endingOf(each)?.text ?? "", 200)}`);
  return {
    status: hasFailure ? "failed" : "stopped",
    text: paragraphs("No try passed.", bullets(causes)),
  };
}
