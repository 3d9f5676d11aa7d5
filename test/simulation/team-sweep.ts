// One team run with a conflict, a question and a hold, crashed at a chosen point.
import assert from "node:assert/strict";
import { bash, modelOf } from "./model.ts";
import { sweep } from "./sweep.ts";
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
async function play(crashAt: number[]) {
  const world = new World(1);
  world.model = modelOf(world, choose);
  const crashes = world.crashAt(crashAt);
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
  return crashes;
}

export const sweepTeam = (start, stride) => sweep({ play }, start, stride);
