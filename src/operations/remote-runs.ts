// What the operations do besides, for a run that the fleet serves through a remote.

import { existsSync } from "node:fs";
import type { TaskAccess } from "../effects.ts";
import { isRefusal, MusterError, messageOf } from "../errors.ts";
import { bringIn, clearRemote, pinBase, sendOut, type Transfer } from "../fleet/transfers.ts";
import { noteTrouble } from "../rules/waits.ts";
import { landAndPropose, withoutLease } from "../stages/deliver.ts";
import type { Run } from "../store/records/run.ts";
import { hasLanded, ROOT } from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import type { Presence } from "../supervisor/lease.ts";
import { RemoteError } from "../workspace/remote.ts";
import type { Context } from "./context.ts";
import { setupCacheOf } from "./real-effects.ts";

/** Undefined on any machine but the one that started the run. */
function atOrigin(
  { engine, env, signal }: Context,
  run: Run,
  hurry = signal,
): Transfer | undefined {
  const { remote, checkout } = run;
  if (remote?.origin !== engine.process.home || !existsSync(checkout)) return undefined;
  return { run, url: remote.url, checkout, env, hurry };
}

/** Leaves a new run to the fleet, and gives what the person should know of that. */
export async function startRemote(context: Context, run: Run, remote: string): Promise<string[]> {
  const { store, process } = context.engine;
  if (store.jobs === undefined) {
    throw new MusterError(
      "input",
      "--remote needs the store on PostgreSQL. Set MUSTER_DATABASE_URL.",
    );
  }
  run.remote = { url: await pinBase(run, remote, context.env), origin: process.home };
  await sendFromOrigin(context, run).catch((error) =>
    Promise.reject(new MusterError("input", messageOf(error))),
  );
  const machines = await store.read((reader) => reader.machines());
  return machines.length > 0
    ? []
    : ["No machine is serving this store yet. Start one with `muster worker`."];
}

/** Before a run is set going. */
export async function sendFromOrigin(context: Context, run: Run): Promise<void> {
  const transfer = atOrigin(context, run);
  if (transfer !== undefined) await sendOut(transfer);
  if (!run.remote?.isCleared) return;
  if (transfer === undefined) {
    const text = `\`muster gc\` took this run's work off the remote. Go on from ${run.remote.origin}, which has it.`;
    throw new MusterError("refused", text);
  }
  await changeRemote(context, run, { isCleared: false });
}

/**
 * `root` as seen from a checkout that has its work. A run with a remote is first brought into the
 * checkout that it started from, or else into the current one.
 */
export async function broughtIn(
  context: Context,
  run: Run,
  hurry = context.signal,
): Promise<TaskAccess> {
  const { engine, env, home, signal } = context;
  if (run.remote === undefined) return withoutLease(engine, run.id, { signal });
  const { url } = run.remote;
  const transfer = atOrigin(context, run, hurry) ?? {
    run,
    url,
    env,
    hurry,
    checkout: await context.checkout(),
  };
  const root = await engine.store.read((reader) => reader.findTask(run.id, ROOT));
  const everything = root === undefined || !hasLanded(root);
  const effects = await bringIn(engine, transfer, {
    everything,
    cacheDirectory: setupCacheOf(home),
  });
  return withoutLease(effects, run.id, { signal, hurry, checkout: transfer.checkout });
}

/**
 * Once for each end of the run, its branch arrives at its origin, and `--land` and `--pr` act. That
 * is recorded last, so the next look at the run repeats what a crash cut off.
 */
export async function arrive(
  context: Context,
  run: Run,
  hurry: AbortSignal,
  onFetch?: () => void,
): Promise<void> {
  if (run.discard !== undefined) return;
  const { store, presence } = context.engine;
  const root =
    atOrigin(context, run) && (await store.read((reader) => reader.findTask(run.id, ROOT)));
  const endedAt = root?.endedAt;
  if (!root || !endedAt || endedAt === run.remote?.arrivedFor) return;
  onFetch?.();
  try {
    const here = await broughtIn(context, run, hurry);
    await presence.during(async () => {
      if (!(await store.write(run.id, (tx) => claimArrival(tx, presence, endedAt)))) return;
      try {
        await landAndPropose(here);
        await changeRemote(context, run, { arrivedFor: endedAt });
      } finally {
        await changeRemote(context, run, { arriving: undefined });
      }
    });
  } catch (error) {
    if (!(isRefusal(error) || error instanceof RemoteError)) throw error;
    if (error instanceof RemoteError && hasLanded(root)) {
      const text = `Run ${run.id} is done, but its branch cannot be fetched. \`muster status ${run.id}\` tries again.`;
      throw new MusterError("failed", `${text}\n${error.message}`);
    }
    await store.write(run.id, (tx) => noteTrouble(tx, error.message));
  }
}

/** Of two processes that look at the run together, only one lands it. */
async function claimArrival(
  tx: Transaction,
  presence: Presence,
  endedAt: number,
): Promise<boolean> {
  const { remote } = tx.run;
  if (!remote || remote.arrivedFor === endedAt) return false;
  if (await presence.isAlive(tx, remote.arriving ?? null)) return false;
  remote.arriving = presence.id;
  return true;
}

function changeRemote(
  { engine }: Context,
  { id }: Run,
  changed: Partial<Run["remote"]>,
): Promise<void> {
  return engine.store.write(id, ({ run }) => {
    run.remote &&= { ...run.remote, ...changed };
  });
}

/** The origin first takes in all that a resume would need. */
export async function clearRemoteRefs(context: Context, run: Run): Promise<void> {
  const transfer = atOrigin(context, run);
  if (transfer === undefined) return;
  await bringIn(context.engine, transfer, {
    everything: true,
    cacheDirectory: setupCacheOf(context.home),
  });
  await changeRemote(context, run, { isCleared: true });
  await clearRemote(transfer);
}
