import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { makeFleet } from "../fleet/setup.ts";
import { startGitea } from "../support/gitea.ts";
import { bash, call, say } from "../support/model-server.ts";
import { startPostgres } from "../support/postgres.ts";

const IDS = Array.from({ length: 60 }, (_, at) => `t${at}`);
const STEPS = 3;
const FROZEN_MS = 15_000;

/** These change a value and its test, which is a finding, and add a test. Faults strike near each. */
const TESTED = ["t4", "t8", "t20", "t23", "t40", "t43"];

const testFileOf = (id) => `test/${id}.test.mjs`;
const filesOf = (id, value, titles) => ({
  [`${id}.mjs`]: `export const value = ${value};\n`,
  [testFileOf(id)]: [
    'import assert from "node:assert/strict";',
    'import { test } from "node:test";',
    `import { value } from "../${id}.mjs";`,
    ...titles.map((title) => `test("${id} ${title}", () => assert.equal(value, ${value}));`),
  ].join("\n"),
});
const accept = (ids) => () =>
  call("verdict", { result: "holds", reason: "Fine.", accepted_changes: ids.map(testFileOf) });

/** Each step appends its number, so one that ran twice shows in the file. */
function script(id) {
  const files = TESTED.includes(id) ? filesOf(id, 2, ["has its value", "has doubled"]) : {};
  const writes = Object.entries(files).map(([path, text]) => `printf %s '${text}' > ${path}`);
  return async ({ step }) => {
    await sleep(400);
    const command = [...writes, `echo ${step} >> ${id}.txt`].join("; ");
    return step < STEPS ? bash(command) : say(`RESULT-${id}.`);
  };
}

test("60 tasks on three workers outlive a kill, a freeze and a restart of PostgreSQL", async () => {
  const postgres = startPostgres();
  onTestFinished(() => postgres.stop());
  const gitea = await startGitea();
  onTestFinished(() => gitea.stop());
  const fleet = await makeFleet(postgres.newDatabase(), {
    ...Object.fromEntries(IDS.map((id) => [id, script(id)])),
    ...Object.fromEntries(TESTED.map((id) => [`review:${id}`, accept([id])])),
    "review:root": accept(TESTED),
  });
  const { worker, detach, plan, json, model, git, events } = fleet;
  fleet.commit(Object.assign({}, ...TESTED.map((id) => filesOf(id, 1, ["has its value"]))));
  const { api } = await gitea.host(fleet);
  const [killed, frozen] = await Promise.all(
    ["one", "two", "three"].map((name) => worker(name, 2)),
  );
  const tasks = IDS.map((id, at) => ({
    id,
    checks: [TESTED.includes(id) ? `node --test ${testFileOf(id)}` : "true"],
    after: IDS.slice(Math.max(0, at - 6), Math.max(0, at - 5)),
  }));
  const startedAt = Date.now();
  await detach("--check", "node --test", "--forge", "gitea", "--pr", ...plan(tasks));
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
    log.filter((event) => event.kind === kind && event.task === id && event.role !== "reviewer")
      .length;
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
  const receiptOf = (id) => run.tasks.find((task) => task.id === id).receipt;
  for (const id of TESTED) {
    expect(receiptOf(id), id).toMatchObject({
      tests: { passed: 2, added: 1, failOnBase: 1 },
      findings: [{ path: testFileOf(id), acceptedBy: "reviewer" }],
    });
  }
  expect(receiptOf("root").tests).toMatchObject({ passed: 2 * TESTED.length, failed: 0 });
  expect(await api("owner", "GET", "/pulls?state=all")).toMatchObject([
    { draft: false, head: { sha: git("rev-parse", run.branch) } },
  ]);
  const saved = log.filter(({ kind }) => kind === "reply").length;
  console.log({
    seconds: Math.round((Date.now() - startedAt) / 1000),
    savedReplies: saved,
    callsLostInFlight: model.requests.length - saved,
    workspacesRebuilt: log.filter(({ text }) => text?.includes("was rebuilt")).length,
    outcomesUnknown: log.filter(({ text }) => text?.includes("Outcome unknown")).length,
  });
});
