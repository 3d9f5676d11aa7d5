import type { Environment } from "../environment.ts";
import { supervise } from "../supervisor/supervise.ts";
import { openContext } from "./open.ts";

/** The whole life of a supervisor in the background. */
export async function serve(options: {
  run: string;
  cwd: string;
  env: Environment;
  signal: AbortSignal;
}): Promise<void> {
  const { MUSTER_HOLDER: holder, ...env } = options.env;
  const { context, close } = await openContext({
    cwd: options.cwd,
    env,
    holder,
    isOneCommand: true,
  });
  try {
    context.exporter?.follow(options.run);
    await supervise(context.engine, options.run, options.signal);
  } finally {
    await close();
  }
}
