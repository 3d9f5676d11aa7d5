import {
  type Expression,
  type ExpressionBuilder,
  type SelectQueryBuilder,
  type SqlBool,
  sql,
} from "kysely";
import type { Entry, ToolSpec } from "../model/history.ts";
import type { PaneKey } from "../panes/record.ts";
import type { Database, WakeUp } from "./database.ts";
import { recordIn } from "./database.ts";
import type { Checkout, Rule } from "./records/checkout.ts";
import type { Decision } from "./records/decision.ts";
import type { RunEvent } from "./records/event.ts";
import type { Holder } from "./records/holder.ts";
import type { Message } from "./records/message.ts";
import type { Pane } from "./records/pane.ts";
import type { BacklogName, Instructions, Run } from "./records/run.ts";
import type { Stage, Task, Wait } from "./records/task.ts";
import { ENDING_STAGES, ROOT } from "./records/task.ts";
import type { Db, Schema } from "./schema.ts";
import * as queries from "./step-queries.ts";

/** A sender moves a cursor within moments, so one that stands this long may have none. */
const OVERDUE_MS = 5000;

export interface Conversation {
  id: string;
  system: string;
  tools: ToolSpec[];
  history: Entry[];
}

export interface DueTask {
  id: string;
  stage: Stage["kind"];
  wakeAt: number;
  holder: string | null;
  home: string | null;
}

/** The first `limit` after a position, or else the last `limit` before one or before the end. */
export interface Stretch {
  after?: number;
  before?: number;
  limit: number;
}

export function parsed<T>(rows: readonly { data: string }[]): T[] {
  return rows.map((row) => recordIn<T>(row.data));
}

/** Queries within one transaction, so that they all see the same state. */
export class Reader {
  protected readonly db: Db;
  protected readonly database: Database;

  constructor(db: Db, database: Database) {
    this.db = db;
    this.database = database;
  }

  /** By the store's clock. */
  async time(): Promise<number> {
    const query = this.db.selectNoFrom((eb) => eb.parens(this.database.now()).as("now"));
    return (await query.executeTakeFirstOrThrow()).now;
  }

  async findRun(id: string): Promise<Run | undefined> {
    return parsed<Run>(
      await this.db.selectFrom("runs").select("data").where("id", "=", id).execute(),
    )[0];
  }

  /** Newest first, of one checkout or of all. */
  async runs(checkout: string | null, limit?: number): Promise<Run[]> {
    let query = this.db.selectFrom("runs").select("data").orderBy("number", "desc");
    if (checkout !== null) query = query.where("checkout", "=", checkout);
    return parsed(await (limit === undefined ? query : query.limit(limit)).execute());
  }

  /** Oldest first. */
  async unendedRuns(checkout: string): Promise<Run[]> {
    const query = this.db
      .selectFrom("runs")
      .select("data")
      .where("checkout", "=", checkout)
      .where(isUnended);
    return parsed(await query.orderBy("number").execute());
  }

  /** As `runs`, less those that were discarded. */
  async listedRuns(checkout: string | null, limit: number): Promise<Run[]> {
    for (let count = limit; ; count *= 4) {
      const runs = await this.runs(checkout, count);
      const listed = runs.filter(({ discard }) => !discard?.isFinished);
      if (listed.length >= limit || runs.length < count) return listed.slice(0, limit);
    }
  }

  /** Oldest first. */
  async runsOfBacklog({ checkout, label }: BacklogName, which: "all" | "unended"): Promise<Run[]> {
    const all = this.db
      .selectFrom("issues")
      .innerJoin("runs", "runs.id", "issues.run")
      .select("runs.data")
      .where("issues.label", "=", label)
      .where("runs.checkout", "=", checkout)
      .orderBy("runs.number");
    return parsed(await (which === "all" ? all : all.where(isUnended)).execute());
  }

  /** The addresses of those that have had a run. */
  async takenIssues(): Promise<Set<string>> {
    const rows = await this.db.selectFrom("issues").select("url").execute();
    return new Set(rows.map(({ url }) => url));
  }

  /** `Store.instructionsOf` caches these. */
  async readInstructions(run: string): Promise<Instructions> {
    const query = this.db.selectFrom("terms").select("data").where("run", "=", run);
    return recordIn((await query.executeTakeFirstOrThrow()).data);
  }

  async attachment(run: string, number: number): Promise<Buffer> {
    const query = this.db.selectFrom("attachments").select("base64").where("run", "=", run);
    const { base64 } = await query.where("number", "=", number).executeTakeFirstOrThrow();
    return Buffer.from(base64, "base64");
  }

  async findTask(run: string, id: string): Promise<Task | undefined> {
    return parsed<Task>(await queries.findTask(this.db, this.database, { run, id }))[0];
  }

  async tasks(run: string): Promise<Task[]> {
    return parsed(await this.tasksOf(run).select("data").orderBy("position").execute());
  }

  /** First those that are ending, under a lease or due now, then new ones, then those due later. */
  async dueTasks(run: string, now: number, limit: number): Promise<DueTask[]> {
    const { db, database } = this;
    const started = (await queries.dueAndStarted(db, database, { run, now, limit })) as DueTask[];
    const later = started.filter(
      ({ stage, holder, wakeAt }) =>
        wakeAt > now && holder === null && !ENDING_STAGES.includes(stage),
    );
    const first = started.slice(0, started.length - later.length);
    if (first.length === limit) return first;
    const fresh = (await queries.dueToStart(db, database, { run, limit })) as DueTask[];
    if (
      fresh.length === 0 ||
      (await queries.beyondLongestQueue(db, database, { run })).length > 0
    ) {
      return started;
    }
    return [...first, ...fresh, ...later].slice(0, limit);
  }

  /** Of the tasks whose leases `holder` has. */
  epochs(run: string, holder: string): Promise<{ id: string; epoch: number }[]> {
    return queries.heldEpochs(this.db, this.database, { run, holder });
  }

  async anyWaitingOn(run: string, on: Wait["on"]): Promise<Task | undefined> {
    const query = this.tasksOf(run).select("data").where("waiting", "=", on).limit(sql.lit(1));
    return parsed<Task>(await query.execute())[0];
  }

  async conversation(run: string, id: string): Promise<Conversation> {
    const head = await this.db
      .selectFrom("conversations")
      .select("data")
      .where("run", "=", run)
      .where("id", "=", id)
      .executeTakeFirstOrThrow();
    const entries = await this.db
      .selectFrom("entries")
      .select("data")
      .where("run", "=", run)
      .where("conversation", "=", id)
      .orderBy("position")
      .execute();
    return {
      ...recordIn<Pick<Conversation, "system" | "tools">>(head.data),
      id,
      history: parsed(entries),
    };
  }

  async events(run: string, after: number, limit: number): Promise<RunEvent[]> {
    const query = this.db.selectFrom("events").select("data").where("run", "=", run);
    return parsed(await query.where("seq", ">", after).orderBy("seq").limit(limit).execute());
  }

  /** The first `limit` of these kinds after a position, oldest first. */
  async eventsOfKinds<Kind extends RunEvent["kind"]>(
    run: string,
    kinds: readonly Kind[],
    after: number,
    limit: number,
  ): Promise<Extract<RunEvent, { kind: Kind }>[]> {
    const query = this.db.selectFrom("events").select("data").where("run", "=", run);
    const wanted = query.where("kind", "in", kinds).where("seq", ">", after);
    return parsed(await wanted.orderBy("seq").limit(limit).execute());
  }

  /** In the order read: oldest first with `after`, and else newest first. */
  async taskEvents(
    { run, id }: Task,
    kinds: readonly RunEvent["kind"][],
    { after, before, limit }: Stretch,
  ): Promise<RunEvent[]> {
    let query = this.db
      .selectFrom("events")
      .select("data")
      .where("run", "=", run)
      .where("task", "=", id)
      .where("kind", "in", kinds);
    if (after !== undefined) query = query.where("seq", ">", after);
    if (before !== undefined) query = query.where("seq", "<", before);
    const order = after === undefined ? "desc" : "asc";
    return parsed(await query.orderBy("seq", order).limit(limit).execute());
  }

  async historyLength(run: string, conversation: string): Promise<number> {
    const query = this.#entriesOf(run, conversation).select("position").orderBy("position", "desc");
    return ((await query.limit(sql.lit(1)).executeTakeFirst())?.position ?? -1) + 1;
  }

  /** Those of a conversation from index `from` up to, but not including, `to`. */
  async entries(run: string, conversation: string, from: number, to: number): Promise<Entry[]> {
    const query = this.#entriesOf(run, conversation).select("data").orderBy("position");
    return parsed(await query.where("position", ">=", from).where("position", "<", to).execute());
  }

  #entriesOf(run: string, conversation: string): SelectQueryBuilder<Schema, "entries", object> {
    const query = this.db.selectFrom("entries").where("run", "=", run);
    return query.where("conversation", "=", conversation);
  }

  async findDecision(id: string): Promise<Decision | undefined> {
    const query = this.db.selectFrom("decisions").select("data").where("id", "=", id);
    return parsed<Decision>(await query.execute())[0];
  }

  /** Oldest first. */
  /** Those that are still in an inbox, oldest first. */
  async messagesFromPeople(run: string): Promise<{ task: string; text: string }[]> {
    const query = this.db.selectFrom("messages").select(["task", "data"]).where("run", "=", run);
    const rows = await query.where("kind", "=", "person").orderBy("id").execute();
    return rows.map(({ task, data }) => ({ task, text: (JSON.parse(data) as Message).text }));
  }

  async openDecisions(of: { checkout?: string; run?: string }): Promise<Decision[]> {
    let query = this.db.selectFrom("decisions").select("data").where("open", "=", 1);
    if (of.checkout !== undefined) query = query.where("checkout", "=", of.checkout);
    if (of.run !== undefined) query = query.where("run", "=", of.run);
    return parsed(await query.orderBy("number").execute());
  }

  /** Undefined where Muster was never used. */
  async findCheckout(path: string): Promise<Checkout | undefined> {
    const query = this.db.selectFrom("checkouts").select("data").where("path", "=", path);
    return parsed<Checkout>(await query.execute())[0];
  }

  async checkouts(): Promise<Checkout[]> {
    return parsed(await this.db.selectFrom("checkouts").select("data").orderBy("path").execute());
  }

  /** The number of the event after which the run has unsent news, if it has any. */
  async findCursor(run: string): Promise<number | undefined> {
    const query = this.db.selectFrom("cursors").select("seq").where("run", "=", run);
    return (await query.executeTakeFirst())?.seq;
  }

  async runsWithOverdueNews(): Promise<string[]> {
    const query = this.db.selectFrom("cursors").select("run");
    return (await query.where(this.isOverdue()).execute()).map((row) => row.run);
  }

  async rules(checkout: string): Promise<Rule[]> {
    const query = this.db.selectFrom("rules").select("data").where("checkout", "=", checkout);
    return parsed(await query.orderBy("number").execute());
  }

  async findPane({ backend, server, pane }: PaneKey): Promise<Pane | undefined> {
    const query = this.#panesOf(backend, server).select("data").where("pane", "=", pane);
    return parsed<Pane>(await query.execute())[0];
  }

  async panes(backend: string, server: string): Promise<Pane[]> {
    return parsed(await this.#panesOf(backend, server).select("data").execute());
  }

  /** Tasks with a step due, whose workspaces are on this machine. */
  dueOn(home: string): Promise<(WakeUp & { stage: Stage["kind"] })[]> {
    const query = this.db
      .selectFrom("tasks")
      .select(["run", "id as task", "stage"])
      .$narrowType<{ stage: Stage["kind"] }>()
      .where("home", "=", home);
    return query.where("wake_at", "<=", this.database.now()).orderBy("wake_at").execute();
  }

  /** Undefined once it has expired. */
  findHolder(id: string): Promise<Holder | undefined> {
    return this.#holders().where("id", "=", id).executeTakeFirst();
  }

  machines(): Promise<Holder[]> {
    return this.#holders().where("slots", "is not", null).orderBy("home").execute();
  }

  /** The tasks whose leases a worker holds, as `<run>/<task>`. */
  async heldBy({ id, home }: Holder): Promise<string[]> {
    const query = this.db.selectFrom("tasks").select(["run", "id"]).where("home", "=", home);
    const rows = await query.where("wake_at", "is not", null).where("holder", "=", id).execute();
    return rows.map((row) => `${row.run}/${row.id}`);
  }

  #holders(): SelectQueryBuilder<Schema, "holders", Holder> {
    return this.db
      .selectFrom("holders")
      .select(["id", "machine", "pid", "home", "slots", "expires_at as expiresAt"])
      .where("expires_at", ">", this.database.now());
  }

  #panesOf(backend: string, server: string): SelectQueryBuilder<Schema, "panes", object> {
    return this.db.selectFrom("panes").where("backend", "=", backend).where("server", "=", server);
  }

  /** Of a cursor. One from the future was moved before the clock was set back. */
  protected isOverdue(): Expression<boolean> {
    return sql`abs(${this.database.now()} - cursors.moved_at) > ${sql.lit(OVERDUE_MS)}`;
  }

  protected tasksOf(run: string): SelectQueryBuilder<Schema, "tasks", object> {
    return this.db.selectFrom("tasks").where("run", "=", run);
  }
}

function isUnended({ exists, selectFrom }: ExpressionBuilder<Schema, "runs">): Expression<SqlBool> {
  return exists(
    selectFrom("tasks")
      .select("tasks.id")
      .whereRef("tasks.run", "=", "runs.id")
      .where("tasks.id", "=", ROOT)
      .where("tasks.stage", "!=", "ended"),
  );
}
