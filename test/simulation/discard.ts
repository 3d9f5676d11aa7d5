// A person who discards the run, in a process that crashes and freezes as a supervisor does.
import assert from "node:assert/strict";
import { clearAway, stopForGood } from "../../src/supervisor/discard.ts";

const RETRY_MS = 2000;

const wordsIn = (files) => Object.values(files).flatMap((text) => text.match(/\bw\d+\b/g) ?? []);

/** Discards the run, and does so again after each crash. */
export async function discard(world) {
  const process = await world.spawn();
  const { engine } = process;
  const [run] = world.ledger.records("runs");
  const again = () => {
    if (process.isAlive) world.time.after(RETRY_MS, again);
    else if (!world.ledger.records("runs")[0].discard?.isFinished) void discard(world);
  };
  world.time.after(RETRY_MS, again);
  try {
    const { signal } = new AbortController();
    await stopForGood(engine, run, signal);
    const work = workIn(world);
    await clearAway(engine, run.id, await engine.repository(run), signal);
    checkCleared(world, work);
  } catch (error) {
    world.fault ??= error;
  }
  await engine.openShells.closeAll();
  process.isAlive = false;
}

/** What the stopped run has that a discard deletes: its branches, and the words in its workspaces. */
function workIn({ git, ledger }) {
  const unlanded = ledger
    .records("tasks")
    .filter(({ stage, files }) => stage.ending.status !== "done" && files?.workspace === "ready");
  return {
    tips: [...git.refs].filter(([ref]) => ref.startsWith("refs/heads/muster/")),
    words: unlanded.flatMap(({ id, files }) => {
      const given = wordsIn(git.filesOf(files.shared)).concat(wordsIn(git.filesOf(files.base)));
      return wordsIn(git.disk.get(`work/${id}`) ?? {}).filter((word) => !given.includes(word));
    }),
  };
}

function checkCleared({ git, ledger }, { tips, words }) {
  const [run] = ledger.records("runs");
  const kept = [...git.refs].filter(([ref]) => ref.includes("/discarded/")).map(([, id]) => id);
  for (const [ref, tip] of tips) {
    assert(!git.refs.has(ref), `${ref} outlives its discard.`);
    assert(kept.includes(tip), `${ref} was deleted, and its tip is on no ref.`);
  }
  const saved = new Set(kept.flatMap((commit) => wordsIn(git.filesOf(commit))));
  for (const word of words) assert(saved.has(word), `A discard deleted the work ${word}.`);
  const { commit } = run.discard;
  assert(commit === null ? kept.length === 0 : kept.includes(commit), "Its commit is on no ref.");
  assert.deepEqual([...git.disk.keys()], [], "A copy outlives its discard.");
  assert(
    ledger.records("tasks").every(({ stage }) => stage.kind === "ended"),
    "A task of a discarded run can move.",
  );
}

/** Whatever a person sends or resumes afterwards. */
export function checkStaysDiscarded(events) {
  const at = events.findIndex(({ text }) => /^Run \S+ was discarded/.test(text ?? ""));
  assert(at >= 0, "A discard was never finished.");
  const later = events.slice(at).filter(({ kind }) => /started|resumed|message/.test(kind));
  assert.deepEqual(later, [], "A discarded run went on.");
}
