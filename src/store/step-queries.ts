// The queries that every step makes.
import { sql } from "kysely";
import { compiled } from "./compiled.ts";
import type { Schema } from "./schema.ts";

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
  return database.locksRows ? query.forUpdate() : query;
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

export const dueTasks = compiled(
  (db, { run, now, limit }: { run: string; now: number; limit: number }) => {
    const tasks = db.selectFrom("tasks").where("run", "=", run);
    const longQueue = tasks
      .select("id")
      .where("waiting", "=", sql.lit("queue"))
      .limit(1)
      .offset(LONGEST_QUEUE);
    return tasks
      .select(["id", "stage", "wake_at as wakeAt", "holder", "home"])
      .where("wake_at", "is not", null)
      .where((eb) => eb.or([eb("started", "=", 1), eb.not(eb.exists(longQueue))]))
      .orderBy(
        sql`case when stage = 'close' then -2 when holder is not null then -1
        when wake_at <= ${now} then 0 else wake_at end`,
      )
      .orderBy("position")
      .limit(limit);
  },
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
      .where("kind", "like", kind)
      .returning("data"),
);
