import { expect, test } from "vitest";
import { makeWorker, workerCases } from "./worker-cases.ts";

workerCases("codex");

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
