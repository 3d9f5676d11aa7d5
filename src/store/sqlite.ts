import { closeSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";
import { Kysely, SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler, sql } from "kysely";
import type { Clock } from "../clock.ts";
import { codeOf, messageOf } from "../errors.ts";
import { storeFileOf } from "../settings/home.ts";
import { type Database, StoreError } from "./database.ts";
import type { Schema } from "./schema.ts";
import { isBusy, SqliteDriver, whenFree } from "./sqlite-driver.ts";
import { WakeFolder } from "./wake-folder.ts";

export async function openSqlite(home: string, clock: Clock): Promise<Database> {
  const file = storeFileOf(home);
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    createPrivately(file);
    const sqlite = new DatabaseSync(file);
    await whenFree(() => sqlite.exec("pragma journal_mode = wal"));
    // On macOS only `fullfsync` reaches the disk.
    sqlite.exec("pragma synchronous = full; pragma fullfsync = on");
    // A sync costs more while the log's file grows, so it is reused from 1 MB on.
    sqlite.exec("pragma wal_autocheckpoint = 250");
    return asDatabase(sqlite, new WakeFolder(join(home, "wake")), file, clock);
  } catch (error) {
    throw failure(error, file);
  }
}

export function asDatabase(
  sqlite: DatabaseSyncInstance,
  wake: WakeFolder,
  file: string,
  clock: Clock,
): Database {
  sqlite.function("clock_now", () => clock.now());
  const driver = new SqliteDriver(sqlite);
  const db = new Kysely<Schema>({
    dialect: {
      createAdapter: () => new SqliteAdapter(),
      createDriver: () => driver,
      createIntrospector: (kysely) => new SqliteIntrospector(kysely),
      createQueryCompiler: () => new SqliteQueryCompiler(),
    },
  });
  return {
    db,
    locksRows: false,
    now: () => sql`clock_now()`,
    lockShared: async () => {},
    announce: (change) => wake.announce(change),
    listen: (listener) => wake.listen(listener),
    explain: (error) => (codeOf(error)?.includes("SQLITE") ? failure(error, file) : error),
    close: async () => {
      wake.close();
      await db.destroy();
    },
  };
}

/** Closing a file that SQLite has open in this process would drop its locks, hence `wx`. */
function createPrivately(file: string): void {
  try {
    closeSync(openSync(file, "wx", 0o600));
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  }
}

function failure(cause: unknown, file: string): StoreError {
  const advice = isBusy(cause)
    ? "Another process has kept it locked for a minute. End that process, and try again."
    : "Check that its disk has space and that you may write there, and try again.";
  const text = `The store ${file} cannot be used: ${messageOf(cause)}. ${advice} Nothing saved is lost.`;
  return new StoreError(text, cause);
}
