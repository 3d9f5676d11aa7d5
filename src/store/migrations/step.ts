import { type Kysely, sql } from "kysely";
import type { Dialect } from "../database.ts";
import { recordIn } from "../database.ts";

const ROWS_PER_PAGE = 200;

/** The tables as they stand between two formats, which today's `Schema` does not describe. */
export type Tables = Kysely<Record<string, Record<string, unknown>>>;

/** A transaction that no other writer is beside. */
export interface Migrating {
  db: Tables;
  dialect: Dialect;
}

/**
 * One change towards a format. It awaits nothing but `db`, and describes the records that it reads
 * with types of its own, since today's will change.
 *
 * On PostgreSQL, a step may change the rows of `runs` and add indexes to it, but must not alter
 * that table: writers that are queued behind the migration hold a lock on it.
 */
export type Step = (migrating: Migrating) => Promise<void>;

interface Rewrite<Old> {
  table: string;
  /** The columns of its primary key. */
  key: readonly string[];
  /** A condition in SQL, which spares reading the other rows. */
  where?: string;
  /** The new record as `data`, with any other columns to set. Undefined leaves the row alone. */
  change(record: Old): { data: object; [column: string]: unknown } | undefined;
}

/**
 * Changes a table's JSON records, a page at a time. They are parsed here because PostgreSQL's JSON
 * operators refuse a text that holds \u0000 or half of a surrogate pair.
 */
export async function rewriteRecords<Old>(db: Tables, rewrite: Rewrite<Old>): Promise<void> {
  for await (const row of rowsOf(db, rewrite)) {
    const changed = rewrite.change(recordIn(row.data as string));
    if (changed === undefined) continue;
    await db
      .updateTable(rewrite.table)
      .set({ ...changed, data: JSON.stringify(changed.data) })
      .where((eb) => eb.and(rewrite.key.map((column) => eb(column, "=", row[column]))))
      .execute();
  }
}

async function* rowsOf(
  db: Tables,
  { table, key, where = "true" }: Omit<Rewrite<unknown>, "change">,
): AsyncIterable<Record<string, unknown>> {
  const columns = sql.join(key.map((column) => sql.ref(column)));
  let after = sql`true`;
  for (;;) {
    const { rows } = await sql<Record<string, unknown>>`
      select ${columns}, data from ${sql.table(table)} where (${sql.raw(where)}) and ${after}
      order by ${columns} limit ${ROWS_PER_PAGE}`.execute(db);
    yield* rows;
    const last = rows[ROWS_PER_PAGE - 1];
    if (last === undefined) return;
    after = sql`(${columns}) > (${sql.join(key.map((column) => last[column]))})`;
  }
}
