// Usage, once bundled: seeds FIRST END, or sweep START STRIDE. Prints one JSON value.
import { sweep } from "./crash-sweep.ts";
import { simulate } from "./random-run.ts";

async function seeds(first, end) {
  const tally = { seeds: 0, crashes: 0, freezes: 0, events: 0, failures: [] };
  for (let seed = first; seed < end && tally.failures.length < 1; seed++) {
    try {
      const { crashes, freezes, events } = await simulate(seed);
      tally.seeds += 1;
      tally.crashes += crashes;
      tally.freezes += freezes;
      tally.events += events.length;
    } catch (error) {
      tally.failures.push(`Seed ${seed}: ${error.message.split("\n")[0]}`);
    }
  }
  return tally;
}

const [verb, ...numbers] = process.argv.slice(2);
console.log(JSON.stringify(await { seeds, sweep }[verb](...numbers.map(Number))));
