import { availableParallelism } from "node:os";
import { expect, test } from "vitest";
import { bundleSimulation } from "../simulation/bundle.ts";

async function expectEveryPointCovered(sweep) {
  const simulation = await bundleSimulation();
  const shares = availableParallelism();
  const tallies = await Promise.all(
    Array.from({ length: shares }, (_, start) => simulation(sweep, start, shares)),
  );
  const total = (name) => tallies.reduce((sum, tally) => sum + tally[name], 0);
  console.log(`First crash: ${total("covered")} of ${total("points")} points.`);
  console.log(`During recovery: ${total("recoveryCovered")} of ${total("recoveryPoints")} points.`);
  expect(total("covered")).toBe(total("points"));
  expect(total("recoveryCovered")).toBe(total("recoveryPoints"));
}

test("a team run with a conflict, a question and a hold outlives a crash at every point", () =>
  expectEveryPointCovered("sweepTeam"));

test("two tries with a finding each and an update that conflicts outlive a crash at every point", () =>
  expectEveryPointCovered("sweepTries"));

test("a pull request with red CI, a review, a push and a conflict is merged once, whatever the crash", () =>
  expectEveryPointCovered("sweepPullRequest"));
