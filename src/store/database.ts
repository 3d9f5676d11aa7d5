import type { Expression } from "kysely";
import { MusterError } from "../errors.ts";
import type { Db } from "./schema.ts";

/** The store itself failed, rather than what was asked of it. */
export class StoreError extends MusterError {
  constructor(message: string, cause?: unknown) {
    super("failed", message, { cause });
  }
}

export interface Change {
  /** Null for a change that belongs to no run. */
  run: string | null;
  /** Whether a supervisor may have something new to do. */
  stirs: boolean;
}

/** The little that differs between SQLite and PostgreSQL. */
export interface Database {
  readonly db: Db;
  /** False where a write transaction already shuts out every other. */
  readonly locksRows: boolean;
  /** The store's own clock, in milliseconds. */
  now(): Expression<number>;
  /** Shuts out other writers of what no run's row guards, until the transaction ends. */
  lockShared(transaction: Db): Promise<void>;
  /** Tells other processes. It may be late or lost, so listeners also poll. */
  announce(change: Change): void;
  /** Hears other processes, until the database is closed. */
  listen(listener: (change: Change) => void): void;
  /** Words a failure of the database for a person. Any other error is given back as it is. */
  explain(error: unknown): unknown;
  close(): Promise<void>;
}
