import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { until } from "../support/muster.ts";
import { workspace } from "./setup.ts";

test.each([
  [{ command: "echo a" }, /^a\n$/, undefined],
  [{ command: "echo" }, /No output/, undefined],
  [{ command: "echo a; exit 37" }, /^a\n\[Exit code 37/, true],
  [{ command: "sleep 60", timeout_seconds: 0.1 }, /^\[Timed out after 0.1 s/, true],
  [{ command: "sleep 60", background: true }, /pid \d+.*call\.log/, undefined],
])("the result of %j says how it went", async (input, words, isError) => {
  expect(await workspace().call("bash", input)).toEqual({
    text: expect.stringMatching(words),
    isError,
  });
});

test("a stopped command is an error", async () => {
  const { call, pathOf } = workspace();
  const stop = new AbortController();
  const result = call("bash", { command: "touch started; sleep 300" }, stop.signal);
  await until("it has started", () => existsSync(pathOf("started")));
  stop.abort();
  expect(await result).toEqual({ text: expect.stringMatching(/stopped/), isError: true });
});
