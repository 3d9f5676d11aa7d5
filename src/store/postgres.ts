import { Kysely, PostgresDialect, type PostgresPool, sql } from "kysely";
import pg from "pg";
import type { Environment } from "../environment.ts";
import { codeOf, MusterError, messageOf } from "../errors.ts";
import { DamagedRecord, type Database, StoreError } from "./database.ts";
import { type OpenJobs, openJobs } from "./jobs.ts";
import { PostgresChanges } from "./postgres-changes.ts";
import { PatientPool } from "./postgres-pool.ts";
import { findRoute, NEEDS_SESSIONS } from "./postgres-route.ts";
import { waysToConnect } from "./postgres-tls.ts";
import type { Schema } from "./schema.ts";

/** Any number will do, as long as every Muster uses the same. */
const SHARED_LOCK = 0x6d757374;
const UNDEFINED_TABLE = "42P01";
/** A prepared statement is missing, or is there already: the session is not this process's own. */
const SHARED_SESSION = ["26000", "42P05"];
const CONNECTION_LOST =
  /^(Connection terminated|Client has encountered|timeout exceeded when trying)/;

interface Opening {
  takesJobs?: boolean;
  /** For psql's variables about TLS, and its files in the home folder. */
  env?: Environment;
}

export async function openPostgres(
  url: string,
  { takesJobs = false, env = {} }: Opening = {},
): Promise<Database> {
  if (!/^postgres(ql)?:\/\//.test(url)) {
    throw new MusterError(
      "input",
      "MUSTER_DATABASE_URL must start with postgres://. Unset it to use SQLite.",
    );
  }
  let patient: PatientPool | undefined;
  try {
    patient = new PatientPool(await findRoute(waysToConnect(url, env)));
    return asDatabase(
      patient,
      await openJobs(patient, takesJobs),
      new PostgresChanges(patient, takesJobs),
    );
  } catch (error) {
    await patient?.end();
    throw error instanceof MusterError ? error : failure(error);
  }
}

function asDatabase(patient: PatientPool, jobs: OpenJobs, changes: PostgresChanges): Database {
  const pool = { connect: () => patient.connect(), end: () => patient.end(), options: {} };
  // Kysely's type also asks for cursors, which only its streaming uses.
  const dialect = new PostgresDialect({ pool: pool as unknown as PostgresPool });
  const db = new Kysely<Schema>({ dialect });
  return {
    db,
    jobs,
    dialect: "postgres",
    now: () => sql<number>`(extract(epoch from clock_timestamp()) * 1000)::bigint::float8`,
    lockShared: async (transaction) =>
      void (await sql`select pg_advisory_xact_lock(${SHARED_LOCK})`.execute(transaction)),
    announce: changes.announce,
    listen: changes.listen,
    isMissingTable: (error) => codeOf(error) === UNDEFINED_TABLE,
    explain: (error) => (isOfDatabase(error) ? failure(error) : error),
    async close() {
      await Promise.all([changes.close(), jobs.stop()]);
      await patient.end();
    },
  };
}

function isOfDatabase(error: unknown): boolean {
  if (error instanceof MusterError) return false;
  return (
    error instanceof pg.DatabaseError ||
    error instanceof DamagedRecord ||
    /^E[A-Z_]+$/.test(codeOf(error) ?? "") ||
    CONNECTION_LOST.test(messageOf(error))
  );
}

/** The URL may hold a password, so it is never quoted. */
function failure(cause: unknown): StoreError {
  if (SHARED_SESSION.includes(codeOf(cause) ?? "")) return new StoreError(NEEDS_SESSIONS, cause);
  const reason = messageOf(cause) || codeOf(cause);
  const text = `The store at MUSTER_DATABASE_URL cannot be used: ${reason}. Check the server and the URL. Nothing saved is lost.`;
  return new StoreError(text, cause);
}
