import { statSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { expect, onTestFinished, test } from "vitest";
import { FORMAT } from "../../src/store/format.ts";
import { formatOf } from "../../src/store/migrations/migrate.ts";
import { Store } from "../../src/store/store.ts";
import { until } from "../support/muster.ts";
import { needs } from "../support/needs.ts";
import { usePostgres } from "../support/postgres.ts";
import { addOldEvents, makeOldStore, onEachOldStore, RUN } from "./format-1-store.ts";

const AWKWARD = 'NUL \u0000, half a pair \ud83d, "kind":"verdict" and \\';
const MB = 1024 * 1024;
const SET_NEWER_FORMAT = `update counters set value = ${FORMAT + 1} where name = 'format'`;

onEachOldStore((place) => {
  test("each event gets its kind, whatever its text holds, and keeps its bytes", async () => {
    const world = await place();
    await addOldEvents(world.db, 1000, [
      { kind: "notice", text: AWKWARD },
      { text: AWKWARD, from: "kind", kind: "message" },
    ]);
    const events = () => world.query("select data from events order by seq");
    const before = await events();
    const store = await world.open();
    expect(await events()).toEqual(before);
    await expectKinds(world);
    const notices = await store.read((reader) => reader.eventsOfKinds(RUN, ["notice"], 999, 10));
    expect(notices).toMatchObject([{ seq: 1000, text: AWKWARD }]);
  });

  test("each of many runs loses its old supervisor, and nothing else", async () => {
    const { db, open, query } = await place();
    const runs = Array.from({ length: 450 }, (_, at) => ({ id: `r${at}`, title: AWKWARD }));
    const rowOf = (run, number) => {
      const data = JSON.stringify({ ...run, supervisor: "old" });
      return { id: run.id, checkout: "/other", number, data };
    };
    await db.insertInto("runs").values(runs.map(rowOf)).execute();
    await open();
    const rows = await query("select data from runs where checkout = '/other' order by number");
    expect(rows.map(({ data }) => JSON.parse(data))).toMatchObject(
      runs.map((run) => ({ ...run, supervisor: null })),
    );
  });

  test("a root that was closing as done moves to deliver, and no other task moves", async () => {
    const { db, open, query } = await place();
    const [model] = await query("select * from tasks where id = 'root'");
    const rowOf = (run, parent, kind, status) => {
      const stage = { kind, ending: { status, text: AWKWARD } };
      const data = JSON.stringify({ ...JSON.parse(model.data), run, parent, stage });
      return { ...model, run, parent, stage: kind, data };
    };
    const others = [
      rowOf("x2", null, "close", "failed"),
      rowOf("x3", null, "close", "stopped"),
      rowOf("x4", null, "ended", "done"),
      rowOf("x5", "above", "close", "done"),
    ];
    await db
      .insertInto("tasks")
      .values([rowOf("x1", null, "close", "done"), ...others])
      .execute();
    await open();
    expect(await query("select * from tasks where run like 'x%' order by run")).toEqual([
      rowOf("x1", null, "deliver", "done"),
      ...others,
    ]);
  });

  test("each changed test that was accepted, or is yet to be, becomes a finding", async () => {
    const { db, open, query } = await place();
    const [model] = await query("select * from tasks where id = 'root'");
    const evidence = (holds) => ({ checks: [], toAccept: ["a.test.js"], holds });
    const tasks = [
      { stage: { kind: "review", evidence: evidence(null) } },
      { stage: { kind: "land", evidence: evidence(null) } },
      { stage: { kind: "land", evidence: evidence("Asked for.") } },
      { stage: { kind: "ended" }, receipt: { acceptedChanges: ["a.test.js"], verdict: "holds" } },
    ];
    const rows = tasks.map((task, at) => ({
      ...model,
      run: `x${at}`,
      data: JSON.stringify({ receipt: null, ...task }),
    }));
    await db.insertInto("tasks").values(rows).execute();
    await open();
    const after = (await query("select data from tasks where run like 'x%' order by run")).map(
      ({ data }) => JSON.parse(data),
    );
    expect(after.map(({ receipt, stage }) => receipt ?? stage.evidence)).toMatchObject(
      [null, "person", "reviewer", "reviewer"].map((acceptedBy) => ({
        tests: null,
        findings: [{ path: "a.test.js", acceptedBy }],
      })),
    );
  });

  test("an old store takes one claim of an issue, and keeps its identity", async () => {
    const store = await (await place()).open();
    const issue = { url: "https://example.com/a/b/issues/1", run: RUN, label: "muster" };
    const claim = () =>
      store.writeShared(async (writer) => [await writer.addIssue(issue), await writer.identity()]);
    const [isFirst, identity] = await claim();

    expect([isFirst, await claim()]).toEqual([true, [false, identity]]);
    const runs = await store.read(async (reader) => {
      const { checkout } = await reader.findRun(RUN);
      return reader.runsOfBacklog({ checkout, label: "muster" }, "unended");
    });
    expect(runs).toMatchObject([{ id: RUN }]);
  });

  test("commands that open an old store together all read it", async () => {
    const world = await place();
    const lists = await Promise.all([1, 2, 3].map(() => world.json(["status"])));
    for (const { runs } of lists) expect(runs).toMatchObject([{ run: RUN, status: "waiting" }]);
    await expectKinds(world);
  });

  test("a process that another overtakes on its way to the upgrade does not migrate again", async () => {
    const world = await place();
    let migrated: unknown;
    const opening = openInterrupted(world, async () => {
      await world.json(["status"]);
      await world.query(`update runs set data = '{"supervisor":"new"}'`);
      migrated = await world.contents();
    });
    await (await opening).close();
    expect(await world.contents()).toEqual(migrated);
    await expectKinds(world);
  });

  test("a process that a newer release overtakes refuses the store, and leaves its format", async () => {
    const world = await place();
    const opening = openInterrupted(world, () => world.query(SET_NEWER_FORMAT));
    await expect(opening).rejects.toThrow("Upgrade Muster");
    expect(await formatOf(world.db)).toBe(FORMAT + 1);
  });

  test("commands and the status line refuse a newer format, and change nothing", async () => {
    const { muster, query, contents } = await place();
    await query(SET_NEWER_FORMAT);
    const before = await contents();
    for (const command of ["status", "resume", "statusline"]) {
      expect(await muster([command])).toMatchObject({
        code: 1,
        stderr: expect.stringContaining(`format ${FORMAT + 1}, and this Muster knows only up to`),
      });
    }
    expect(await contents()).toEqual(before);
  });

  test("the status line reads an old store, and leaves it as it is", async () => {
    const { muster, contents } = await place();
    const before = await contents();
    expect((await muster(["statusline"])).stdout).toContain("waiting on the");
    expect(await contents()).toEqual(before);
  });

  test("a migration that fails at its last write leaves format 1 whole", async () => {
    const world = await place();
    const before = await world.contents();
    const remove = await atLastWrite(world, {
      sqlite: "select raise(abort, 'No room')",
      postgres: "raise 'No room'",
    });
    await expect(world.open()).rejects.toThrow(/No room.*Nothing saved is lost/);
    expect(await world.contents()).toEqual(before);
    await remove();
    await world.open();
    await expectKinds(world);
  });

  test("a migration that is killed before it commits leaves format 1 whole", async () => {
    const world = await place();
    const { url, db, env, query } = world;
    // More than SQLite's cache holds, so that the migration's pages reach the disk.
    await addOldEvents(db, 1000, Array(2000).fill({ kind: "notice", text: "x".repeat(3000) }));
    const before = await world.contents();
    const remove = await atLastWrite(world, {
      sqlite: "select count(*) from events a, events b, events c, events d",
      postgres: "perform pg_advisory_xact_lock(1)",
    });
    const gate = url ? await holdOpen(world, "select pg_advisory_xact_lock(1)") : undefined;
    if (!url) await query("pragma wal_checkpoint(truncate)");
    const migrating = world.start(["status"]);
    await (url
      ? untilWaiting(world, 1)
      : until(
          "pages are written",
          () => statSync(join(env.MUSTER_HOME, "store.db-wal")).size > MB,
        ));
    expect(await migrating.kill()).toMatchObject({ signal: "SIGKILL" });
    await gate?.commit();
    expect(await world.contents()).toEqual(before);
    await remove();
    await world.open();
    await expectKinds(world);
  });

  test("a store whose format cannot be read is an error, and is not taken for a new one", async () => {
    const world = await place();
    const before = await world.contents();
    const fault = Object.assign(new Error("disk I/O error"), { code: "EIO" });
    const opening = openInterrupted(world, () => Promise.reject(fault));
    await expect(opening).rejects.toThrow("disk I/O error");
    expect(await world.contents()).toEqual(before);
  });
});

needs("postgres").describe("beside writers of the release on PostgreSQL", () => {
  const newDatabase = usePostgres();
  const READ_FORMAT = "select value from counters where name = 'format'";
  /** How the release begins each write to a run. */
  const LOCK_RUN = `select data, (${READ_FORMAT}) as format from runs where id = '${RUN}' for update`;

  test("of two commands that wait to migrate, one does it and both go on", async () => {
    const world = await makeOldStore(newDatabase());
    const writer = await holdOpen(world, LOCK_RUN);
    const lists = Promise.all([world.json(["status"]), world.json(["status"])]);
    await untilWaiting(world, 2);
    await writer.commit();
    for (const { runs } of await lists) expect(runs).toMatchObject([{ run: RUN }]);
    await expectKinds(world);
  });

  test("a migration waits for a write in flight, and takes in what that wrote", async () => {
    const world = await makeOldStore(newDatabase());
    const writer = await holdOpen(world, LOCK_RUN);
    const opening = world.open();
    await untilWaiting(world, 1);
    await writer.query("update counters set value = value + 1 where name = 'decision'");
    await addOldEvents(writer.db, 1000, [{ kind: "notice", text: "Late" }]);
    await writer.query(`update runs set data = '{"title":"Late","supervisor":"old"}'`);
    await writer.commit();
    const run = await (await opening).read((reader) => reader.findRun(RUN));
    expect(run).toMatchObject({ title: "Late", supervisor: null });
    await expectKinds(world);
  });

  test("a migration waits for a run that is being created, which has no row to lock", async () => {
    const world = await makeOldStore(newDatabase());
    const writer = await holdOpen(world, READ_FORMAT);
    const opening = world.open();
    await untilWaiting(world, 1);
    await writer.query("update counters set value = value + 1 where name = 'run'");
    await writer.query("insert into runs values ('late', '/other', 2, '{}')");
    await addOldEvents(writer.db, 1, [{ kind: "run-started" }], "late");
    await writer.commit();
    await opening;
    await expectKinds(world);
  });

  test("a write that is queued behind a migration reads the new format", async () => {
    const world = await makeOldStore(newDatabase());
    const queued = await world.connect();
    onTestFinished(() => queued.close());
    const lockRun = () => queued.db.transaction().execute((db) => sql.raw(LOCK_RUN).execute(db));
    // A running supervisor has its statement prepared already.
    expect((await lockRun()).rows).toMatchObject([{ format: 1 }]);
    const inFlight = await holdOpen(world, LOCK_RUN);
    const opening = world.open();
    await untilWaiting(world, 1);
    const locking = lockRun();
    await untilWaiting(world, 2);
    await inFlight.commit();
    await opening;
    expect((await locking).rows).toMatchObject([{ format: FORMAT }]);
  });
});

async function expectKinds({ db, query }) {
  expect(await formatOf(db)).toBe(FORMAT);
  const rows = await query("select kind, data from events");
  expect(rows.length).toBeGreaterThan(0);
  expect(rows.map(({ kind }) => kind)).toEqual(rows.map(({ data }) => JSON.parse(data).kind));
}

/** Opens the store, with `meanwhile` between its first read of the format and whatever follows. */
async function openInterrupted({ connect }, meanwhile) {
  const database = await connect();
  const pending = [meanwhile];
  const interruption = {
    transformQuery: ({ node }) => node,
    async transformResult({ result }) {
      await pending.pop()?.();
      return result;
    },
  };
  return Store.open({ ...database, db: database.db.withPlugin(interruption) });
}

/** Has the database run a statement when the new format is recorded. Gives a way to undo that. */
async function atLastWrite({ url, query }, { sqlite, postgres }) {
  const trigger = "create trigger last before update on counters for each row";
  if (!url) {
    await query(`${trigger} begin ${sqlite}; end`);
    return () => query("drop trigger last");
  }
  await query(
    `create function last() returns trigger language plpgsql as $$begin ${postgres}; return new; end$$`,
  );
  await query(`${trigger} execute function last()`);
  return () => query("drop trigger last on counters");
}

/** A transaction that has run `statement`, and stays open. */
async function holdOpen(world, statement) {
  const db = await world.db.startTransaction().execute();
  const query = (text) => sql.raw(text).execute(db);
  const commit = () => db.commit().execute();
  onTestFinished(() => (db.isCommitted ? undefined : db.rollback().execute()));
  await query("set local idle_in_transaction_session_timeout = 0");
  await query(statement);
  return { db, query, commit };
}

function untilWaiting({ query }, count) {
  return until(`${count} wait for a lock`, async () => {
    return (await query("select 1 from pg_locks where not granted")).length >= count;
  });
}
