import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { makeFleet } from "../fleet/setup.ts";
import { bash, hang, inTurn, say } from "../support/model-server.ts";
import { until } from "../support/muster.ts";
import { usePostgres } from "../support/postgres.ts";

const newDatabase = usePostgres();
const idsOf = (count) => Array.from({ length: count }, (_, at) => `t${at}`);

test("how long a dead worker's agent takes to move", async () => {
  const { worker, detach, json, model } = await makeFleet(newDatabase(), {
    root: [inTurn(hang, say("Done."))],
  });
  const first = await worker("first");
  await detach("--no-review");
  await until("the first request", () => model.requests.length === 1);
  await worker("second");
  await first.kill();
  const killedAt = Date.now();
  await until("the request is made again", () => model.requests.length === 2);
  console.log(`From the kill to the next model call: ${(Date.now() - killedAt) / 1000} s`);
  expect((await json(["wait"])).status).toBe("done");
});

test("how long a ready task takes to start", async () => {
  const ids = idsOf(31);
  const { worker, detach, plan, json, events } = await makeFleet(newDatabase(), {});
  await Promise.all([worker("first"), worker("second")]);
  await detach(
    "--no-review",
    ...plan(ids.map((id, at) => ({ id, after: ids.slice(Math.max(0, at - 1), at) }))),
  );
  expect((await json(["wait"])).status).toBe("done");
  const log = await events();
  const at = (kind, id) => log.find((event) => event.kind === kind && event.task === id).at;
  const waits = ids
    .slice(1)
    .map((id, before) => at("attempt-started", id) - at("task-ended", ids[before]));
  console.log(`From ready to started, at the median of 30: ${waits.sort((a, b) => a - b)[15]} ms`);
});

test("how much faster four workers of 2 jobs are than one", async () => {
  const ids = idsOf(16);
  const slow = async ({ step }) => sleep(3000, step < 2 ? bash(`echo ${step}`) : say("Done."));
  const secondsWith = async (count) => {
    const fleet = await makeFleet(newDatabase(), Object.fromEntries(ids.map((id) => [id, slow])));
    const workers = await Promise.all(idsOf(count).map((name) => fleet.worker(name, 2)));
    await fleet.detach("--no-review", ...fleet.plan(ids.map((id) => ({ id }))));
    // A follower would take its share of the cores that stand for four machines here.
    while (fleet.model.of("root").length === 0) await sleep(100);
    const { startedAt, endedAt, status } = await fleet.json(["wait"]);
    expect(status).toBe("done");
    await Promise.all(workers.map((worker) => worker.kill("SIGTERM")));
    return (endedAt - startedAt) / 1000;
  };
  const [one, four] = [await secondsWith(1), await secondsWith(4)];
  console.log(`One worker: ${one} s. Four: ${four} s, ${(one / four).toFixed(2)} times as fast.`);
});

test("how many steps a second one run can take", async () => {
  const ids = idsOf(8);
  const looks = ({ step }) =>
    step < 150
      ? { calls: [{ name: "read", args: { path: "README.md", limit: step + 1 } }] }
      : say("Done.");
  const { worker, detach, plan, json } = await makeFleet(
    newDatabase(),
    Object.fromEntries(ids.map((id) => [id, looks])),
  );
  await Promise.all([worker("first"), worker("second")]);
  await detach("--no-review", ...plan(ids.map((id) => ({ id }))));
  const { startedAt, endedAt, tasks } = await json(["wait"]);
  const steps = tasks.reduce((sum, task) => sum + task.steps, 0);
  expect(steps).toBeGreaterThan(1200);
  console.log(
    `Steps a second, with no model latency: ${Math.round((steps * 1000) / (endedAt - startedAt))}`,
  );
});
