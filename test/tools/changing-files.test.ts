import { execFileSync } from "node:child_process";
import { chmodSync, lstatSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { bundle } from "../shell/setup.ts";
import { workspace } from "./setup.ts";

const latin1 = (text) => Buffer.from(text, "latin1");
const CHANGES = [
  ["write", { content: "b" }],
  ["edit", { old: "a", new: "b" }],
];

test("write makes parent folders", async () => {
  const { call, bytesOf } = workspace();
  await call("write", { path: "a/b/c", content: "é\r\n" });
  expect(bytesOf("a/b/c").toString()).toBe("é\r\n");
});

test.each(CHANGES)("%s keeps a symlink and its target's mode", async (tool, input) => {
  const { call, bytesOf, pathOf } = workspace({ f: "a" });
  chmodSync(pathOf("f"), 0o777);
  symlinkSync("f", pathOf("link"));
  await call(tool, { path: "link", ...input });
  expect([bytesOf("f").toString(), lstatSync(pathOf("f")).mode & 0o777]).toEqual(["b", 0o777]);
  expect(lstatSync(pathOf("link")).isSymbolicLink()).toBe(true);
});

test.each(CHANGES)("%s refuses what is not a file", async (tool, input) => {
  const { call, run } = workspace();
  await run("mkfifo fifo");
  expect((await call(tool, { path: "fifo", ...input })).text).toMatch(/named pipe/);
  expect((await call(tool, { path: ".", ...input })).text).toMatch(/folder/);
});

test("a write or edit that runs out of room leaves the file as it was", () => {
  const { directory, bytesOf } = workspace({ f: "a" });
  const program = bundle(`
    import { edit } from "./agent/tools/edit.ts";
    import { write } from "./agent/tools/write.ts";
    import { createShells } from "./shell/bash-shell.ts";
    const spec = { owner: "", directory: ".", outputDirectory: ".", variables: {} };
    const context = { shell: createShells({ env: {} }).open(spec) };
    const long = "b".repeat(100000);
    console.log((await write.run({ path: "f", content: long }, context)).text);
    console.log((await edit.run({ path: "f", old: "a", new: long }, context)).text);
  `);
  const args = ["--norc", "-c", 'ulimit -f 8; "$0" "$1"', process.execPath, program];
  expect(String(execFileSync("bash", args, { cwd: directory }))).toMatch(/^(EFBIG.*\n){2}$/);
  expect([readdirSync(directory), bytesOf("f").toString()]).toEqual([["f"], "a"]);
});

test.each([
  ["Latin-1 and `$&`", latin1("café\r\np = 1"), "p = 1", "p = $&2", latin1("café\r\np = $&2")],
  ["a Latin-1 match", latin1("café ü"), "café", "thé", latin1("thé ü")],
  ["a byte-order mark", "\uFEFFé = 1\n", "é = 1", "€", "\uFEFF€\n"],
  ["CRLF", "a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc\r\n"],
  ["CRLF on the last line", "a\r\nb", "b", "x\ny", "a\r\nx\r\ny"],
  ["mixed line ends", "a\r\nb\nc\r\n", "b", "x\ny", "a\r\nx\ny\nc\r\n"],
  ["a CR that is spelled out", "a\r\nb\r\n", "a\r\n", "a\n", "a\nb\r\n"],
])("edit changes only its own bytes with %s", async (_, before, old, replacement, after) => {
  const { call, bytesOf } = workspace({ f: before });
  await call("edit", { path: "f", old, new: replacement });
  expect(bytesOf("f")).toEqual(Buffer.from(after));
});

test.each([
  ["a\n", "b", "c", /No match.*changed. Read/],
  ["a\nHello\n", "Helo", "Hello", /No match.*already there \(line 2\)/],
  ["a\r\nb\r\na", "a", "c", /2 matches.*lines 1, 3/],
  ["aaa", "aa", "c", /2 matches/],
  [latin1("é"), "é", "€", /not UTF-8/],
  [Buffer.from("ab", "utf16le"), "ab", "c", /UTF-16/],
])("edit leaves %j alone when %j cannot become %j", async (before, old, replacement, words) => {
  const { call, bytesOf } = workspace({ f: before });
  const result = await call("edit", { path: "f", old, new: replacement });
  expect(result).toEqual({ text: expect.stringMatching(words), isError: true });
  expect(bytesOf("f")).toEqual(Buffer.from(before));
});

test("replacing all gives the same text whichever line end the file has", async () => {
  const { call, bytesOf, pathOf } = workspace();
  const text = (minLength, maxLength) =>
    fc.string({ unit: fc.constantFrom("a", "é", "\n"), minLength, maxLength });
  const parts = [text(0, 20), text(1, 3), text(0, 3), fc.constantFrom("\n", "\r\n")];
  const property = fc.asyncProperty(...parts, async (body, old, replacement, lineEnd) => {
    const saved = (content) => content.replaceAll("\n", lineEnd);
    writeFileSync(pathOf("f"), saved(`\n${body}`));
    await call("edit", { path: "f", old, new: replacement, all: true });
    expect(bytesOf("f").toString()).toBe(saved(`\n${body}`.replaceAll(old, replacement)));
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
