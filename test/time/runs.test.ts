import { expect, test, vi } from "vitest";
import { Reader } from "../../src/store/reader.ts";
import { makeLibrary } from "../support/library.ts";
import { bash, say } from "../support/model-server.ts";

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
