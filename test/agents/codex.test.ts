import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../support/checkout.ts";
import { KEY, keyCases, makeKeyedWorker } from "./key-cases.ts";
import { makeWorker, workerCases } from "./worker-cases.ts";

workerCases("codex");
keyCases("codex", "OPENAI_API_KEY", "CODEX_API_KEY");

test("a command that it does not ask about cannot write, so no change gets past a hold", async () => {
  const { json, requests, run } = await makeWorker("codex", ({ calls }) =>
    calls.length === 0 ? { command: "touch held.txt" } : { text: "Tried." },
  );

  const done = await json(run("--no-review", "--hold", "touch *"));

  expect(requests.at(-1).news).toContain("exited with code 1");
  expect(done.branch).toBeNull();
});

test("a usage limit, which it gives as a reply, pauses the run", async () => {
  const limit = { status: 429, type: "usage_limit_reached", message: "The limit was reached." };
  const { json, run, until } = await makeWorker("codex", () => limit);

  const started = await json(run("--no-review", "--detach"));
  const status = () => json(["status", started.run]);
  await until("the run is paused", async () => (await status()).resumesAt);

  expect(await status()).toMatchObject({ tasks: [{ outcome: null }], decisions: [] });
});

test("a person's own login is used before a key, and stays as it was", async () => {
  const { json, run, env } = await makeKeyedWorker("codex", { OPENAI_API_KEY: KEY }, "dummy-own");
  const login = JSON.stringify({ auth_mode: "apikey", OPENAI_API_KEY: "dummy-own" });
  writeFiles(env.HOME, { ".codex/auth.json": login });

  expect(await json(run)).toMatchObject({ status: "done" });
  expect(readFileSync(join(env.HOME, ".codex/auth.json"), "utf8")).toBe(login);
});

test.each([{}, { OPENAI_API_KEY: "dummy-wrong" }])("with %j, a person is asked", async (env) => {
  const { json, run } = await makeKeyedWorker("codex", env);

  expect(await json(run, 4)).toMatchObject({ decisions: [{ kind: "auth" }] });
});
