import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { idsOf, makeMeasured, median } from "../support/measured-run.ts";
import { say, write } from "../support/model-server.ts";

const CALL_MS = 1000;
const CHAINS = 4;
const ids = idsOf(16);
// Each task of a chain writes and then reports. Last, `root` reports.
const PATH_MS = ((ids.length / CHAINS) * 2 + 1) * CALL_MS;

async function runChains() {
  const requestedAt = [];
  const slow = ({ who, step }) => {
    requestedAt.push(performance.now());
    return sleep(CALL_MS, who !== "root" && step === 0 ? write(`${who}.txt`, who) : say("Done."));
  };
  const { run, plan, git } = await makeMeasured(
    Object.fromEntries(["root", ...ids].map((id) => [id, slow])),
  );
  const tasks = ids.map((id, at) => ({ id, after: at < CHAINS ? [] : [ids[at - CHAINS]] }));
  const { result, startedAt, ms } = await run(...plan(tasks));
  expect(result.status).toBe("done");
  expect(requestedAt).toHaveLength(2 * ids.length + 1);
  expect(git("diff", "--name-only", "HEAD", result.branch).split("\n")).toHaveLength(ids.length);
  return { whole: ms, started: startedAt + ms - requestedAt[0] };
}

test("how much longer 16 tasks in four chains take than their critical path", async () => {
  const runs = [await runChains(), await runChains(), await runChains()];
  const figure = (name) => {
    const ms = median(runs.map((run) => run[name]));
    return `${Math.round(ms)} ms, ${(ms / PATH_MS).toFixed(3)} times the path of ${PATH_MS} ms`;
  };
  console.log(`From the command's start to its exit, at the median of 3: ${figure("whole")}`);
  console.log(`From the first request to the exit: ${figure("started")}`);
});
