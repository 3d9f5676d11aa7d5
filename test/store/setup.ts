import { onTestFinished } from "vitest";
import { systemClock } from "../../src/clock.ts";
import { openSqlite } from "../../src/store/sqlite.ts";
import { Store } from "../../src/store/store.ts";
import { makeRun, makeTask, makeTerms } from "../rules/records.ts";
import { tempFolder } from "../support/temp.ts";

export const RUN = makeRun().id;

/** A store with one run whose `root` is at work, and a clock that only the test moves. */
export async function makeStore() {
  const home = tempFolder();
  const time = { now: 1_000_000 };
  const clock = { ...systemClock, now: () => time.now };
  const connect = async () => {
    const database = await openSqlite(home, clock);
    const store = await Store.open(database);
    onTestFinished(() => store.close());
    return { store, db: database.db };
  };
  const { store, db } = await connect();
  await store.create(makeRun(), makeTerms(), async (tx) => {
    tx.addTask({ ...makeTask(), stage: { kind: "work" } });
  });
  const events = () => store.read((reader) => reader.events(RUN, 0, 10_000));
  const root = () => store.read((reader) => reader.findTask(RUN, "root"));
  return { home, time, clock, store, db, connect, events, root };
}

export const note = (tx, text) => tx.log(null, { kind: "notice", text });
