import { expect, test } from "vitest";
import { bundleSimulation } from "./bundle.ts";
import { simulate } from "./random-run.ts";

test("200 random runs keep every invariant, and end once their faults stop", {
  timeout: 240_000,
}, async () => {
  const tally = await (await bundleSimulation())("seeds", 0, 200);
  expect(tally).toMatchObject({ seeds: 200, failures: [] });
  expect(Math.min(tally.crashes, tally.freezes)).toBeGreaterThan(50);
});

test("a seed replays exactly", async () => {
  const [first, again, other] = [await simulate(7), await simulate(7), await simulate(8)];
  expect(again.trace).toBe(first.trace);
  expect(other.trace).not.toBe(first.trace);
});
