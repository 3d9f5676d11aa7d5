import { existsSync } from "node:fs";
import { systemClock } from "../clock.ts";
import type { Environment } from "../environment.ts";
import { homeOf, storeFileOf } from "../settings/home.ts";
import type { Database } from "./database.ts";
import type { Reader } from "./reader.ts";
import { Store } from "./store.ts";

interface Opening {
  takesJobs?: boolean;
}

export async function openStore(env: Environment, options: Opening = {}): Promise<Store> {
  return Store.open(await openDatabase(env, options));
}

/** For a command that can only read, where there is no store to read: it makes none. */
export async function openEmptyStore(): Promise<Store> {
  return Store.open((await import("./sqlite.ts")).openInMemory(systemClock));
}

export function hasStore(env: Environment): boolean {
  return Boolean(env.MUSTER_DATABASE_URL) || existsSync(storeFileOf(homeOf(env)));
}

/** Throws if the store cannot be opened or, on SQLite, if any part of it is damaged. */
export async function examineStore(env: Environment): Promise<void> {
  const database = await openDatabase(env, {});
  const store = await Store.open(database);
  try {
    if (database.dialect === "sqlite")
      await (await import("./sqlite.ts")).requireWhole(database, storeFileOf(homeOf(env)));
  } finally {
    await store.close();
  }
}

/** Leaves the store in the format that it has: see `Store.readOnce`. */
export async function readStoreOnce<T>(
  env: Environment,
  body: (reader: Reader) => Promise<T>,
): Promise<T | undefined> {
  return Store.readOnce(await openDatabase(env, {}), body);
}

/** PostgreSQL's code is loaded only when it is asked for. */
async function openDatabase(env: Environment, options: Opening): Promise<Database> {
  const url = env.MUSTER_DATABASE_URL;
  if (url) return (await import("./postgres.ts")).openPostgres(url, { ...options, env });
  return (await import("./sqlite.ts")).openSqlite(homeOf(env), systemClock);
}
