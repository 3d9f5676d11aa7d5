import { Changes } from "../store/changes.ts";
import type { Engine } from "./engine.ts";

const POLL_MS = 1000;

/**
 * While `work` runs, calls `look` whenever the run stirs, and at least once a second. A look that
 * fails is made up for by the next, or by the work's own next write.
 */
export async function lookingWhile<T>(
  { store, clock }: Engine,
  run: string,
  look: () => Promise<void>,
  work: () => Promise<T>,
): Promise<T> {
  const done = new AbortController();
  const changes = new Changes(store, clock, (change) => change.run === run && change.stirs);
  const keepLooking = async (): Promise<void> => {
    for (;;) {
      await changes.next(POLL_MS, done.signal);
      if (done.signal.aborted) return;
      await look().catch(() => {});
    }
  };
  const looking = keepLooking();
  try {
    return await work();
  } finally {
    done.abort();
    await looking;
    changes.close();
  }
}
