import { truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { IMAGES, WIDE_PNG } from "../support/images.ts";
import { workspace } from "./setup.ts";

const PNG = IMAGES["image/png"];

test.each([
  ["a\nb", {}, "a\nb"],
  ["\uFEFFa\r\nb\r\n", {}, "a\nb\n"],
  ["", {}, "[The file is empty.]"],
  ["a\nb\nc\n", { offset: 2, limit: 2 }, "b\nc\n"],
  ["a\nb\nc\n", { offset: 2, limit: 1 }, "b\n[Lines 2 to 2. Read on with offset 3.]"],
])("%j with %j reads as %j", async (content, range, text) => {
  expect(await workspace({ f: content }).call("read", { path: "f", ...range })).toEqual({ text });
});

test("following the offsets gives every line once, in bounded pages", async () => {
  const content = Array.from({ length: 9000 }, (_, n) => `${n}${"é".repeat(n % 60)}\n`).join("");
  const { call } = workspace({ f: content });
  let seen = "";
  for (let offset = 1; offset; ) {
    const { text } = await call("read", { path: "f", offset });
    expect(Buffer.byteLength(text)).toBeLessThan(50_100);
    seen += text.replace(/\[Lines.*/, "");
    offset = Number(/offset (\d+)/.exec(text)?.[1]);
  }
  expect(seen).toBe(content);
});

test("a line of gigabytes is cut, with a way to the rest", async () => {
  const { call, pathOf } = workspace({ f: "€".repeat(20_000) });
  truncateSync(pathOf("f"), 5e9);
  expect((await call("read", { path: "f" })).text).toMatch(/^€{16666}\n\[Line 1 is cut.*offset 2/);
});

test.each(Object.entries(IMAGES))("%s is known by its bytes", async (mediaType, bytes) => {
  const { image } = await workspace({ f: bytes }).call("read", { path: "f" });
  expect(image).toEqual({ mediaType, base64: bytes.toString("base64") });
});

test.each([
  [{ path: "." }, /is a folder/],
  [{ path: "absent" }, /does not exist/],
  [{ path: "text/a" }, /is a file, not a folder/],
  [{ path: "binary" }, /is binary/],
  [{ path: "fifo" }, /named pipe/],
  [{ path: "/dev/null" }, /device/],
  [{ path: "large" }, /limit is 3.75 MB/],
  [{ path: "text", offset: 3 }, /past the last line, 2/],
])("%j is refused with the reason", async (input, words) => {
  const { call, run, pathOf } = workspace({ text: "a\nb\n", binary: "a\0", large: PNG });
  truncateSync(pathOf("large"), 4e6);
  await run("mkfifo fifo");
  expect(await call("read", input)).toEqual({ text: expect.stringMatching(words), isError: true });
});

test.each([
  ...Object.entries(IMAGES).map(([type, bytes]) => [
    `${type} that is cut short`,
    bytes.subarray(0, -3),
    /damaged/,
  ]),
  ["PNG with a changed byte", Buffer.from(PNG).fill(7, 44, 45), /damaged/],
  ["PNG that is too wide", WIDE_PNG, /9000 by 1 pixels, and the limit is 8000/],
])("a %s is not sent, and the agent is told why", async (_, bytes, words) => {
  const result = await workspace({ f: bytes }).call("read", { path: "f" });
  expect(result).toEqual({ text: expect.stringMatching(words), isError: true });
});
