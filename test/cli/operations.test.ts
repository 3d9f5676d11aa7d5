import { existsSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../support/checkout.ts";
import { makeLibrary } from "../support/library.ts";

test("gc removes old compiled code, and keeps what is recent", async () => {
  const { muster, env } = await makeLibrary();
  const cache = join(env.MUSTER_HOME, "cache/code");
  writeFiles(cache, { "v24/old": "12345", "v24/new": "1" });
  utimesSync(join(cache, "v24/old"), 0, 0);
  expect(await muster.gc()).toEqual({ bytes: 5, runs: [] });
  expect(["old", "new"].filter((name) => existsSync(join(cache, "v24", name)))).toEqual(["new"]);
});

test("a name that is neither a run nor a task is said to be neither", async () => {
  const { muster, run } = await makeLibrary();
  await run({ review: false });
  await expect(muster.diff({ target: "aaaa" })).rejects.toThrow(/no run "aaaa", and .* no task/);
});

test("a rule that is added twice is there once", async () => {
  const { muster } = await makeLibrary();
  await muster.rules({ add: "Use UTC." });
  expect(await muster.rules({ add: "Use UTC." })).toMatchObject([{ id: "r1", accepted: true }]);
});

test("a plan file that is not there is said to be missing", async () => {
  const { start } = await makeLibrary();
  await expect(start({ plan: "pan.yaml" })).rejects.toThrow(/pan\.yaml: there is no such file/);
});
