import type { Engine } from "../engine/engine.ts";
import { Changes } from "../store/changes.ts";
import { advance } from "./advance.ts";

const POLL_MS = 250;
const AT_ONCE = 8;

/** Resolves when no task of the run is closing. Does the closing itself where nobody else is. */
export async function finishClosing(
  engine: Engine,
  run: string,
  signal: AbortSignal,
): Promise<void> {
  const changes = new Changes(
    engine.store,
    engine.clock,
    (change) => change.run === run && change.stirs,
  );
  try {
    while (!signal.aborted) {
      // A closing task that is parked waits for a child that is closing and due.
      const due = await engine.store.read(async (reader) =>
        reader.dueTasks(run, await reader.time(), AT_ONCE),
      );
      const closing = due.filter(({ stage }) => stage === "close");
      if (closing.length === 0) return;
      // Only the machine that has a workspace can end its processes and save its files.
      const workers = await engine.store.read((reader) => reader.workers());
      const unserved = closing.filter(
        ({ home }) => !workers.some((worker) => worker.home === home),
      );
      await Promise.all(unserved.map(({ id }) => advance(engine, { run, task: id, signal })));
      await changes.next(POLL_MS, signal);
    }
  } finally {
    changes.close();
  }
}
