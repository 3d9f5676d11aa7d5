import { setTimeout as sleep } from "node:timers/promises";
import type { DatabaseSyncInstance, StatementSyncInstance } from "@photostructure/sqlite";
import type {
  CompiledQuery,
  DatabaseConnection,
  Driver,
  QueryResult,
  TransactionSettings,
} from "kysely";

const BUSY_LIMIT_MS = 60_000;
const MAX_CACHED_STATEMENTS = 300;

export function isBusy(error: unknown): boolean {
  return error instanceof Error && /database is locked|SQLITE_BUSY/.test(error.message);
}

/** Waits for another process's lock without blocking this one's event loop. */
export async function whenFree<T>(action: () => T): Promise<T> {
  for (let waited = 0, pause = 1; ; waited += pause, pause = Math.min(pause * 2, 25)) {
    try {
      return action();
    } catch (error) {
      if (!isBusy(error) || waited >= BUSY_LIMIT_MS) throw error;
    }
    await sleep(pause);
  }
}

/** Kysely's driver for one synchronous connection, lent to one transaction at a time. */
export class SqliteDriver implements Driver, DatabaseConnection {
  readonly #sqlite: DatabaseSyncInstance;
  readonly #statements = new Map<string, StatementSyncInstance>();

  constructor(sqlite: DatabaseSyncInstance) {
    this.#sqlite = sqlite;
  }

  async init(): Promise<void> {}

  async acquireConnection(): Promise<DatabaseConnection> {
    return this;
  }

  async releaseConnection(): Promise<void> {}

  async beginTransaction(_: DatabaseConnection, settings: TransactionSettings): Promise<void> {
    const begin = settings.accessMode === "read only" ? "begin" : "begin immediate";
    await whenFree(() => this.#prepare(begin).run());
  }

  async commitTransaction(): Promise<void> {
    this.#prepare("commit").run();
  }

  async rollbackTransaction(): Promise<void> {
    // On a full disk SQLite has rolled back by itself.
    if (this.#sqlite.isTransaction) this.#sqlite.exec("rollback");
  }

  async executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    return { rows: await whenFree(() => this.#prepare(sql).all(...parameters) as Row[]) };
  }

  streamQuery(): never {
    throw new Error("The store reads in pages, and never streams.");
  }

  async destroy(): Promise<void> {
    this.#sqlite.close();
  }

  #prepare(sql: string): StatementSyncInstance {
    const statement = this.#statements.get(sql) ?? this.#sqlite.prepare(sql);
    if (this.#statements.size < MAX_CACHED_STATEMENTS) this.#statements.set(sql, statement);
    return statement;
  }
}
