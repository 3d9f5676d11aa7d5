// The queries that every step makes.

import { type Compilable, type CompiledQuery, type SelectQueryBuilder, sql } from "kysely";
import type { Database } from "./database.ts";
import { ENDING_STAGES } from "./records/task.ts";
import type { Db, Schema } from "./schema.ts";

/** Landing is one at a time, so behind a longer queue new workers would only fill the disk. */
const LONGEST_QUEUE = 4;

type TaskKey = { run: string; id: string };

export const lockRun = compiled((db, { id }: { id: string }, database) => {
  const query = db
    .selectFrom("runs")
    .select((eb) => [
      "data",
      eb.parens(database.now()).as("now"),
      eb.selectFrom("counters").select("value").where("name", "=", "format").as("format"),
    ])
    .where("id", "=", id);
  return database.dialect === "postgres" ? query.forUpdate() : query;
});

export const saveRun = compiled((db, { id, data }: { id: string; data: string }) =>
  db.updateTable("runs").set({ data }).where("id", "=", id),
);

export const findTask = compiled((db, { run, id }: TaskKey) =>
  db.selectFrom("tasks").select(["id", "data"]).where("run", "=", run).where("id", "=", id),
);

export const saveTask = compiled(
  (db, { run, id, ...state }: Omit<Schema["tasks"], "parent" | "position">) =>
    db.updateTable("tasks").set(state).where("run", "=", run).where("id", "=", id),
);

/** SQLite rewrites each index whose column is set, even to the value that it had. */
export const saveTaskData = compiled((db, { run, id, data }: TaskKey & { data: string }) =>
  db.updateTable("tasks").set({ data }).where("run", "=", run).where("id", "=", id),
);

type Due = { run: string; limit: number };

const dueOf = (db: Db, { run, limit }: Due): SelectQueryBuilder<Schema, "tasks", object> =>
  db
    .selectFrom("tasks")
    .select(["id", "stage", "wake_at as wakeAt", "holder", "home"])
    .where("run", "=", run)
    .where("wake_at", "is not", null)
    // SQLite plans a statement again at each run if a bare parameter is its limit or a pattern.
    .limit(sql<number>`cast(${limit} as integer)`);

export const dueAndStarted = compiled((db, due: Due & { now: number }) =>
  dueOf(db, due)
    .where("started", "=", sql.lit(1))
    .orderBy(
      sql`case when stage in (${sql.join(ENDING_STAGES.map(sql.lit))}) then -2 when holder is not null then -1
        when wake_at <= ${due.now} then 0 else wake_at end`,
    )
    .orderBy("position"),
);

/** There may be thousands, so they are read in the order of their index. */
export const dueToStart = compiled((db, due: Due) =>
  dueOf(db, due).where("started", "=", sql.lit(0)).orderBy("position"),
);

export const beyondLongestQueue = compiled((db, { run }: { run: string }) =>
  db
    .selectFrom("tasks")
    .select("id")
    .where("run", "=", run)
    .where("waiting", "=", sql.lit("queue"))
    .limit(sql.lit(1))
    .offset(sql.lit(LONGEST_QUEUE)),
);

export const heldEpochs = compiled((db, { run, holder }: { run: string; holder: string }) =>
  db
    .selectFrom("tasks")
    .select(["id", "epoch"])
    .where("run", "=", run)
    .where("holder", "=", holder),
);

export const addEvent = compiled((db, row: Schema["events"]) =>
  db.insertInto("events").values(row),
);

export const addEntry = compiled((db, row: Schema["entries"]) =>
  db.insertInto("entries").values(row),
);

export const takeMessages = compiled(
  (db, { run, id, upTo, kind }: TaskKey & { upTo: number; kind: string }) =>
    db
      .deleteFrom("messages")
      .where("run", "=", run)
      .where("task", "=", id)
      .where("id", "<=", upTo)
      .where("kind", "like", sql<string>`cast(${kind} as text)`)
      .returning("data"),
);

const MARK = "\0";

/**
 * A query that is built once for each database, and then only given new values. Building one costs
 * several times as much as running it. `build` may place the values, but not look at them.
 */
function compiled<Values extends object, Row>(
  build: (db: Db, values: Values, database: Database) => Compilable<Row>,
): (db: Db, database: Database, values: Values) => Promise<Row[]> {
  const built = new WeakMap<Database, CompiledQuery<Row>>();
  return async (db, database, values) => {
    let query = built.get(database);
    if (query === undefined) {
      const marks = Object.fromEntries(Object.keys(values).map((name) => [name, MARK + name]));
      query = build(db, marks as Values, database).compile();
      built.set(database, query);
    }
    const parameters = query.parameters.map((value) =>
      typeof value === "string" && value.startsWith(MARK)
        ? values[value.slice(1) as keyof Values]
        : value,
    );
    return (await db.executeQuery<Row>({ ...query, parameters })).rows;
  };
}
