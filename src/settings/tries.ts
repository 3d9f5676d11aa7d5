import { MusterError } from "../errors.ts";
import { counted } from "../text.ts";
import { isOutside } from "./agent-names.ts";
import type { Settings } from "./settings.ts";

const MOST_TRIES = 16;
const RUNS_MODEL = "default";

type TrySettings = Pick<Settings, "tries" | "try_model" | "try_agent">;

export function countOfTries({ tries, try_model, try_agent }: TrySettings): number {
  return tries ?? (try_agent?.length || try_model?.length || 1);
}

/** From 1. None where the ask is done once, which `root` does itself. */
export function numbersOfTries(settings: TrySettings): number[] {
  const count = countOfTries(settings);
  return count === 1 ? [] : Array.from({ length: count }, (_, at) => at + 1);
}

/** The models that tries name for themselves. */
export function modelsOfTries({ try_model = [] }: TrySettings): string[] {
  return try_model.filter((name) => name !== RUNS_MODEL);
}

/** Who works on a task, and who reviews it. Every try has the same reviewer, so none judges itself. */
export function settingsFor(task: { try?: number }, settings: Settings): Settings {
  if (task.try === undefined) return settings;
  const { model, agent, review_model = model, review_agent = agent ?? "general" } = settings;
  const named = settings.try_model?.[task.try - 1] ?? RUNS_MODEL;
  return {
    ...settings,
    model: named === RUNS_MODEL ? model : named,
    agent: settings.try_agent?.[task.try - 1] ?? agent,
    review_model,
    review_agent,
  };
}

/** Those of each try, or else the run's own. */
export function settingsInUse(settings: Settings): Settings[] {
  const ofTries = numbersOfTries(settings).map((each) => settingsFor({ try: each }, settings));
  return ofTries.length > 0 ? ofTries : [settings];
}

/** With no model and no agent of the run's own, the first try's agent reviews them all. */
export function withReviewerOfTries(settings: Settings): Settings {
  const { model, agent, review_agent, try_agent } = settings;
  if (try_agent === undefined || (model ?? agent ?? review_agent) !== undefined) return settings;
  return { ...settings, review_agent: try_agent[0] };
}

export function requireTriesFit(settings: Settings): void {
  const fault = faultInCounts(settings) ?? faultInModels(settings) ?? faultInOthers(settings);
  if (fault !== undefined) throw new MusterError("input", fault);
}

function faultInCounts(settings: Settings): string | undefined {
  const count = countOfTries(settings);
  if (count > MOST_TRIES) return `A run takes at most ${MOST_TRIES} tries, and not ${count}.`;
  for (const noun of ["model", "agent"] as const) {
    const given = settings[`try_${noun}`]?.length ?? 0;
    if (given === 0) continue;
    if (count === 1)
      return `--try-${noun} is for two tries or more. Give it once for each, or use --${noun}.`;
    if (given !== count)
      return `There are ${count} tries, but --try-${noun} names ${counted(given, noun)}. Give it once for each try.`;
  }
  return undefined;
}

function faultInModels(settings: Settings): string | undefined {
  for (const [at, model] of (settings.try_model ?? []).entries()) {
    const { agent = "" } = settingsFor({ try: at + 1 }, settings);
    if (model !== RUNS_MODEL && isOutside(agent))
      return `Try ${at + 1} is by ${agent}, which picks its own model. Give --try-model ${RUNS_MODEL} in place of ${model}.`;
  }
  return undefined;
}

/** What tries cannot go with, and why. */
const UNFIT: Partial<Record<keyof Settings, string>> = {
  plan: "--plan, since each try makes its own plan",
  approve_plan: "--approve-plan, since each try makes its own plan",
  remote: "--remote, since a fleet brings back only one branch",
};

function faultInOthers(settings: Settings): string | undefined {
  if (countOfTries(settings) === 1) return undefined;
  const unfit = Object.entries(UNFIT).find(([key]) => settings[key as keyof Settings]);
  return unfit && `--tries does not go with ${unfit[1]}. Leave one out.`;
}
