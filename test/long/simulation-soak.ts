import { availableParallelism } from "node:os";
import { expect, test } from "vitest";
import { bundleSimulation } from "../simulation/bundle.ts";

const SEEDS = Number(process.env.MUSTER_TEST_SEEDS ?? 20_000);
const BATCH = 250;

test(`${SEEDS} random runs keep every invariant`, async () => {
  const simulation = await bundleSimulation();
  const total = { seeds: 0, crashes: 0, freezes: 0, rounds: 0, merges: 0, events: 0 };
  const failures = [];
  let next = 0;
  const work = async () => {
    while (next < SEEDS) {
      const first = next;
      next += BATCH;
      const tally = await simulation("seeds", first, Math.min(next, SEEDS));
      for (const name of Object.keys(total)) total[name] += tally[name];
      failures.push(...tally.failures);
      console.log(JSON.stringify(total), ...tally.failures);
    }
  };
  await Promise.all(Array.from({ length: availableParallelism() }, work));
  expect(failures).toEqual([]);
});
