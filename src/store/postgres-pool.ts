import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { Connection } from "./postgres-connection.ts";
import type { Route } from "./postgres-route.ts";

/** Long enough to sit out a restart of the server. */
const RECONNECT_LIMIT_MS = 60_000;
const RECONNECT_PAUSE_MS = 250;
/** Each connection keeps its prepared statements, and a list of values makes a text for each length. */
const MOST_PREPARED = 300;
/** One query, and not a script of several, which cannot be prepared. */
const PREPARABLE = /^\s*(select|insert|update|delete|with)\b[^;]*$/i;

/** The server has been reached once, so getting a connection waits for it to come back. */
export class PatientPool {
  readonly #pool: pg.Pool;
  readonly #names = new Map<string, string>();
  #isClosed = false;

  constructor({ config, hasPooler }: Route) {
    this.#pool = new pg.Pool({
      ...config,
      // A pooler has few connections for all of its clients, and opens one cheaply.
      idleTimeoutMillis: hasPooler ? 1000 : 60_000,
      keepAlive: true,
      pipeline: true,
      // A machine that freezes in a transaction must not keep its run's row locked.
      // PgBouncer refuses this as a parameter of the connection.
      onConnect: (client) => client.query("set idle_in_transaction_session_timeout = 5000"),
    });
    // A connection that breaks while idle is replaced, and one in use fails its query.
    this.#pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  }

  async connect(): Promise<Connection> {
    return new Connection(await this.#client(), (text, values) => this.#statement(text, values));
  }

  /** Outside any transaction. It fails at once while the server is away. */
  query(text: string, values?: unknown[]): Promise<pg.QueryResult> {
    return this.#pool.query(this.#statement(text, values));
  }

  /** A statement with a name is planned once for each connection, and not at each use. */
  #statement(text: string, values?: unknown[]): pg.QueryConfig {
    const names = this.#names;
    if (!names.has(text) && names.size < MOST_PREPARED && PREPARABLE.test(text))
      names.set(text, `muster_${names.size}`);
    return { name: names.get(text), text, values };
  }

  async #client(): Promise<pg.PoolClient> {
    for (const since = performance.now(); ; await sleep(RECONNECT_PAUSE_MS)) {
      try {
        return await this.#pool.connect();
      } catch (error) {
        if (this.#isClosed || performance.now() - since > RECONNECT_LIMIT_MS) throw error;
      }
    }
  }

  /** Keeps one connection listening, until `closed` aborts. */
  async listen(
    channels: readonly string[],
    onPayload: (payload: string) => void,
    closed: AbortSignal,
  ): Promise<void> {
    while (!closed.aborted) {
      const client = await this.#client().catch(() => undefined);
      if (client !== undefined) {
        client.on("notification", ({ payload }) => onPayload(payload ?? ""));
        const listening = async (): Promise<unknown> => {
          for (const channel of channels) await client.query(`listen ${channel}`);
          return once(client, "end", { signal: closed });
        };
        await listening().catch(() => {});
        client.release(true);
      }
      await sleep(RECONNECT_PAUSE_MS, undefined, { signal: closed }).catch(() => {});
    }
  }

  end(): Promise<void> {
    this.#isClosed = true;
    return this.#pool.end();
  }
}
