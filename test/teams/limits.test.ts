import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { expect, test } from "vitest";
import { bash, fail, inTurn, say, write } from "../support/model-server.ts";
import { delegate, makeTeam, statusesIn, task } from "./team.ts";

// A reply is 110 tokens, which cost about $0.0003 at this model's prices.
test.each([
  ["--max-tokens", { max_tokens: 200 }, { max_tokens: 9000 }, "true"],
  ["--budget", { budget: 0.0005 }, { budget: 1 }, "true"],
  ["--timeout", { timeout: "2s" }, { timeout: "1h" }, "sleep 2"],
])("%s covers the whole team across restarts", async (name, low, high, command) => {
  const team = await makeTeam({ root: [delegate(task("a"))], a: [bash(command)] });
  const model = createOpenAICompatible({ name: "openai", baseURL: team.model.url })("gpt-4o");
  const open = () => team.open({ model });
  const first = await open();
  const settings = { ...low, review: false };
  const limited = await first.wait(await first.start({ ask: "Do it", settings }));
  expect(limited).toMatchObject({ status: "limited", report: expect.stringContaining(name) });
  await first.close();

  const second = await open();
  const calls = team.model.requests.length;
  expect((await second.wait(await second.resume())).status).toBe("limited");
  expect(team.model.requests).toHaveLength(calls);
  expect((await second.wait(await second.resume({ settings: high }))).status).toBe("done");
  expect(team.model.requests).toHaveLength(4);
});

test("a rate limit that one agent meets pauses the others, and all go on unaided", async () => {
  const limit = fail(429, "Slow down.", { headers: { "retry-after": "2" } });
  const team = await makeTeam({
    root: [delegate(task("a"), task("b"))],
    a: [inTurn(() => team.called("b").then(() => limit), say("Did a."))],
    b: [() => team.once("a", "waiting", write("b.txt", "b\n"))()],
  });
  const run = await team.run({ review: false });
  const paused = (await team.events("waiting")).filter(({ on }) => on.includes("rate limit"));
  expect(new Set(paused.map((event) => event.task))).toEqual(new Set(["a", "b"]));
  expect(statusesIn(run)).toEqual({ root: "done", a: "done", b: "done" });
  expect(await team.events("attempt-started")).toHaveLength(3);
});
