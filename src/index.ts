import type { Environment } from "./environment.ts";
import type { LanguageModel } from "./model/language-model.ts";
import { musterOf } from "./operations/muster.ts";
import { openContext } from "./operations/open.ts";
import type { Muster } from "./views/api.ts";

export type { Environment } from "./environment.ts";
export { MusterError } from "./errors.ts";
export type { LanguageModel } from "./model/language-model.ts";
export type { Effort } from "./model/model.ts";
export type { Settings } from "./settings/settings.ts";
export type { RunEvent } from "./store/records/event.ts";
export type {
  Attachable,
  BacklogInput,
  Following,
  Muster,
  StartInput,
  Updated,
  Verification,
  VerifyInput,
} from "./views/api.ts";
export type { DecisionView, RunSummary, RunView, TaskView } from "./views/views.ts";

export interface MusterOptions {
  /** A folder of the checkout. By default, the process's. */
  cwd?: string;
  /** Where keys, settings and `MUSTER_HOME` are read, and what commands inherit. */
  env?: Environment;
  /** An AI SDK language model, for the runs that this instance starts and serves. */
  model?: LanguageModel;
}

/** Opens the store. Call `close` on the result when done. */
export async function openMuster(options: MusterOptions = {}): Promise<Muster> {
  const { cwd = process.cwd(), env = process.env, model } = options;
  const { report, watch, previewBacklog, ...muster } = musterOf(
    await openContext({ cwd, env, model }),
  );
  return muster;
}
