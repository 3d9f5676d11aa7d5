import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { makeFleet } from "../fleet/setup.ts";
import { bash, say } from "../support/model-server.ts";
import { startPostgres } from "../support/postgres.ts";

const IDS = Array.from({ length: 60 }, (_, at) => `t${at}`);
const STEPS = 3;
const FROZEN_MS = 15_000;

/** Each step appends its number, so one that ran twice shows in the file. */
const script =
  (id) =>
  async ({ step }) => {
    await sleep(400);
    return step < STEPS ? bash(`echo ${step} >> ${id}.txt`) : say(`RESULT-${id}.`);
  };

test("60 tasks on three workers outlive a kill, a freeze and a restart of PostgreSQL", async () => {
  const postgres = startPostgres();
  onTestFinished(() => postgres.stop());
  const { worker, detach, plan, json, model, git, events } = await makeFleet(
    postgres.newDatabase(),
    Object.fromEntries(IDS.map((id) => [id, script(id)])),
  );
  const [killed, frozen] = await Promise.all(
    ["one", "two", "three"].map((name) => worker(name, 2)),
  );
  const tasks = IDS.map((id, at) => ({
    id,
    checks: ["true"],
    after: IDS.slice(Math.max(0, at - 6), Math.max(0, at - 5)),
  }));
  const startedAt = Date.now();
  await detach("--check", "true", ...plan(tasks));
  const reached = async (count) => {
    while (new Set(model.requests.map(({ who }) => who)).size < count) await sleep(50);
  };

  await reached(10);
  await killed.kill();
  await reached(25);
  process.kill(frozen.pid, "SIGSTOP");
  await sleep(FROZEN_MS);
  process.kill(frozen.pid, "SIGCONT");
  await reached(45);
  postgres.restart();
  const run = await json(["wait"]);

  const log = await events();
  const count = (kind, id) =>
    log.filter((event) => event.kind === kind && event.task === id).length;
  for (const id of IDS) {
    const lines = git("show", `${run.branch}:${id}.txt`).split("\n");
    const unknown = model.of(id).at(-1).heard.split("Outcome unknown").length - 1;
    expect(lines, id).toEqual([...new Set(lines)]);
    expect(lines.length, id).toBeGreaterThanOrEqual(STEPS - unknown);
    expect([count("task-ended", id), count("tool-started", id)], id).toEqual([1, STEPS]);
    expect(model.of("root")[0].brief.split(`RESULT-${id}.`), id).toHaveLength(2);
  }
  const landed = git("log", "--format=%(trailers:key=Muster-Task,valueonly,separator=)", run.branch)
    .split("\n")
    .filter(Boolean);
  expect(landed.sort()).toEqual([...IDS, "root"].sort());
  const saved = log.filter(({ kind }) => kind === "reply").length;
  console.log({
    seconds: Math.round((Date.now() - startedAt) / 1000),
    savedReplies: saved,
    callsLostInFlight: model.requests.length - saved,
    workspacesRebuilt: log.filter(({ text }) => text?.includes("was rebuilt")).length,
    outcomesUnknown: log.filter(({ text }) => text?.includes("Outcome unknown")).length,
  });
});
