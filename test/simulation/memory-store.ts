// The real store on SQLite in memory. Its tables and statements are made once, and serve one world
// after another.
import { DatabaseSync } from "@photostructure/sqlite";
import { asDatabase } from "../../src/store/sqlite.ts";

const NO_WAKE_FOLDER = { announce() {}, listen() {}, close() {} };
const TABLES = "select name from sqlite_schema where type = 'table' and name != 'counters'";
const spare = [];

export class MemoryStore {
  /** The tables that the engine has sent a write to. The ledger takes out those that it has read. */
  written = new Set();
  #sqlite = new DatabaseSync(":memory:");
  #statements = new Map();
  #changeCount: number | undefined;
  #byProcess = [];
  #database;
  #time;

  static take(time) {
    const store = spare.pop() ?? new MemoryStore();
    store.#time = time;
    return store;
  }

  constructor() {
    const sqlite = this.#sqlite;
    const watched = {
      function: (name, body) => sqlite.function(name, body),
      exec: (query) => sqlite.exec(query),
      prepare: (query) => this.#watch(query),
      get isTransaction() {
        return sqlite.isTransaction;
      },
    };
    this.#database = asDatabase(watched, NO_WAKE_FOLDER, "memory", { now: () => this.#time.now });
  }

  /** The engine builds its queries once for each of these objects. */
  databaseOf(pid, wakeUps) {
    this.#byProcess[pid] ??= { ...this.#database };
    return Object.assign(this.#byProcess[pid], wakeUps);
  }

  rows(query, ...values) {
    if (!this.#statements.has(query)) this.#statements.set(query, this.#sqlite.prepare(query));
    return this.#statements.get(query).all(...values);
  }

  /** How many rows have been written so far. */
  changeCount() {
    this.#changeCount ??= this.rows("select total_changes() as count")[0].count;
    return this.#changeCount;
  }

  /** Only for a world in which nothing can move any more. */
  giveBack() {
    for (const { name } of this.rows(TABLES)) this.rows(`delete from ${name}`);
    this.rows("delete from counters where name != 'format'");
    this.#changeCount = undefined;
    spare.push(this);
  }

  #watch(query) {
    const statement = this.#sqlite.prepare(query);
    if (/^(select|begin|commit)/.test(query)) return statement;
    const table = /"(\w+)"/.exec(query)?.[1];
    return {
      all: (...values) => {
        this.written.add(table);
        this.#changeCount = undefined;
        return statement.all(...values);
      },
    };
  }
}
