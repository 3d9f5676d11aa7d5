// Usage, once bundled: seeds FIRST END, or one of the sweeps and START STRIDE. Prints one JSON value.
import { sweep } from "./crash-sweep.ts";
import { sweepPullRequest } from "./pull-request-sweep.ts";
import { simulate } from "./random-run.ts";

const COUNTS = ["crashes", "freezes", "tries", "discards", "updates", "rounds", "merges"];

async function seeds(first, end) {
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

const sweepWrites = (start, stride) => sweepPullRequest(start, stride, "writes");
const verbs = { seeds, sweep, sweepPullRequest, sweepWrites };
const [verb, ...numbers] = process.argv.slice(2);
console.log(JSON.stringify(await verbs[verb](...numbers.map(Number))));
