import { expect, test } from "vitest";
import { bundleSimulation } from "./bundle.ts";
import { WRITES } from "./forge.ts";
import { simulate } from "./random-run.ts";

test("30 random runs keep every invariant, and end once their faults stop", async () => {
  const tally = await (await bundleSimulation())("seeds", 0, 30);
  expect(tally).toMatchObject({ seeds: 30, failures: [] });
  expect(Math.min(tally.crashes, tally.freezes, tally.updates, tally.rounds)).toBeGreaterThan(0);
});

test("a crash before or after each kind of write to a forge doubles nothing", async () => {
  const { labels: writes, covered } = await (await bundleSimulation())("sweepWrites", 0, 1);
  expect(writes.toSorted()).toEqual(WRITES.flatMap((it) => [`before ${it}`, `after ${it}`]).sort());
  expect(covered).toBe(writes.length);
});

test("a seed replays exactly, in a new store as in one that was used before", async () => {
  const [first, again, other] = [await simulate(7), await simulate(7), await simulate(8)];
  expect(again.events).toEqual(first.events);
  expect(other.events).not.toEqual(first.events);
});
