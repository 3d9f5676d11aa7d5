import { setMaxListeners } from "node:events";
import { resolve } from "node:path";
import type { Environment } from "../environment.ts";
import { MusterError } from "../errors.ts";
import { faultBehind } from "../machine-faults.ts";
import type { LanguageModel } from "../model/language-model.ts";
import { homeOf } from "../settings/home.ts";
import { withWholeKeyPaths } from "../shell/hidden-paths.ts";
import { hasStore, openEmptyStore, openStore } from "../store/open.ts";
import { createEngine } from "../supervisor/lease.ts";
import { keptTallies } from "../views/time-tally.ts";
import { backgroundEnded } from "../workspace/background.ts";
import { GitError } from "../workspace/git.ts";
import type { Context } from "./context.ts";
import { Notifier } from "./notifier.ts";
import { realEffects } from "./real-effects.ts";
import { Supervisors } from "./supervisors.ts";
import { exporterFor } from "./tracing.ts";

export interface Opening {
  cwd: string;
  env: Environment;
  model?: LanguageModel;
  /** The holder id that another process has already vouched for. */
  holder?: string;
  takesJobs?: boolean;
  /** For one command, which outside a checkout has nothing to put in a store, and so makes none. */
  isOneCommand?: boolean;
}

export interface Opened {
  context: Context;
  /** Keeps the store open until `work` has settled, and words a fault of the machine behind it. */
  track<T>(work: Promise<T>): Promise<T>;
  close(): Promise<void>;
}

export async function openContext({
  cwd,
  env: given,
  model,
  holder,
  takesJobs,
  isOneCommand,
}: Opening): Promise<Opened> {
  const env = withWholeKeyPaths(given, cwd);
  const home = homeOf(env);
  const ownModel = model && (await import("../model/connect.ts")).adoptModel(model);
  let found: Promise<string> | undefined;
  const checkout = (): Promise<string> => (found ??= findCheckout(cwd, env));
  const needsStore =
    !isOneCommand || hasStore(env) || (await checkout().then(Boolean, () => false));
  const store = await (needsStore ? openStore(env, { takesJobs }) : openEmptyStore());
  const engine = createEngine(realEffects({ store, home, env, ownModel, holder }));
  const exporter = await exporterFor(engine, env);
  const closing = new AbortController();
  const { signal } = closing;
  setMaxListeners(0, signal);
  const supervisors = new Supervisors(engine, { ...env, MUSTER_HOME: home }, signal, !ownModel);
  supervisors.onServing = (run) => exporter?.follow(run);
  const notifier = new Notifier(store, home, env);
  const underWay = new Set<Promise<unknown>>();
  let closed: Promise<void> | undefined;

  const close = async (): Promise<void> => {
    closing.abort();
    await Promise.allSettled(underWay);
    await supervisors.allEnded();
    await engine.openShells.closeAll();
    await engine.channel.close();
    await exporter?.close();
    await notifier.close();
    await store.close();
    await backgroundEnded();
  };
  return {
    context: {
      engine,
      supervisors,
      exporter,
      cwd,
      env,
      home,
      signal,
      ownModel: ownModel?.name,
      checkout,
      tallyOf: keptTallies(),
    },
    track(work) {
      underWay.add(work);
      return work
        .finally(() => underWay.delete(work))
        .catch((error: unknown) => {
          const isWorded = error instanceof MusterError && !(error instanceof GitError);
          throw isWorded ? error : (faultBehind(error, home) ?? error);
        });
    },
    close: () => (closed ??= close()),
  };
}

async function findCheckout(cwd: string, env: Environment): Promise<string> {
  return (await import("../workspace/checkout.ts")).findCheckout(resolve(cwd), env);
}
