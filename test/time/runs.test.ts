import { expect, test, vi } from "vitest";
import { Reader } from "../../src/store/reader.ts";
import { ELSE, scriptedAgent } from "../acp/agent.ts";
import { makeLibrary } from "../support/library.ts";
import { bash, say } from "../support/model-server.ts";
import { makeMuster } from "../support/muster.ts";

const SCRIPT = { root: [bash("echo hello > greeting.txt"), say("Done.")] };

test("a run's parts add up to the time from its first event to its end", async () => {
  const { run, events } = await makeLibrary(SCRIPT);
  const { status, time, endedAt } = await run({ check: ["true"], review: false });
  const log = await events();
  expect(status).toBe("done");
  expect(Object.values(time).reduce((sum, ms) => sum + ms)).toBe(endedAt - log[0].at);
  expect(time).toMatchObject({ people: 0, provider: 0, forge: 0, idle: 0 });
  const timed = log.filter(({ kind }) => kind === "reply" || kind === "tool-ended");
  expect(timed.map(({ ms }) => typeof ms)).toEqual(["number", "number", "number"]);
});

test("a second view reads no event again, and another process finds the same parts", async () => {
  const { run, muster, open } = await makeLibrary(SCRIPT);
  const view = await run({ review: false });
  const reading = vi.spyOn(Reader.prototype, "events");
  expect((await muster.status({ run: view.run })).time).toEqual(view.time);
  expect(reading).not.toHaveBeenCalled();
  reading.mockRestore();
  expect((await (await open()).status({ run: view.run })).time).toEqual(view.time);
});

test("an outside agent's replies and calls say how long it took to come to them", async () => {
  const { json, muster } = makeMuster();
  const agent = scriptedAgent([[ELSE, { run: "echo hi > a" }, { say: "Done" }]]);
  await json(["run", "Greet", ...agent.flags]);
  const lines = (await muster(["log", "--json"])).stdout.trim().split("\n");
  const first = (kind) => lines.map((line) => JSON.parse(line)).find((each) => each.kind === kind);
  expect(first("tool-started").modelMs).toBeTypeOf("number");
  expect(first("reply").ms).toBeTypeOf("number");
});
