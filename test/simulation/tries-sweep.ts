// Two tries that each remove a test, and an update that conflicts with both, crashed at a chosen point.
import assert from "node:assert/strict";
import { bash, modelOf } from "./model.ts";
import { testsIn } from "./shell.ts";
import { sweep } from "./sweep.ts";
import { World } from "./world.ts";

const ACCEPTS = { result: "holds", reason: "Looked.", accepted_changes: ["tests.txt"] };

/** Commits to the person's branch, and asks for an update until that is not refused. */
function update({ updates, time }) {
  const commit = updates.move(["shared"]);
  const ask = async () => {
    await updates.updateTo(commit);
    if (updates.asked.length === 0) time.after(100, ask);
  };
  time.after(0, ask);
}

/** `crashAt` holds the number of the point at which each supervisor in turn dies. */
async function play(crashAt: number[]) {
  const world = new World(1);
  world.model = modelOf(world, ({ role, task, news, next }) => {
    if (role === "Review") {
      if (world.accepted.size === 0) update(world);
      world.accepted.add(task);
      return [["verdict", ACCEPTS]];
    }
    if (/conflicts|not accepted/.test(news)) return [bash("mend")];
    const isAsked = /^# Task|Outcome unknown/.test(news);
    return isAsked ? [bash(`add shared w${next()}`), bash("drop tests.txt one")] : "Done.";
  });
  const crashes = world.crashAt(crashAt);
  await world.start({ tries: 2, land: true }, []);
  const { status, files, root, events, delivery } = await world.finish();
  assert.equal(status, "done");
  assert.match(files.shared, /^(?=.*^w\d)(?=.*^p\d)start/ms, "The work or the update is missing.");
  assert.deepEqual(testsIn(files), ["two", "three"]);
  assert.deepEqual(
    root.receipt.findings.map(({ path, acceptedBy }) => [path, acceptedBy]),
    [["tests.txt", "reviewer"]],
  );
  assert(events.some(({ kind }) => kind === "conflict"));
  assert.equal(delivery.landings.length, 1);
  return crashes;
}

export const sweepTries = (start, stride) => sweep({ play }, start, stride);
