// One team run with a conflict, a question and a hold, crashed at a chosen point.
import assert from "node:assert/strict";
import { bash, modelOf } from "./model.ts";
import { World } from "./world.ts";

const task = (id, more?) => ({ id, title: id, description: "Do it.", checks: ["check"], ...more });
const add = (file, word) => [bash(`add ${file} ${word}`)];

const SCRIPTS = {
  root: [
    () => [
      [
        "delegate",
        { tasks: [task("a"), task("b"), task("c", { after: ["a"], acceptance: "Done." })] },
      ],
    ],
  ],
  a: [(n) => add("shared", `a${n}`)],
  b: [(n) => add("shared", `b${n}`), () => [["ask", { question: "Which?" }]]],
  c: [(n) => [bash(`held add c c${n}`)]],
};

/** Like a careful agent, it does again under a new word what it is told may not have happened. */
function choose({ role, task, news, history, next }) {
  if (role === "Review") return [["verdict", { result: "holds", reason: "Looked." }]];
  const results = history.filter((entry) => entry.role === "tool");
  const step = results.filter(({ text }) => !text.includes("Outcome unknown")).length;
  if (/conflicts|not accepted/.test(news)) return [bash("mend")];
  return SCRIPTS[task][step]?.(next()) ?? `RESULT-${next()}.`;
}

/** `crashAt` holds the number of the point at which each supervisor in turn dies. */
export async function crashRun(crashAt: number[]) {
  const world = new World(1);
  world.model = modelOf(world, choose);
  const { points, left } = world.crashAt(crashAt);
  await world.start({ land: true, pr: true }, []);
  const { status, files, events, delivery } = await world.finish();
  const count = (kind) => events.filter((event) => event.kind === kind).length;
  assert.equal(status, "done");
  assert.match(files.shared, /^(?=.*^a\d)(?=.*^b\d)start/ms, "Work is missing from the branch.");
  assert.match(files.c, /^c\d/, "Work is missing from the branch.");
  assert.equal(count("task-ended"), 4);
  assert.equal(delivery.landings.length, 1);
  assert.deepEqual(
    world.forge.pullRequests.map(({ isDraft }) => isDraft),
    [false],
  );
  world.forge.checkNothingDoubled();
  assert(count("conflict") >= 1);
  assert.equal(events.filter(({ decision }) => decision === "question").length, 1);
  return { points, missed: left.length };
}

/**
 * Crashes at every `stride`th point from `start`, and for each, again at each point of the recovery.
 * That lasts until the next supervisor first calls the model, or else to the run's end.
 */
export async function sweep(start: number, stride: number) {
  const [all] = (await crashRun([])).points;
  const tally = { points: 0, covered: 0, recoveryPoints: 0, recoveryCovered: 0 };
  const run = (crashAt) =>
    crashRun(crashAt).catch((cause) =>
      Promise.reject(new Error(`At ${crashAt} (${all[crashAt[0]]}): ${cause.message}`, { cause })),
    );
  for (let first = start; first < all.length; first += stride) {
    const { points, missed } = await run([first]);
    const [, after] = points;
    const recovery = after.indexOf("before model call") + 1 || after.length;
    tally.points += 1;
    tally.covered += 1 - missed;
    tally.recoveryPoints += recovery;
    for (let second = 0; second < recovery; second++) {
      tally.recoveryCovered += 1 - (await run([first, second])).missed;
    }
  }
  return tally;
}
