// Crashes one run at each of its points, and then again during each recovery.
import assert from "node:assert/strict";

/**
 * `play(crashAt)` makes the run with each supervisor in turn dying at the point with that number,
 * checks its end, and gives what `World.crashAt` noted. This takes every `stride`th point from
 * `start`, counted from the first that is labelled `from`.
 *
 * A recovery lasts until the next supervisor first calls the model, or else to the run's end. Two
 * crashes with no commit or effect between them leave the same state, so second crashes are tried
 * once for each pair of states.
 */
export async function sweep({ play, from, isFirst, isTwice }, start: number, stride: number) {
  const [all] = (await play([])).points;
  const tally = { points: 0, covered: 0, recoveryPoints: 0, recoveryCovered: 0, labels: [] };
  const run = (crashAt) =>
    play(crashAt).catch((cause) => {
      throw new Error(`At ${crashAt} (${all[crashAt[0]].label}): ${cause.message}`, { cause });
    });
  const offset = from ? all.findIndex(({ label }) => label === from) : 0;
  assert(offset >= 0, `The run has no point "${from}".`);
  const firsts = [...all.keys()].slice(offset).filter((at) => isFirst?.(all, at) ?? true);
  const twice = newStates(all, (at) => at >= offset && (isTwice?.(all[at].label) ?? true));
  const share = (points) => points.filter((_, at) => at % stride === start);
  const once = firsts.filter((at) => !twice.includes(at));
  for (const first of [...share(once), ...share(twice)]) {
    const { points, left } = await run([first]);
    tally.points += 1;
    tally.covered += 1 - left.length;
    tally.labels.push(all[first].label);
    if (!twice.includes(first)) continue;
    const end = points[1].findIndex(({ label }) => label === "before model call");
    for (const second of newStates(points[1], (at) => end < 0 || at <= end)) {
      tally.recoveryPoints += 1;
      tally.recoveryCovered += 1 - (await run([first, second])).left.length;
    }
  }
  return tally;
}

/** The numbers of the points that are wanted, less those in the same state as the one before. */
function newStates(points, isWanted) {
  return [...points.keys()]
    .filter(isWanted)
    .filter((at, place, wanted) => points[at].changes !== points[wanted[place - 1]]?.changes);
}
