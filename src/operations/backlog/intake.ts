// Which issue of a backlog is next, and when its run may start.
import { causesOf, messageOf } from "../../errors.ts";
import { ForgeTrouble, type Issue } from "../../forge/forge.ts";
import { runsAtWork, spentBy } from "../../rules/backlog.ts";
import { durationMs } from "../../settings/duration.ts";
import { USUAL_POLL } from "../../settings/following.ts";
import type { Reader } from "../../store/reader.ts";
import type { Run } from "../../store/records/run.ts";
import { counted } from "../../text.ts";
import type { Context } from "../context.ts";
import { Issues } from "./issues.ts";
import type { News } from "./news.ts";
import type { Order } from "./order.ts";

/** With `once`, so that cron's processes do not pile up behind a forge that is down. */
const PATIENCE_MS = 10 * 60_000;
/** Without `once`, an issue that could not start is passed over for this many polls. */
const POLLS_BETWEEN_TRIES = 10;

/** `nothing` if this process has no start to wait for, but those that its own runs make room for. */
type NoStart = "later" | "nothing";

/** Its times are by the steady clock. */
export class Intake {
  readonly #context: Context;
  readonly #order: Order;
  readonly #news: News;
  readonly #pollMs: number;
  readonly #passedOverUntil = new Map<number, number>();
  /** Set once the forge has first listed them. */
  #issues: Issues | undefined;
  #queue: Issue[] = [];
  #listAt = 0;
  #troubledSince: number | undefined;
  #hasGivenUp = false;

  constructor(context: Context, order: Order, news: News) {
    this.#context = context;
    this.#order = order;
    this.#news = news;
    this.#pollMs = durationMs(order.settled.poll ?? USUAL_POLL);
  }

  /** Until the forge has first listed the issues, it rejects with any fault that waiting cannot cure. */
  async startNext(): Promise<Run | NoStart> {
    if (this.#hasGivenUp) return "nothing";
    try {
      if (this.#now() >= this.#listAt) await this.#list();
      if (this.#issues === undefined || this.#troubledSince !== undefined) return "later";
      const next = await this.#context.engine.store.read((reader) => this.#next(reader));
      return typeof next === "string" ? next : await this.#start(this.#issues, next);
    } catch (error) {
      if (!this.#context.signal.aborted) await this.#sitOut(error);
      return "later";
    }
  }

  async #list(): Promise<void> {
    const { label } = this.#order;
    const issues = this.#issues ?? (await Issues.open(this.#context, this.#order));
    this.#queue = await issues.withoutRun();
    if (this.#issues === undefined || this.#troubledSince !== undefined)
      this.#news.tell(
        "forge",
        `The label ${label} is on ${counted(this.#queue.length, "new issue")}.`,
      );
    this.#issues = issues;
    this.#troubledSince = undefined;
    this.#listAt = this.#now() + this.#pollMs;
  }

  async #next(reader: Reader): Promise<Issue | NoStart> {
    const { backlog, maxRuns, totalBudget } = this.#order;
    const taken = this.#queue.length > 0 ? await reader.takenIssues() : new Set();
    this.#queue = this.#queue.filter(({ url }) => !taken.has(url));
    const now = this.#now();
    const issue = this.#queue.find(({ number }) => now >= (this.#passedOverUntil.get(number) ?? 0));
    if (issue === undefined) return "nothing";
    if (totalBudget !== undefined && (await spentBy(reader, backlog)) >= totalBudget) {
      const left = counted(this.#queue.length, "issue");
      this.#news.tell("room", `The total budget of $${totalBudget} is spent, with ${left} left.`);
      return "nothing";
    }
    const atWork = await runsAtWork(reader, backlog);
    return atWork.length < maxRuns ? issue : this.#withNoRoom(reader, atWork);
  }

  async #withNoRoom(reader: Reader, atWork: readonly Run[]): Promise<NoStart> {
    const { presence } = this.#context.engine;
    const moving: Run[] = [];
    for (const run of atWork)
      if ((await reader.dueTasks(run.id, 0, 1)).length > 0) moving.push(run);
    if (moving.length === 0) {
      const ids = atWork.map(({ id }) => id).join(", ");
      this.#news.tell("room", `No more is started until the decisions of ${ids} are answered.`);
    }
    const holders = moving
      .map((run) => run.backlog?.holder ?? null)
      .filter((id) => id !== presence.id);
    for (const holder of holders) {
      if (!(await presence.isAlive(reader, holder))) continue;
      this.#news.tell("room", "Another backlog is at work on this label, and there is no room.");
      return "nothing";
    }
    return holders.length > 0 ? "later" : "nothing";
  }

  async #start(issues: Issues, issue: Issue): Promise<Run | NoStart> {
    const { number } = issue;
    const base = await issues.newestBase();
    try {
      const run = await issues.start(number, base);
      if (run !== "no-room") this.#queue = this.#queue.filter((each) => each !== issue);
      return typeof run === "string" ? "later" : run;
    } catch (error) {
      const trouble = await this.#troubleBehind(error);
      if (trouble !== undefined || this.#context.signal.aborted) throw trouble ?? error;
      const waitMs = this.#order.once ? Infinity : POLLS_BETWEEN_TRIES * this.#pollMs;
      this.#passedOverUntil.set(number, this.#now() + waitMs);
      this.#news.tell(number, `It could not be started. ${messageOf(error)}`, { isFault: true });
      return "later";
    }
  }

  /** For what keeps every issue from starting. */
  async #sitOut(error: unknown): Promise<void> {
    const trouble = await this.#troubleBehind(error);
    const isAway = trouble?.trouble === "away";
    if (this.#issues === undefined && !isAway) throw error;
    const now = this.#now();
    this.#troubledSince ??= now;
    this.#listAt = now + this.#pollMs;
    this.#hasGivenUp = this.#order.once && (!isAway || now - this.#troubledSince >= PATIENCE_MS);
    const outlook = this.#hasGivenUp ? "No more is started." : "It will be asked again.";
    const text = `${messageOf(trouble ?? error)} ${outlook}`;
    this.#news.tell("forge", text, { isFault: this.#hasGivenUp });
  }

  /** Git does not say that a forge is away, so after any other fault the forge itself is asked. */
  async #troubleBehind(error: unknown): Promise<ForgeTrouble | undefined> {
    return (
      reasonToWaitIn(error) ??
      (await this.#issues?.requireForge().then(() => undefined, reasonToWaitIn))
    );
  }

  #now(): number {
    return this.#context.engine.clock.steadyNow();
  }
}

/** One that concerns the whole forge, as a refusal of one request does not. */
function reasonToWaitIn(error: unknown): ForgeTrouble | undefined {
  return causesOf(error)
    .filter((cause) => cause instanceof ForgeTrouble)
    .find(({ trouble }) => trouble !== "refused");
}
