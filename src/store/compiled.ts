import type { Compilable, CompiledQuery } from "kysely";
import type { Database } from "./database.ts";
import type { Db } from "./schema.ts";

const MARK = "\0";

/**
 * A query that is built once for each database, and then only given new values. Building one costs
 * several times as much as running it. `build` may place the values, but not look at them.
 */
export function compiled<Values extends object, Row>(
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
