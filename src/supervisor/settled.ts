// A run that waits for a person has no supervisor, and so no poll. Whoever looks at it asks the forge
// instead, at most once in each `--poll`, so that nobody is asked about a pull request that is over.

import { MusterError } from "../errors.ts";
import { claimLook, endWith } from "../rules/pull-request.ts";
import type { Reader } from "../store/reader.ts";
import { ROOT } from "../store/records/task.ts";
import type { Engine } from "./lease.ts";

/** Ends each of these runs that waits for a person, if its pull request has been merged or closed. */
export async function endSettledRuns(
  engine: Engine,
  among: Parameters<Reader["openDecisions"]>[0],
  signal: AbortSignal,
): Promise<void> {
  const open = await engine.store.read((reader) => reader.openDecisions(among));
  const runs = open.flatMap(({ kind, run }) => (kind === "pull-request" && run ? run : []));
  await Promise.all(runs.map((run) => endIfSettled(engine, run, signal)));
}

async function endIfSettled(engine: Engine, id: string, signal: AbortSignal): Promise<void> {
  const { isDue, run, settings } = await engine.store.write(id, async (tx) => ({
    isDue: claimLook(tx, await tx.task(ROOT)),
    run: tx.run,
    settings: tx.settings,
  }));
  if (!isDue || run.pullRequest === undefined) return;
  const { number } = run.pullRequest;
  const seen = await engine
    .forge(run, settings, AbortSignal.abort())
    .then((forge) => forge.readPullRequest(number))
    .catch((error) => {
      // One who only looks may have no token, no network, or no checkout any more.
      if (!(error instanceof MusterError)) throw error;
    });
  if (!seen || seen.state === "open") return;
  await engine.store.write(id, async (tx) => {
    const root = await tx.task(ROOT);
    if (root.stage.kind === "follow" && root.waiting?.on === "decision")
      await endWith(tx, root, seen);
  });
  await (await import("./advance.ts")).finishClosing(engine, id, signal);
}
