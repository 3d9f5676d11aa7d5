// The first connection to a server: which way in works, and whether a pooler stands in between.
import pg from "pg";
import { codeOf, MusterError, messageOf } from "../errors.ts";

const CONNECT_MS = 10_000;
const NO_TLS = "The server does not support SSL connections";
/** With these, the server was not reached, and no other way would reach it. */
const UNREACHED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E\w+UNREACH|ETIMEDOUT|timeout expired)$/;

export const NEEDS_SESSIONS =
  "MUSTER_DATABASE_URL leads to a pooler in transaction mode, which cannot carry Muster's LISTEN " +
  "and prepared statements. Connect to PostgreSQL itself, or to a pooler in session mode " +
  "(in PgBouncer, pool_mode=session for this database or user).";

export interface Route {
  config: pg.ClientConfig;
  hasPooler: boolean;
}

/** Takes the first of `ways` that the server accepts. */
export async function findRoute(ways: readonly pg.ClientConfig[]): Promise<Route> {
  const reasons = new Set<string>();
  for (const way of ways) {
    const config = { application_name: "muster", connectionTimeoutMillis: CONNECT_MS, ...way };
    let client: pg.Client;
    try {
      client = await connect(config);
    } catch (error) {
      if (UNREACHED.test(codeOf(error) ?? messageOf(error))) throw error;
      reasons.add(messageOf(error));
      continue;
    }
    return { config, hasPooler: await findPooler(client, config).finally(() => client.end()) };
  }
  if (reasons.size > 1) reasons.delete(NO_TLS);
  throw new Error([...reasons].join("; "));
}

async function connect(config: pg.ClientConfig): Promise<pg.Client> {
  const client = new pg.Client(config).on("error", () => {});
  try {
    await client.connect();
    return client;
  } catch (error) {
    await client.end();
    throw error;
  }
}

/** Rejects a pooler that shares the server's processes between its clients. */
async function findPooler(client: pg.Client, config: pg.ClientConfig): Promise<boolean> {
  const own = await backendOf(client);
  // A pooler greets its clients with a number of its own making.
  if ("processID" in client && client.processID === own) return false;
  const other = await connect(config);
  try {
    await other.query("begin");
    const isShared = (await backendOf(other)) === own || (await backendOf(client)) !== own;
    await other.query("rollback");
    if (isShared) throw new MusterError("input", NEEDS_SESSIONS);
    return true;
  } finally {
    await other.end();
  }
}

async function backendOf(client: pg.Client): Promise<number> {
  return (await client.query("select pg_backend_pid() as pid")).rows[0].pid;
}
