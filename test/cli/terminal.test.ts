import { Writable } from "node:stream";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { reportError } from "../../src/cli/exit.ts";
import { LiveRegion } from "../../src/cli/terminal/live-region.ts";
import { Output } from "../../src/cli/terminal/output.ts";
import { cut, widthOf, wrap } from "../../src/cli/terminal/wrap.ts";
import { MusterError } from "../../src/errors.ts";
import { printable, printableJson } from "../../src/printable.ts";
import { page, terminal } from "./views.ts";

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

test("a long line goes on under its first word, whatever its colours, and only on a terminal", () => {
  const { red } = screen({}).output.style;
  const item = `${red("✗")} one two three four five six seven`;
  expect(wrap(red("Label "), item, terminal(31))).toEqual([
    `${red("Label ")}${red("✗")} one two three four five`,
    "        six seven",
  ]);
  expect(wrap("Label ", item, page(31))).toEqual([`Label ${item}`]);
});

test("wrapping keeps every word whole, and only a word that cannot fit passes the edge", () => {
  const words = fc.array(fc.stringMatching(/^[a-z]{1,30}$/), { minLength: 1, size: "+1" });
  const keepsWords = (list, columns) => {
    const rows = wrap("  ", list.join(" "), terminal(columns)).map((row) => [row, row.trim()]);
    expect(rows.map(([, text]) => text).join(" ")).toBe(list.join(" "));
    expect(rows.filter(([row, text]) => row.length > columns && text.includes(" "))).toEqual([]);
  };
  fc.assert(fc.property(words, fc.integer({ min: 1, max: 100 }), keepsWords), { seed: 1 });
});

test("an error is broken between words on a terminal", async () => {
  const { output, written } = screen({ NO_COLOR: "1" });
  reportError(new MusterError("input", `${"a".repeat(70)} mistake\n- a way out`), output, {});
  await output.flush();
  expect(written).toEqual([`muster: ${"a".repeat(70)}\nmistake\n- a way out\n`]);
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
  const region = new LiveRegion(output, { lines: () => ["live"] });
  region.printAbove(output.style.red("event"));
  vi.advanceTimersByTime(1000);
  region.close();
  await output.flush();
  expect(written).toEqual(["event\n"]);
});

test("the live region is redrawn only when it changes, and shrinks with the window", async () => {
  useFakeTimers();
  const { output, stream, written } = screen({});
  const region = new LiveRegion(output, { lines: () => Array(100).fill("row") });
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
