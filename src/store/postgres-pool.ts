import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";

/** Long enough to sit out a restart of the server. */
const RECONNECT_LIMIT_MS = 60_000;
const RECONNECT_PAUSE_MS = 250;

/** Once the server has been reached, getting a connection waits for it to come back. */
export class PatientPool {
  readonly pool: pg.Pool;
  #wasReached = false;
  #isClosed = false;

  constructor(connectionString: string) {
    this.pool = new pg.Pool({
      connectionString,
      application_name: "muster",
      connectionTimeoutMillis: 10_000,
      keepAlive: true,
      // A machine that freezes in a transaction must not keep its run's row locked.
      idle_in_transaction_session_timeout: 5000,
    });
    // A connection that breaks while idle is replaced, and one in use fails its query.
    this.pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  }

  async connect(): Promise<pg.PoolClient> {
    for (const since = Date.now(); ; await sleep(RECONNECT_PAUSE_MS)) {
      try {
        const client = await this.pool.connect();
        this.#wasReached = true;
        return client;
      } catch (error) {
        if (!this.#wasReached || this.#isClosed || Date.now() - since > RECONNECT_LIMIT_MS)
          throw error;
      }
    }
  }

  /** Keeps one connection listening, until `closed` aborts. */
  async listen(
    channel: string,
    onPayload: (payload: string) => void,
    closed: AbortSignal,
  ): Promise<void> {
    while (!closed.aborted) {
      const client = await this.connect().catch(() => undefined);
      if (client !== undefined) {
        client.on("notification", ({ payload }) => onPayload(payload ?? ""));
        const listening = async (): Promise<unknown> => {
          await client.query(`listen ${channel}`);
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
    return this.pool.end();
  }
}
