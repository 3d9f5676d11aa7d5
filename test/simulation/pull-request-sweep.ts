// One pull request from its opening to its merge, crashed at a chosen point.
import assert from "node:assert/strict";
import { WRITES } from "./forge.ts";
import { bash, modelOf } from "./model.ts";
import { World } from "./world.ts";

const isAtWrite = (label) => WRITES.includes(label.replace(/^\w+ /, ""));

/** It adds a word for the ask and for each round, and again if that may not have happened. */
function choose({ news, next }) {
  if (/conflicts|not accepted/.test(news)) return [bash("mend")];
  const isAsked = /^# Task|has come back|Outcome unknown/.test(news);
  return isAsked ? [bash(`add shared w${next()}`)] : `RESULT-${next()}.`;
}

/** Red CI, then a review, then a colleague's push, and then a conflict: each once the last is met. */
function actOn({ forge, updates }) {
  const hasShown = () =>
    forge.statuses.some((it) => it.commit === forge.tip && it.state === "green");
  const doings = [
    [1, () => forge.remark("colleague")],
    [2, () => forge.pushAsColleague()],
    [2, () => updates.move(["shared"])],
  ];
  let firstHead: string;
  forge.isRed = (commit) => {
    firstHead ??= commit;
    return commit === firstHead;
  };
  forge.beforeLook = () => {
    if (forge.comments.length === doings[0]?.[0] && hasShown()) doings.shift()[1]();
  };
}

/** `crashAt` holds the number of the point at which each supervisor in turn dies. */
async function crashRun(crashAt: number[]) {
  const world = new World(1);
  world.model = modelOf(world, choose);
  actOn(world);
  const crashes = world.crashAt(crashAt);
  await world.start({ pr: true, merge: true, poll: "1s", review: false }, []);
  const { status, files, events } = await world.finish();
  const { forge } = world;
  forge.checkNothingDoubled();
  assert.equal(status, "done");
  assert.deepEqual([forge.pullRequests.length, forge.comments.length], [1, 3]);
  assert.deepEqual(forge.merges, [forge.tip]);
  assert.match(files.shared, /^p\d/m, "The base's change is missing.");
  const told = events.filter(({ kind, text }) => kind === "message" && /has come back/.test(text));
  assert.equal(told.length, 2, "Feedback was told twice, or never.");
  return crashes;
}

/**
 * Crashes at every `stride`th point from `start`, counted from the first push. After a crash at a
 * write to the forge, it also crashes again at each point of the recovery, up to the next model call.
 */
export async function sweepPullRequest(start: number, stride: number, only?: "writes") {
  const [all] = (await crashRun([])).points;
  const tally = { points: 0, covered: 0, recoveryPoints: 0, recoveryCovered: 0, writes: [] };
  const run = (crashAt) =>
    crashRun(crashAt).catch((cause) =>
      Promise.reject(new Error(`At ${crashAt} (${all[crashAt[0]]}): ${cause.message}`, { cause })),
    );
  for (let first = all.indexOf("before push") + start; first < all.length; first += stride) {
    const label = all[first];
    if (only && !(isAtWrite(label) && all.indexOf(label) === first)) continue;
    const { points, left } = await run([first]);
    tally.points += 1;
    tally.covered += 1 - left.length;
    if (isAtWrite(label)) tally.writes.push(label);
    if (only || !isAtWrite(label)) continue;
    const recovery = points[1].indexOf("before model call") + 1 || points[1].length;
    tally.recoveryPoints += recovery;
    for (let second = 0; second < recovery; second++)
      tally.recoveryCovered += 1 - (await run([first, second])).left.length;
  }
  return tally;
}
