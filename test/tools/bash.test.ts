import { expect, test } from "vitest";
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
  const result = await workspace().call("bash", { command: "sleep 60" }, AbortSignal.timeout(50));
  expect(result).toEqual({ text: expect.stringMatching(/stopped/), isError: true });
});
