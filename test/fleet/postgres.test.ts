import { sql } from "kysely";
import { expect, test } from "vitest";
import { StoreError } from "../../src/store/database.ts";
import { openPostgres } from "../../src/store/postgres.ts";
import { makeStore, note, RUN } from "../store/setup.ts";
import { until } from "../support/muster.ts";
import { needs } from "../support/needs.ts";
import { usePostgres } from "../support/postgres.ts";

needs("postgres").describe("the store on PostgreSQL", () => {
  const newDatabase = usePostgres();
  const newStore = () => {
    const url = newDatabase();
    return makeStore(() => openPostgres(url));
  };

  test("a write that fails on its way out with the commit fails the whole transaction", async () => {
    const { store, events, root } = await newStore();
    await store.write(RUN, (tx) => note(tx, "First"));
    const repeating = store.write(RUN, async (tx) => {
      (await tx.task("root")).fixes = 9;
      tx.run.lastEvent -= 1;
      note(tx, "With the number of the first");
    });
    await expect(repeating).rejects.toThrow("duplicate key");
    await store.write(RUN, (tx) => note(tx, "Second"));
    expect((await events()).map(({ text }) => text)).toEqual(["First", "Second"]);
    expect((await root()).fixes).toBe(0);
  });

  test("a connection that is lost in a transaction saves nothing, and is replaced", async () => {
    const { store, connect, events } = await newStore();
    const other = await connect();
    const cutOff = store.write(RUN, async (tx) => {
      note(tx, "Lost");
      await sql`select pg_terminate_backend(pid, 30000) from pg_stat_activity
        where datname = current_database() and state = 'idle in transaction'`.execute(other.db);
    });
    await expect(cutOff).rejects.toThrow(StoreError);
    await store.write(RUN, (tx) => note(tx, "Saved"));
    expect(await events()).toMatchObject([{ text: "Saved" }]);
  });

  test.each([true, false])("another process hears of a commit (stirs: %s)", async (stirs) => {
    const { store, connect } = await newStore();
    const heard = [];
    (await connect()).store.onChange((change) => heard.push(change));
    // It begins to listen a moment later.
    await until("it has heard", async () => {
      await store.write(RUN, (tx) => note(Object.assign(tx, { stirs }), "News"));
      return heard.some((change) => change.stirs === stirs);
    });
    expect(heard).toContainEqual(expect.objectContaining({ run: RUN, stirs }));
  });

  test("a task that is held, or due later, has a job at once, for a worker that takes over", async () => {
    const { store } = await newStore();
    await store.write(RUN, async (tx) => {
      tx.run.remote = { url: "remote", origin: "origin" };
      const task = await tx.task("root");
      task.lease.holder = "a worker";
      task.wakeAt = tx.now + 3_600_000;
      tx.stirs = true;
    });
    expect(await store.jobs.take(2)).toMatchObject([{ run: RUN, task: "root" }]);
  });
});
