// The status line runs at every prompt, so this reads SQLite without the query builder.

import { statSync } from "node:fs";
import type { DatabaseSyncInstance } from "@photostructure/sqlite";
import type { Environment } from "../environment.ts";
import { MusterError } from "../errors.ts";
import { homeOf, storeFileOf } from "../settings/home.ts";
import { recordIn } from "./database.ts";
import { requireKnownFormat } from "./format.ts";
import type { Checkout } from "./records/checkout.ts";
import type { Decision } from "./records/decision.ts";
import type { Run } from "./records/run.ts";
import { requireNotEmptied, storeFailure } from "./sqlite-faults.ts";

const BUSY_LIMIT_MS = 2000;

const UNENDED_RUNS = `select runs.data from runs
  join tasks on tasks.run = runs.id and tasks.id = 'root'
  where runs.checkout = ? and tasks.stage != 'ended' order by runs.number`;

interface Peeked {
  /** Undefined where Muster was never used. */
  checkout: Checkout | undefined;
  /** Oldest first. */
  open: Decision[];
  /** The runs that have a pull request and have not ended, oldest first. */
  proposing: Run[];
}

const UNUSED: Peeked = { checkout: undefined, open: [], proposing: [] };

/**
 * A checkout's record, open decisions and pull requests. Where there is no store, none is made. An
 * older one is not migrated, since that would stop the supervisors of its release.
 */
export async function peek(env: Environment, path: string): Promise<Peeked> {
  if (!env.MUSTER_DATABASE_URL) return peekSqlite(homeOf(env), path);
  const { readStoreOnce } = await import("./open.ts");
  const peeked = await readStoreOnce(env, async (reader) => ({
    checkout: await reader.findCheckout(path),
    open: await reader.openDecisions({ checkout: path }),
    proposing: (await reader.unendedRuns(path)).filter(hasPullRequest),
  }));
  return peeked ?? UNUSED;
}

async function peekSqlite(home: string, path: string): Promise<Peeked> {
  const file = storeFileOf(home);
  let sqlite: DatabaseSyncInstance | undefined;
  try {
    if (statSync(file, { throwIfNoEntry: false }) === undefined) return UNUSED;
    requireNotEmptied(file);
    const { DatabaseSync } = await import("@photostructure/sqlite");
    sqlite = new DatabaseSync(file, { readOnly: true, timeout: BUSY_LIMIT_MS });
    return read(sqlite, path);
  } catch (error) {
    if (error instanceof MusterError) throw error;
    throw storeFailure(error, file);
  } finally {
    sqlite?.close();
  }
}

function read(sqlite: DatabaseSyncInstance, path: string): Peeked {
  const records = <T>(query: string): T[] =>
    sqlite
      .prepare(query)
      .all(path)
      .map((row) => recordIn<T>(row.data));
  sqlite.exec("begin");
  // Another process has made the file, and is about to make the tables.
  if (sqlite.prepare("select 1 from sqlite_schema").get() === undefined) return UNUSED;
  requireKnownFormat(
    sqlite.prepare("select value from counters where name = 'format'").get().value,
  );
  return {
    checkout: records<Checkout>("select data from checkouts where path = ?")[0],
    open: records("select data from decisions where open = 1 and checkout = ? order by number"),
    proposing: records<Run>(UNENDED_RUNS).filter(hasPullRequest),
  };
}

function hasPullRequest({ pullRequest }: Run): boolean {
  return pullRequest !== undefined;
}
