// Usage, once bundled: seeds FIRST END, or one of the sweeps and START STRIDE. Prints one JSON value.
import { sweepPullRequest, sweepWrites } from "./pull-request-sweep.ts";
import { simulate } from "./random-run.ts";
import { sweepTeam } from "./team-sweep.ts";
import { sweepTries } from "./tries-sweep.ts";

const COUNTS = [
  "crashes",
  "freezes",
  "findings",
  "tries",
  "discards",
  "updates",
  "rounds",
  "merges",
];

async function seeds(first, end) {
  // Each abort makes an error, and only the first line of a failure is reported.
  Error.stackTraceLimit = 0;
  const counts = Object.fromEntries(COUNTS.map((name) => [name, 0]));
  const tally = { seeds: 0, ...counts, events: 0, failures: [] };
  for (let seed = first; seed < end && tally.failures.length < 1; seed++) {
    try {
      const result = await simulate(seed);
      tally.seeds += 1;
      for (const name of COUNTS) tally[name] += result[name];
      tally.events += result.events.length;
    } catch (error) {
      tally.failures.push(`Seed ${seed}: ${error.message.split("\n")[0]}`);
    }
  }
  return tally;
}

const verbs = { seeds, sweepTeam, sweepTries, sweepPullRequest, sweepWrites };
const [verb, ...numbers] = process.argv.slice(2);
console.log(JSON.stringify(await verbs[verb](...numbers.map(Number))));
