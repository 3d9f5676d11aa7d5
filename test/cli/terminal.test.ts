import { Writable } from "node:stream";
import { expect, onTestFinished, test, vi } from "vitest";
import { LiveRegion } from "../../src/cli/terminal/live-region.ts";
import { Output } from "../../src/cli/terminal/output.ts";
import { printable, printableJson } from "../../src/cli/terminal/printable.ts";
import { cut, widthOf } from "../../src/cli/terminal/width.ts";

function screen(env, { isTTY = true, code } = {}) {
  const written = [];
  const write = (chunk, _, done) => {
    written.push(String(chunk));
    done(code && Object.assign(new Error(code), { code }));
  };
  const stream = Object.assign(new Writable({ write }), { isTTY, columns: 80, rows: 24 });
  return { stream, written, output: new Output(stream, env) };
}

function useFakeTimers() {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
}

test("wide characters take two columns, and are never cut in half", () => {
  expect(["abc", "日本", "👩‍👩‍👧", "e\u0301", "✓"].map(widthOf)).toEqual([3, 4, 2, 1, 1]);
  expect([cut("日本語です", 6), cut("日本語", 6)]).toEqual(["日本…", "日本語"]);
  expect(cut("日".repeat(1_000_000), 5)).toBe("日日…");
});

test("a command's colours are dropped, and its other escapes are spelled out", () => {
  expect(printable("\x1b[31mred\x1b[0m\r\n\x1b[2J")).toBe("red\n\\u001b[2J");
});

test("JSON holds no control character, and reads back the same", () => {
  const value = { text: "\x1b\x7f\x9b\u202e\n\\\x9b" };
  expect(printableJson(value)).toMatch(/^[ -~]+$/);
  expect(JSON.parse(printableJson(value))).toEqual(value);
});

test("NO_COLOR turns off colour and leaves the live view", () => {
  expect(screen({}).output.style.red("a")).toBe("\x1b[31ma\x1b[39m");
  const { output } = screen({ NO_COLOR: "1" });
  expect([output.style.red("a"), output.canRedraw]).toEqual(["a", true]);
});

test.each([
  ["a dumb terminal", { TERM: "dumb" }, true],
  ["a pipe", {}, false],
])("%s gets only the plain trail", async (_, env, isTTY) => {
  useFakeTimers();
  const { output, written } = screen(env, { isTTY });
  const region = new LiveRegion(output, () => ["live"]);
  region.printAbove(output.style.red("event"));
  vi.advanceTimersByTime(1000);
  region.close();
  await output.flush();
  expect(written).toEqual(["event\n"]);
});

test("the live region is redrawn only when it changes, and shrinks with the window", async () => {
  useFakeTimers();
  const { output, stream, written } = screen({});
  const region = new LiveRegion(output, () => Array(100).fill("row"));
  vi.advanceTimersByTime(1000);
  stream.rows = 5;
  vi.advanceTimersByTime(1000);
  region.close();
  await output.flush();
  expect(written.map((frame) => frame.split("row").length - 1)).toEqual([13, 2, 0]);
});

test.each([
  ["a closed pipe is no failure", "EPIPE", undefined],
  ["a full disk is a failure", "ENOSPC", "ENOSPC"],
])("%s, and ends the output", async (_, code, failure) => {
  const { output } = screen({}, { code });
  output.write("a");
  await output.flush();
  expect([output.isClosed, output.failure?.code]).toEqual([true, failure]);
});
