import type { Engine } from "../engine/engine.ts";
import type { Reader } from "../store/reader.ts";

/** How soon to ask again whether the machine that has a task is still alive. */
const ASK_AGAIN_MS = 1000;

/** `againAt` says when the job should come back. */
export type Turn = "mine" | "nobody's" | { againAt: number };

/** Whether this machine should advance a task now. */
export async function whoseTurn(
  engine: Engine,
  reader: Reader,
  id: string,
  taskId: string,
): Promise<Turn> {
  const { store, presence, process } = engine;
  const run = await reader.findRun(id);
  if (run?.remote === undefined) return "nobody's";
  const now = await reader.time();
  const { jobs } = (await store.termsOf(run, reader)).settings;
  // One that is past the run's job limit is woken again when a job ends.
  const task = (await reader.dueTasks(id, now, jobs)).find((due) => due.id === taskId);
  if (task === undefined) return "nobody's";
  const later = { againAt: now + ASK_AGAIN_MS };
  if (task.wakeAt > now) return { againAt: Math.min(task.wakeAt, later.againAt) };
  if (task.holder !== presence.id && (await presence.isAlive(reader, task.holder))) return later;
  if (task.home === null || task.home === process.home) return "mine";
  for (const worker of await reader.workers()) {
    if (worker.home === task.home && (await presence.isAlive(reader, worker.id))) return later;
  }
  return "mine";
}
