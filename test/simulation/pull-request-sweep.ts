// One pull request from its opening to its merge, crashed at a chosen point.
import assert from "node:assert/strict";
import { ISSUE, WRITES } from "./forge.ts";
import { bash, modelOf } from "./model.ts";
import { sweep } from "./sweep.ts";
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
async function play(crashAt: number[], cutsOffMerge = false) {
  const world = new World(1);
  world.model = modelOf(world, choose);
  world.forge.cutsOffMerge = cutsOffMerge;
  actOn(world);
  const crashes = world.crashAt(crashAt);
  await world.start({ pr: true, merge: true, poll: "1s", review: false }, [], { issue: ISSUE });
  const { status, files, events } = await world.finish();
  const { forge } = world;
  forge.checkNothingDoubled();
  assert.equal(status, "done");
  assert.deepEqual([forge.pullRequests.length, forge.comments.length], [1, 3]);
  assert.deepEqual(forge.merges, [forge.tip]);
  assert(!forge.isIssueOpen, "The issue was left open.");
  assert.match(files.shared, /^p\d/m, "The base's change is missing.");
  const told = events.filter(({ kind, text }) => kind === "message" && /has come back/.test(text));
  assert.equal(told.length, 2, "Feedback was told twice, or never.");
  return crashes;
}

const from = "before push";

/** Only a crash at a push or a write to the forge is followed by a second one. */
export const sweepPullRequest = (start, stride) =>
  sweep({ play, from, isTwice: isAtWrite }, start, stride);

/** One crash before and one after each kind of write. The merge leaves the issue to Muster. */
export function sweepWrites(start, stride) {
  const isFirst = (all, at) =>
    isAtWrite(all[at].label) && all.findIndex(({ label }) => label === all[at].label) === at;
  const scene = { play: (crashAt) => play(crashAt, true), from, isFirst, isTwice: () => false };
  return sweep(scene, start, stride);
}
