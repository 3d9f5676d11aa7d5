import type { Engine } from "../engine/engine.ts";
import { Changes } from "../store/changes.ts";

const POLL_MS = 1000;

/** While `work` runs, a stop or a withdrawal from any process ends the steps that it concerns. */
export async function heedingStops<T>(
  engine: Engine,
  run: string,
  work: () => Promise<T>,
): Promise<T> {
  const done = new AbortController();
  const changes = new Changes(
    engine.store,
    engine.clock,
    (change) => change.run === run && change.stirs,
  );
  const watch = async (): Promise<void> => {
    while (!done.signal.aborted) {
      // A look that fails is made up for by the next, or by the step's own next write.
      await abortSuperseded(engine, run).catch(() => {});
      await changes.next(POLL_MS, done.signal);
    }
  };
  const watching = watch();
  try {
    return await work();
  } finally {
    done.abort();
    await watching;
    changes.close();
  }
}

async function abortSuperseded({ leases, store, presence }: Engine, run: string): Promise<void> {
  if (leases.size === 0) return;
  for (const { id, epoch } of await store.read((reader) => reader.epochs(run, presence.id))) {
    leases.get(`${run}/${id}`)?.abortUnless(epoch);
  }
}
