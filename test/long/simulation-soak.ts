import { availableParallelism } from "node:os";
import { expect, test } from "vitest";
import { bundleSimulation } from "../simulation/bundle.ts";

const SEEDS = Number(process.env.MUSTER_TEST_SEEDS ?? 50_000);
/** A process runs its first hundreds of seeds at half its later speed, so each is given many. */
const BATCH = Math.min(2500, Math.ceil(SEEDS / availableParallelism()));

test(`${SEEDS} random runs keep every invariant`, async () => {
  const simulation = await bundleSimulation();
  const total = {};
  const failures = [];
  let next = 0;
  const work = async () => {
    while (next < SEEDS) {
      const first = next;
      next += BATCH;
      const { failures: found, ...tally } = await simulation("seeds", first, Math.min(next, SEEDS));
      for (const [name, count] of Object.entries(tally)) total[name] = (total[name] ?? 0) + count;
      failures.push(...found);
      console.log(JSON.stringify(total), ...found);
    }
  };
  await Promise.all(Array.from({ length: availableParallelism() }, work));
  expect(failures).toEqual([]);
});
