// Timing the built command, for the benchmarks.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startModel } from "./model-server.ts";
import { makeMuster } from "./muster.ts";

export const idsOf = (count) => Array.from({ length: count }, (_, at) => `t${at}`);
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** A checkout and a scripted model, with commands that say how long they took. */
export async function makeMeasured(scripts, files) {
  const world = makeMuster(files);
  const model = await startModel(scripts);

  const timed = async (...args) => {
    const startedAt = performance.now();
    const result = await world.json(args);
    return { result, startedAt, ms: performance.now() - startedAt };
  };
  const run = (...more) => timed("run", "Do it", ...model.flags, "--no-review", ...more);
  const plan = (tasks) => {
    const file = join(world.root, "plan.json");
    const filled = tasks.map((task) => ({ title: task.id, description: "Do it.", ...task }));
    writeFileSync(file, JSON.stringify({ tasks: filled }));
    return ["--plan", file, "--max-tasks", `${tasks.length}`];
  };
  return { ...world, model, timed, run, plan };
}
