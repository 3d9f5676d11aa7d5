import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { findLine, placeOf, readPatch } from "../../src/web/app/review/patch.ts";
import { differenceOf, rowsOf } from "../../src/web/app/review/rows.ts";
import { tempFolder } from "../support/temp.ts";

test("a removed line that looks like a file's header is still a line", () => {
  const patch =
    "diff --git a/q.sql b/q.sql\n--- a/q.sql\n+++ b/q.sql\n@@ -4,2 +7,2 @@\n--- old\n+++ new\n same\n";
  expect(readPatch(patch).lines).toEqual([
    { kind: "removed", text: "-- old", before: 4 },
    { kind: "added", text: "++ new", after: 7 },
    { kind: "same", text: "same", before: 5, after: 8 },
  ]);
});

test("a carriage return is shown only where some lines lack it", () => {
  const texts = (body) => readPatch(`@@ -1 +1 @@\n${body}`).lines.map(({ text }) => text);
  expect(texts("-a\r\n+b\r\n")).toEqual(["a", "b"]);
  expect(texts("-a\n+a\r\n")).toEqual(["a", "a\r"]);
});

test("the rows of git's patch hold each line of both files once, in order", () => {
  const folder = tempFolder();
  const file = fc.array(fc.constantFrom("a", "b", "c", "@@ -1 +1 @@"), {
    maxLength: 30,
    size: "max",
  });
  const edits = fc.array(
    fc.tuple(fc.nat(30), fc.nat(2), fc.array(fc.constant("new"), { maxLength: 2 })),
    { minLength: 1, maxLength: 3 },
  );
  const property = fc.property(file, edits, fc.boolean(), (before, splices, isSplit) => {
    const after = [...before];
    for (const [at, count, added] of splices) after.splice(at, count, ...added);
    fc.pre(after.join() !== before.join());
    for (const [name, lines] of Object.entries({ before, after }))
      writeFileSync(join(folder, name), lines.map((line) => `${line}\n`).join(""));
    const script = "git diff --no-index -U99 before after || true";
    const { lines } = readPatch(
      execFileSync("sh", ["-c", script], { cwd: folder, encoding: "utf8" }),
    );
    const rows = rowsOf(lines, new Set(), isSplit);
    const drawn = rows.flatMap((row) => [...new Set(row.lines)]).filter(Boolean);
    const side = (name) => drawn.filter((line) => name in line).map(({ text }) => text);
    expect([side("before"), side("after")]).toEqual([before, after]);
    const folded = rows.filter(({ kind }) => kind === "fold").flatMap((row) => row.lines);
    expect(folded.filter(({ kind }) => kind !== "same")).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test("lines that a large file's patch leaves out are counted", () => {
  const { lines } = readPatch("@@ -10,2 +10,2 @@\n x\n-a\n+b\n@@ -50,2 +50,2 @@\n y\n-c\n+d\n");
  const folds = rowsOf(lines, new Set(), false).filter(({ kind }) => kind === "fold");
  expect(folds.map(({ count }) => count)).toEqual([9, 38]);
});

test("a place is found by its text after the lines around it have moved", () => {
  const [, noted] = readPatch("@@ -0,0 +1,2 @@\n+}\n+return 1;\n").lines;
  const { lines } = readPatch("@@ -0,0 +1,4 @@\n+// new\n+}\n+return 1;\n+return 1;\n");
  expect(findLine(lines, placeOf(noted))).toBe(lines[2]);
  expect(findLine(lines, { ...placeOf(noted), text: "return" })).toBeUndefined();
});

test("the changed part of a line is whole words, unless most of it has changed", () => {
  expect(differenceOf("let count = 10;", "let counter = 10;")).toEqual([4, 9]);
  expect(differenceOf("let count = 10;", "throw error;")).toBeNull();
});
