import { sql } from "kysely";
import type { Entry } from "../model/history.ts";
import type { Settings } from "../settings/settings.ts";
import type { Database } from "./database.ts";
import { recordIn } from "./database.ts";
import { type Conversation, parsed } from "./reader.ts";
import { type Happening, isNews, type RunEvent } from "./records/event.ts";
import { isUrgent, type Message, type StoredMessage } from "./records/message.ts";
import type { Instructions, Run } from "./records/run.ts";
import type { Stage, Task, Wait } from "./records/task.ts";
import type { Db, Schema } from "./schema.ts";
import * as queries from "./step-queries.ts";
import { saveTask, saveTaskData } from "./step-queries.ts";
import { Writer } from "./writer.ts";

export interface Locked {
  run: Run;
  instructions: Instructions;
  now: number;
}

/** SQLite and PostgreSQL both bound the number of parameters in a statement. */
const ROWS_PER_INSERT = 500;

/**
 * A write transaction that holds one run's lock. The run, and each task that it gives out, are
 * saved as they stand when it commits, so a rule changes them by plain assignment.
 */
export class Transaction extends Writer {
  readonly run: Run;
  /** By the store's clock. */
  readonly now: number;
  /** Set when a supervisor has something new to do. */
  stirs = false;
  /** Set when it has logged news that no process is about to send. */
  needsSender = false;
  #instructions: Instructions;
  readonly #savedRun: string;
  #hasSavedTask = false;
  readonly #tasks = new Map<string, HeldTask>();
  readonly #events: RunEvent[] = [];

  constructor(db: Db, database: Database, { run, instructions, now }: Locked) {
    super(db, database);
    this.run = run;
    this.now = now;
    this.#instructions = instructions;
    this.#savedRun = JSON.stringify(run);
  }

  get instructions(): Readonly<Instructions> {
    return this.#instructions;
  }

  get settings(): Readonly<Settings> {
    return this.#instructions.settings;
  }

  async changeInstructions(change: Partial<Instructions>): Promise<void> {
    this.#instructions = { ...this.#instructions, ...change };
    this.run.termsVersion += 1;
    const data = JSON.stringify(this.#instructions);
    await this.db
      .insertInto("terms")
      .values({ run: this.run.id, data })
      .onConflict((conflict) => conflict.column("run").doUpdateSet({ data }))
      .execute();
  }

  /** Gives the event's number. */
  log(task: Task | null, happening: Happening): number {
    const seq = ++this.run.lastEvent;
    this.#events.push({
      run: this.run.id,
      seq,
      at: this.now,
      task: task?.id ?? null,
      ...happening,
    });
    return seq;
  }

  async maybeTask(id: string): Promise<Task | undefined> {
    const held = this.#tasks.get(id);
    if (held !== undefined) return held.task;
    return this.#track(await queries.findTask(this.db, this.database, { run: this.run.id, id }))[0];
  }

  async task(id: string): Promise<Task> {
    const task = await this.maybeTask(id);
    if (task === undefined) throw new Error(`Run ${this.run.id} has no task ${id}.`);
    return task;
  }

  async parentOf(task: Task): Promise<Task | null> {
    return task.parent === null ? null : this.task(task.parent);
  }

  addTask(task: Task): void {
    this.#tasks.set(task.id, { task, saved: null });
  }

  /** In the order of the plan. */
  async allTasks(): Promise<Task[]> {
    await this.#saveTasks();
    const query = this.tasksOf(this.run.id).select(["id", "data"]).orderBy("position");
    return this.#track(await query.execute());
  }

  async waitingOn(on: Wait["on"]): Promise<Task[]> {
    await this.#saveTasks();
    const query = this.tasksOf(this.run.id).select(["id", "data"]).where("waiting", "=", on);
    return this.#track(await query.orderBy("position").execute());
  }

  async taskIds(): Promise<string[]> {
    await this.#saveTasks();
    return (await this.tasksOf(this.run.id).select("id").execute()).map((row) => row.id);
  }

  async children(parent: Task): Promise<Task[]> {
    await this.#saveTasks();
    const query = this.tasksOf(this.run.id).select(["id", "data"]).where("parent", "=", parent.id);
    return this.#track(await query.orderBy("position").execute());
  }

  /** Whether a child at position `from` or later is in one of these stages. */
  async hasChild(parent: Task, stages: readonly Stage["kind"][], from = 0): Promise<boolean> {
    await this.#saveTasks();
    const query = this.tasksOf(this.run.id)
      .select("id")
      .where("parent", "=", parent.id)
      .where("stage", "in", stages)
      .where("position", ">=", from);
    return (await query.limit(sql.lit(1)).execute()).length > 0;
  }

  async headOfQueue(parent: string): Promise<Task | undefined> {
    await this.#saveTasks();
    const query = this.tasksOf(this.run.id)
      .select(["id", "data"])
      .where("parent", "=", parent)
      .where("stage", "=", "land");
    return this.#track(await query.orderBy("ticket").limit(sql.lit(1)).execute())[0];
  }

  async addEdges(edges: readonly { after: string; task: string }[]): Promise<void> {
    for (const rows of batches(edges.map((edge) => ({ run: this.run.id, ...edge })))) {
      await this.db
        .insertInto("edges")
        .values(rows)
        .onConflict((c) => c.doNothing())
        .execute();
    }
  }

  /** The tasks that come, or once came, right after this one. */
  async followers(task: Task): Promise<Task[]> {
    const query = this.db.selectFrom("edges").select("task").where("run", "=", this.run.id);
    const found: Task[] = [];
    for (const row of await query.where("after", "=", task.id).orderBy("task").execute()) {
      found.push(await this.task(row.task));
    }
    return found;
  }

  async addMessage(task: Task, message: StoredMessage): Promise<void> {
    const { id, kind } = message;
    const row = { run: this.run.id, task: task.id, id, kind, urgent: Number(isUrgent(message)) };
    await this.db
      .insertInto("messages")
      .values({ ...row, data: JSON.stringify(message) })
      .execute();
  }

  async addAttachment(number: number, bytes: Buffer): Promise<void> {
    const row = { run: this.run.id, number, base64: bytes.toString("base64") };
    await this.db.insertInto("attachments").values(row).execute();
  }

  async hasMessage(
    task: Task,
    which: "any" | "urgent" | Message["kind"] = "any",
  ): Promise<boolean> {
    let query = this.db.selectFrom("messages").select("id").where("run", "=", this.run.id);
    if (which === "urgent") query = query.where("urgent", "=", 1);
    else if (which !== "any") query = query.where("kind", "=", which);
    return (await query.where("task", "=", task.id).limit(sql.lit(1)).execute()).length > 0;
  }

  /** Removes messages from the inbox and gives them, oldest first. */
  async takeMessages(
    task: Task,
    which: { upTo?: number; kind?: Message["kind"] },
  ): Promise<StoredMessage[]> {
    const { upTo = this.run.lastEvent, kind = "%" } = which;
    const values = { run: this.run.id, id: task.id, upTo, kind };
    const messages = parsed<StoredMessage>(
      await queries.takeMessages(this.db, this.database, values),
    );
    return messages.sort((a, b) => a.id - b.id);
  }

  async addConversation({
    id,
    system,
    tools,
  }: Omit<Conversation, "history">): Promise<Conversation> {
    const data = JSON.stringify({ system, tools });
    await this.db.insertInto("conversations").values({ run: this.run.id, id, data }).execute();
    return { id, system, tools, history: [] };
  }

  /** Also extends `conversation`, which must therefore be dropped if the transaction fails. */
  async append(conversation: Conversation, entry: Entry): Promise<void> {
    const place = { conversation: conversation.id, position: conversation.history.length };
    const data = JSON.stringify(entry);
    await queries.addEntry(this.db, this.database, { run: this.run.id, ...place, data });
    conversation.history.push(JSON.parse(data));
  }

  /** Writes what was changed by assignment, and says whether there was any. */
  async flush(): Promise<boolean> {
    await this.#saveTasks();
    if (this.stirs && this.run.remote !== undefined) await this.#wakeFleet();
    const events = this.#events.splice(0);
    for (const event of events) {
      const { run, seq, task, kind } = event;
      const data = JSON.stringify(event);
      await queries.addEvent(this.db, this.database, { run, seq, task, kind, data });
    }
    const news = events.find(isNews);
    if (news && (await this.addCursor(news.run, news.seq - 1))) this.needsSender = true;
    if (!this.#hasSavedTask && JSON.stringify(this.run) === this.#savedRun) return false;
    this.run.savedAt = this.now;
    const data = JSON.stringify(this.run);
    await queries.saveRun(this.db, this.database, { id: this.run.id, data });
    return true;
  }

  /** Within this transaction, so that work is never stored without its wake-up. */
  async #wakeFleet(): Promise<void> {
    const due = await this.dueTasks(this.run.id, this.now, this.#instructions.settings.jobs);
    const wakeUps = due.map(({ id }) => ({ run: this.run.id, task: id }));
    if (wakeUps.length > 0) await this.database.jobs?.add(wakeUps, this.db);
  }

  #track(rows: readonly { id: string; data: string }[]): Task[] {
    return rows.map(({ id, data }) => {
      const held = this.#tasks.get(id) ?? heldTask(data);
      this.#tasks.set(id, held);
      return held.task;
    });
  }

  async #saveTasks(): Promise<void> {
    for (const held of this.#tasks.values()) {
      if (await saveIfChanged(this.db, this.database, held)) this.#hasSavedTask = true;
    }
  }
}

function* batches<T>(rows: readonly T[]): Generator<T[]> {
  for (let at = 0; at < rows.length; at += ROWS_PER_INSERT)
    yield rows.slice(at, at + ROWS_PER_INSERT);
}

type Columns = Omit<Schema["tasks"], "run" | "id" | "parent" | "position" | "data">;

/** A task that a transaction has given out, beside what its row holds, if it has one yet. */
interface HeldTask {
  task: Task;
  saved: { data: string; columns: Columns } | null;
}

function heldTask(data: string): HeldTask {
  const task = recordIn<Task>(data);
  return { task, saved: { data, columns: columnsOf(task) } };
}

/** Says whether there was anything to save. */
async function saveIfChanged(db: Db, database: Database, held: HeldTask): Promise<boolean> {
  const { task, saved } = held;
  const data = JSON.stringify(task);
  if (data === saved?.data) return false;
  const { run, id, parent, position } = task;
  const columns = columnsOf(task);
  if (saved === null) {
    const row = { run, id, parent, position, ...columns, data };
    await db.insertInto("tasks").values(row).execute();
  } else if (JSON.stringify(columns) === JSON.stringify(saved.columns)) {
    await saveTaskData(db, database, { run, id, data });
  } else await saveTask(db, database, { run, id, ...columns, data });
  held.saved = { data, columns };
  return true;
}

function columnsOf({ stage, epoch, lease, waiting, wakeAt }: Task): Columns {
  return {
    stage: stage.kind,
    epoch,
    started: Number(lease.number > 0),
    holder: lease.holder,
    home: lease.home ?? null,
    waiting: waiting?.on ?? null,
    wake_at: wakeAt,
    ticket: stage.kind === "land" ? stage.ticket : null,
  };
}
