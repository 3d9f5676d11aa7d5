import type { Environment } from "../environment.ts";
import { MusterError } from "../errors.ts";
import { Worker, type WorkerOptions } from "../fleet/worker.ts";
import { openContext } from "./open.ts";

/** The whole life of `muster worker`. */
export async function work(cwd: string, env: Environment, options: WorkerOptions): Promise<void> {
  const { context, close } = await openContext({ cwd, env, isWorker: true });
  const { engine } = context;
  try {
    if (engine.store.jobs === undefined) {
      throw new MusterError(
        "input",
        "A worker needs the store on PostgreSQL. Set MUSTER_DATABASE_URL.",
      );
    }
    options.onNews(`Working as ${engine.process.home}, on up to ${options.slots} tasks at once.`);
    await new Worker(engine, engine.store.jobs, options).serve();
  } finally {
    await close();
  }
}
