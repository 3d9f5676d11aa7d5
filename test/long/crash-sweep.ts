import { expect, test } from "vitest";
import { bundleSimulation } from "../simulation/bundle.ts";

/** How many of the first points of each recovery get a second crash. */
const DEPTH = Number(process.env.MUSTER_TEST_DEPTH ?? 8);

test("a team run with a conflict, a question and a hold outlives a crash at every point", async () => {
  const tally = await (await bundleSimulation())("sweep", DEPTH);
  console.log(tally);
  expect(tally.covered).toBe(tally.points);
});
