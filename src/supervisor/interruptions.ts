import type { Engine } from "../engine/engine.ts";
import { lookingWhile } from "../engine/looking.ts";
import type { Reader } from "../store/reader.ts";

/** While `work` runs, a stop or a withdrawal from any process ends the steps that it concerns. */
export function heedingStops<T>(engine: Engine, run: string, work: () => Promise<T>): Promise<T> {
  const look = async (): Promise<void> => {
    if (engine.leases.size > 0)
      await engine.store.read((reader) => abortSuperseded(engine, reader, run));
  };
  return lookingWhile(engine, run, look, work);
}

/** Ends this process's steps on the run's tasks that have been stopped or withdrawn. */
export async function abortSuperseded(
  { leases, presence }: Engine,
  reader: Reader,
  run: string,
): Promise<void> {
  for (const { id, epoch } of await reader.epochs(run, presence.id)) {
    leases.get(`${run}/${id}`)?.abortUnless(epoch);
  }
}
