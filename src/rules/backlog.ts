// What binds the runs of one backlog together, whichever processes start and serve them.
import type { Reader } from "../store/reader.ts";
import type { DecisionKind } from "../store/records/decision.ts";
import type { BacklogName, Run } from "../store/records/run.ts";

import { ROOT } from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { limitReached } from "./limits.ts";
import { wake } from "./waits.ts";

/** The next run would meet the same, so these keep their run's place. */
const COMMON_DECISIONS: readonly DecisionKind[] = ["auth", "model", "setup"];

/** The runs that count against `--max-runs`. One that waits on a person or a forge does not. */
export async function runsAtWork(reader: Reader, backlog: BacklogName): Promise<Run[]> {
  const atWork: Run[] = [];
  for (const run of await reader.runsOfBacklog(backlog, "unended"))
    if (await isAtWork(reader, run)) atWork.push(run);
  return atWork;
}

async function isAtWork(reader: Reader, run: Run): Promise<boolean> {
  const decisions = await reader.openDecisions({ run: run.id });
  if (decisions.some(({ kind }) => COMMON_DECISIONS.includes(kind))) return true;
  if ((await reader.findTask(run.id, ROOT))?.stage.kind === "follow") return false;
  return (await reader.dueTasks(run.id, 0, 1)).length > 0;
}

export async function spentBy(reader: Reader, backlog: BacklogName): Promise<number> {
  return totalCost(await reader.runsOfBacklog(backlog, "all"));
}

function totalCost(runs: readonly Run[]): number {
  return runs.reduce((sum, { usage }) => sum + (usage.usd ?? 0), 0);
}

/** As `limitReached`, with the budget that a run shares with the others of its backlog. */
export async function anyLimitReached(tx: Transaction): Promise<string | undefined> {
  return limitReached(tx.run, tx.settings, tx.now) ?? (await sharedLimitReached(tx));
}

async function sharedLimitReached(tx: Transaction): Promise<string | undefined> {
  const { id, checkout, backlog } = tx.run;
  if (backlog?.budget === undefined) return undefined;
  const stored = await tx.runsOfBacklog({ checkout, label: backlog.label }, "all");
  const spent = totalCost([tx.run, ...stored.filter((run) => run.id !== id)]);
  if (spent < backlog.budget) return undefined;
  return `\`muster backlog\` with a higher --total-budget than $${backlog.budget}`;
}

/** A run that the old budget held goes on, if the new one lets it. */
export async function changeSharedBudget(tx: Transaction, budget: number): Promise<void> {
  const { backlog } = tx.run;
  if (backlog === undefined) return;
  backlog.budget = budget;
  for (const task of await tx.waitingOn("limit")) wake(tx, task);
}

/** Ends the transaction that would have made `run`, since another process was first. */
export class Outrun extends Error {
  readonly run: Run;
  readonly outcome: "taken" | "no-room";

  constructor(run: Run, outcome: Outrun["outcome"]) {
    super("Another backlog was first.");
    this.run = run;
    this.outcome = outcome;
  }
}

/**
 * For the transaction that makes a run, before it has a task. Those transactions take turns, since
 * each numbers its run. A person may give an issue another run, and a backlog may not.
 */
export async function claimIssue(tx: Transaction, maxRuns = Infinity): Promise<void> {
  const { id, checkout, issue, backlog, isQuestion } = tx.run;
  if (issue === undefined || isQuestion) return;
  const isFirst = await tx.addIssue({ url: issue.url, run: id, label: backlog?.label ?? null });
  if (backlog === undefined) return;
  if (!isFirst) throw new Outrun(tx.run, "taken");
  const atWork = await runsAtWork(tx, { checkout, label: backlog.label });
  if (atWork.length >= maxRuns) throw new Outrun(tx.run, "no-room");
}
