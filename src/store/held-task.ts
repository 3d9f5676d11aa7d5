import type { Task } from "../records/task.ts";
import type { Database } from "./database.ts";
import type { Db, Schema } from "./schema.ts";
import { saveTask, saveTaskData } from "./step-queries.ts";

type Columns = Omit<Schema["tasks"], "run" | "id" | "parent" | "position" | "data">;

/** A task that a transaction has given out, beside what its row holds, if it has one yet. */
export interface HeldTask {
  task: Task;
  saved: { data: string; columns: Columns } | null;
}

export function heldTask(data: string): HeldTask {
  const task: Task = JSON.parse(data);
  return { task, saved: { data, columns: columnsOf(task) } };
}

/** Says whether there was anything to save. */
export async function saveIfChanged(db: Db, database: Database, held: HeldTask): Promise<boolean> {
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
