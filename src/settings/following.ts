// What the settings say of following a pull request. A run of an earlier release has none of them.
import { MusterError } from "../errors.ts";
import type { Settings } from "./settings.ts";

export const GOALS = ["done", "green", "merged"] as const;
export const USUAL_POLL = "30s";
export const USUAL_ROUNDS = 5;

/** What its pull request must be for a run to end. `done` asks nothing of it. */
export function goalOf({ until = "done", merge }: Settings): (typeof GOALS)[number] {
  return merge ? "merged" : until;
}

export function roundsAllowed({ max_rounds = USUAL_ROUNDS }: Settings): number {
  return max_rounds;
}

/** `given` are the settings that were given just now. A standing `until` does nothing without `pr`. */
export function requireFollowingFits(settings: Settings, given: Partial<Settings>): void {
  if (goalOf(settings) === "done") return;
  const flag = settings.merge ? "--merge" : "--until";
  const clash = (other: string, reason: string): MusterError =>
    new MusterError("input", `${flag} does not go with ${other}, since ${reason}. Leave one out.`);
  if (settings.pr && settings.remote !== undefined)
    throw clash("--remote", "a fleet does not follow pull requests");
  if (settings.pr && settings.land) throw clash("--land", "the work lands on the forge");
  if (!settings.pr && (given.merge || (given.until ?? "done") !== "done")) {
    const how = "Add --pr, or for a run that has begun, open one with `muster land --pr`.";
    throw new MusterError("input", `${flag} needs a pull request. ${how}`);
  }
}
