import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { systemClock } from "../../src/clock.ts";
import { countTime, elapsedMs } from "../../src/rules/limits.ts";
import { park, wake } from "../../src/rules/waits.ts";
import { openSqlite } from "../../src/store/sqlite.ts";
import { makeStore, RUN } from "../store/setup.ts";
import { hang, inTurn, startModel, write } from "../support/model-server.ts";
import { makeMuster, until } from "../support/muster.ts";
import { tempFolder } from "../support/temp.ts";
import { timelineOf } from "../support/timeline.ts";

const HOUR = 3_600_000;

/** A store whose clock moves only when `time.now` is changed. */
async function withClock() {
  const time = { now: 1000 * HOUR };
  const home = tempFolder();
  const clock = { ...systemClock, now: () => time.now };
  const { store } = await makeStore(() => openSqlite(home, clock));
  await store.write(RUN, (tx) =>
    Object.assign(tx.run, { pauses: {}, activeMs: 0, countedAt: null }),
  );
  const change = (body) => store.write(RUN, async (tx) => body(tx, await tx.task("root")));
  return { time, store, change };
}

test("a task that was due stays due when the clock is set back", async () => {
  const { time, change } = await withClock();
  await change(wake);
  time.now -= HOUR;
  expect(await change((tx, root) => root.wakeAt - tx.now)).toBe(0);
});

test("a wait and a provider's pause keep their length when the clock is set back", async () => {
  const { time, change } = await withClock();
  await change((tx, root) => {
    tx.run.pauses.anthropic = tx.now + 60_000;
    park(tx, root, { on: "provider", reason: "a limit" }, tx.now + 60_000);
  });
  time.now -= HOUR;
  const left = (tx, root) => [root.wakeAt - tx.now, tx.run.pauses.anthropic - tx.now];
  expect(await change(left)).toEqual([60_000, 60_000]);
  time.now += 20_000;
  expect(await change(left)).toEqual([40_000, 40_000]);
});

test.each([
  ["back", -HOUR],
  ["forward", HOUR],
])("a clock that is set %s neither spends a run's time nor stops its count", async (_, ms) => {
  const { time, change } = await withClock();
  const count = (tx) => countTime(tx.run, tx.now, true);
  await change(count);
  time.now += 5000;
  await change(count);
  time.now += ms;
  await change(count);
  time.now += 3000;
  expect(await change((tx) => elapsedMs(tx.run, tx.now))).toBe(8000);
});

test("news that was left unsent before the clock was set back is taken up", async () => {
  const { time, store } = await withClock();
  const overdue = () => store.read((reader) => reader.runsWithOverdueNews());
  await store.writeShared((writer) => writer.addCursor(RUN, 0));
  expect(await overdue()).toEqual([]);
  time.now -= HOUR;
  expect(await overdue()).toEqual([RUN]);
});

test("no span of the timeline ends before it begins", () => {
  const event = (kind, at) => ({ kind, at, task: "a", role: "worker", on: "an answer" });
  const events = [
    event("attempt-started", 900),
    event("waiting", 950),
    event("attempt-started", 10),
  ];
  expect(timelineOf(events, false).lanes[0].spans).toMatchObject([
    { kind: "work", from: -40, to: 10 },
    { kind: "wait", from: 10, to: 10 },
    { kind: "work", from: 10, to: null },
  ]);
});

test("with the clock set back, resume shows only what is new and finishes, and gc clears the run", async () => {
  const { root, start, muster, json } = makeMuster();
  const model = await startModel({
    root: [write("old.txt", "a"), inTurn(hang, write("new.txt", "b"))],
  });
  const running = start(["run", "Write two files", ...model.flags, "--no-review"]);
  await until("the second request", () => model.requests[1]);
  await running.kill("SIGINT");
  const setBack = (ms) => {
    writeFileSync(join(root, "clock.cjs"), `const { now } = Date; Date.now = () => now() - ${ms};`);
    return { env: { NODE_OPTIONS: `--require ${join(root, "clock.cjs")}` } };
  };
  const { code, stdout } = await muster(["resume"], setBack(HOUR));
  expect([code, /write new/.test(stdout), /write old/.test(stdout)]).toEqual([0, true, false]);
  expect((await json(["gc", "--older-than", "0s"], 0, setBack(2 * HOUR))).bytes).toBeGreaterThan(0);
});
