// The runs that one backlog process has started or taken up.
import { changeSharedBudget } from "../../rules/backlog.ts";
import type { Reader } from "../../store/reader.ts";
import type { Run } from "../../store/records/run.ts";
import type { Transaction } from "../../store/transaction.ts";
import { firstLine } from "../../text.ts";
import { runSummary } from "../../views/run-view.ts";
import type { RunStatus, RunSummary, RunView } from "../../views/views.ts";
import type { Context } from "../context.ts";
import { viewOf } from "../targets.ts";
import type { News } from "./news.ts";
import type { Order } from "./order.ts";

const RETRY_MS = 60_000;
const ENDED: readonly RunStatus[] = ["done", "failed", "stopped"];

interface Served {
  /** What its news is about. */
  issue: number | string;
  /** By the steady clock. */
  since: number;
  hasEnded: boolean;
}

export class ServedRuns {
  readonly #context: Context;
  readonly #order: Order;
  readonly #news: News;
  readonly #served = new Map<string, Served>();
  #hasSharedBudget = false;

  constructor(context: Context, order: Order, news: News) {
    this.#context = context;
    this.#order = order;
    this.#news = news;
  }

  addNew(run: Run): void {
    this.#add(run, `Run ${run.id} has started: ${run.title}`);
  }

  #add({ id, issue }: Run, news: string): void {
    const since = this.#context.engine.clock.steadyNow();
    const served = { issue: issue?.number ?? id, since, hasEnded: false };
    this.#served.set(id, served);
    this.#news.tell(served.issue, news);
  }

  /**
   * Serves the backlog's interrupted runs, and gives whether there were any. Unlike `resume` it
   * reopens nothing, so a run that a person has just stopped stays so.
   */
  async takeUp(): Promise<boolean> {
    const { engine, supervisors } = this.#context;
    if (!this.#hasSharedBudget) await this.#shareBudget();
    let isAnyTakenUp = false;
    for (const run of await engine.store.read((reader) => this.#interrupted(reader))) {
      if (!this.#mayTry(run) || !(await engine.store.write(run.id, (tx) => this.#adopt(tx))))
        continue;
      await supervisors.afterChange(run, { detach: false }, async () => {});
      this.#add(run, `Run ${run.id} goes on.`);
      isAnyTakenUp = true;
    }
    return isAnyTakenUp;
  }

  /** Only once, so that two backlogs with different budgets do not keep undoing each other's. */
  async #shareBudget(): Promise<void> {
    const { store } = this.#context.engine;
    const { backlog, totalBudget } = this.#order;
    this.#hasSharedBudget = true;
    if (totalBudget === undefined) return;
    const runs = await store.read((reader) => reader.runsOfBacklog(backlog, "all"));
    for (const { id } of runs.filter((run) => run.backlog?.budget !== totalBudget))
      await store.write(id, (tx) => changeSharedBudget(tx, totalBudget));
  }

  /** A run that was served here was most likely interrupted by a fault, which may last. */
  #mayTry({ id }: Run): boolean {
    const since = this.#served.get(id)?.since;
    if (since === undefined) return true;
    return !this.#order.once && this.#context.engine.clock.steadyNow() - since >= RETRY_MS;
  }

  async #interrupted(reader: Reader): Promise<Run[]> {
    const found: Run[] = [];
    for (const run of await reader.runsOfBacklog(this.#order.backlog, "unended")) {
      const { status } = await runSummary(reader, this.#context.engine.presence, run);
      if (status === "interrupted") found.push(run);
    }
    return found;
  }

  /** A run is left to its own backlog process while that lives. */
  async #adopt(tx: Transaction): Promise<boolean> {
    const { presence } = this.#context.engine;
    const { backlog } = tx.run;
    if (backlog === undefined) return false;
    if (backlog.holder !== presence.id && (await presence.isAlive(tx, backlog.holder)))
      return false;
    backlog.holder = presence.id;
    tx.log(null, { kind: "run-resumed" });
    return true;
  }

  /** Tells of each run that has come to rest. Gives whether any has not. */
  async look(): Promise<boolean> {
    let isAnyLive = false;
    for (const [id, served] of this.#served) {
      if (!served.hasEnded && (await this.#lookAt(id, served))) isAnyLive = true;
    }
    return isAnyLive;
  }

  async #lookAt(id: string, served: Served): Promise<boolean> {
    const { engine, supervisors } = this.#context;
    if (supervisors.isServing(id)) return true;
    const { summary, decisions } = await engine.store.read(async (reader) => ({
      summary: await runSummary(reader, engine.presence, (await reader.findRun(id)) as Run),
      decisions: await reader.openDecisions({ run: id }),
    }));
    if (summary.status === "running") return true;
    served.hasEnded = ENDED.includes(summary.status);
    const owed = decisions.map(({ id, text }) => `Decision ${id}: ${firstLine(text, 200)}`);
    const isFault = summary.status === "interrupted";
    this.#news.tell(served.issue, [wordRest(summary), ...owed].join(" "), { isFault });
    return false;
  }

  /** Leaves them to the next backlog, though this process may live on. Gives them as they stand. */
  async leave(): Promise<RunView[]> {
    const { store, presence } = this.#context.engine;
    const views: RunView[] = [];
    for (const id of this.#served.keys()) {
      await store.write(id, ({ run: { backlog } }) => {
        if (backlog?.holder === presence.id) backlog.holder = null;
      });
      views.push(await viewOf(this.#context, id));
    }
    return views;
  }
}

function wordRest({ run, status, report, pr }: RunSummary): string {
  const state = `Run ${run} ${status === "failed" ? "has" : "is"} ${status}.`;
  const why = status === "done" || report === null ? "" : firstLine(report, 300);
  const proposal = pr ?? (status === "done" ? "It has no pull request." : "");
  return [state, why, proposal].filter(Boolean).join(" ");
}
