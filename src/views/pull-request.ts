import { factsOf } from "../store/records/standing.ts";
import { counted } from "../text.ts";
import type { RunSummary } from "./views.ts";

/** Such as `#12 CI green, approved, 2 rounds, waiting for a person to merge it`. */
export function describePullRequest({ pullRequest, waitingFor, status }: RunSummary): string {
  if (pullRequest === null) return waitingFor === null ? "" : `waiting for ${waitingFor}`;
  const { number, rounds, state } = pullRequest;
  const isWatched = status === "running" || status === "waiting";
  const facts = factsOf(pullRequest).join(", ");
  const parts = [
    facts && (isWatched || state !== "open" ? facts : `${facts} when last seen`),
    rounds > 0 && counted(rounds, "round"),
    waitingFor !== null && isWatched && `waiting for ${waitingFor}`,
  ];
  return `#${number} ${parts.filter(Boolean).join(", ")}`.trimEnd();
}
