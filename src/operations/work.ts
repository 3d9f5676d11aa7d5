import type { Environment } from "../environment.ts";
import { MusterError } from "../errors.ts";
import { Machine, type MachineOptions } from "../fleet/machine.ts";
import { sandboxNotice } from "../shell/sandbox.ts";
import type { Jobs } from "../store/database.ts";
import { openContext } from "./open.ts";

/** The whole life of `muster worker`. */
export async function work(cwd: string, env: Environment, options: MachineOptions): Promise<void> {
  if (!env.MUSTER_DATABASE_URL) {
    const text = "A worker needs the store on PostgreSQL. Set MUSTER_DATABASE_URL.";
    throw new MusterError("input", text);
  }
  const { context, close } = await openContext({ cwd, env, takesJobs: true });
  const { engine } = context;
  try {
    const notice = await sandboxNotice({ sandbox: "auto" }, env);
    if (notice !== undefined) options.onNews(notice);
    await loadEffects();
    context.exporter?.followFleet();
    await new Machine(engine, engine.store.jobs as Jobs, options).serve();
  } finally {
    await close();
  }
}

/** Other commands load these on first use. A machine has time now, and its first task has none. */
function loadEffects(): Promise<unknown> {
  return Promise.all([
    import("../model/connect.ts"),
    // The smallest provider package brings the code that all of them share.
    import("@ai-sdk/openai-compatible"),
    import("../policy/judge-command.ts"),
    import("../policy/policy.ts"),
    import("../shell/bash-shell.ts"),
    import("../workspace/remote-repository.ts"),
  ]);
}
