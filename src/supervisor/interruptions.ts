import type { Engine } from "../engine/engine.ts";
import { lookingWhile } from "../engine/looking.ts";

/** While `work` runs, a stop or a withdrawal from any process ends the steps that it concerns. */
export function heedingStops<T>(engine: Engine, run: string, work: () => Promise<T>): Promise<T> {
  return lookingWhile(engine, run, () => abortSuperseded(engine, run), work);
}

async function abortSuperseded({ leases, store, presence }: Engine, run: string): Promise<void> {
  if (leases.size === 0) return;
  for (const { id, epoch } of await store.read((reader) => reader.epochs(run, presence.id))) {
    leases.get(`${run}/${id}`)?.abortUnless(epoch);
  }
}
