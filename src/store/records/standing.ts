// Where a pull request stands, in the words that views, the status line and notifications share.
import type { PullRequestRecord } from "./pull-request.ts";

/** As Muster last saw it. Nobody asks the forge about the pull request of a run that has ended. */
export type PullRequestView = Pick<
  PullRequestRecord,
  "url" | "number" | "state" | "ci" | "review" | "rounds"
>;

const CI = { none: undefined, pending: "CI pending", green: "CI green", red: "CI red" };
const REVIEW = { none: undefined, approved: "approved", "changes-requested": "changes requested" };

export function pullRequestView(record: PullRequestView): PullRequestView {
  const { url, number, state, ci, review, rounds } = record;
  return { url, number, state, ci, review, rounds };
}

/** Such as `#12 CI red`. */
export function wordPullRequest(pullRequest: PullRequestView): string {
  return `#${pullRequest.number} ${standingOf(pullRequest)}`;
}

/** The one fact that matters most. */
export function standingOf(pullRequest: PullRequestView): string {
  const facts = factsOf(pullRequest);
  const isCiFirst = pullRequest.ci === "red" || pullRequest.review !== "changes-requested";
  return (isCiFirst ? facts[0] : facts.at(-1)) ?? "open";
}

/** Empty for an open one of which nothing more is known. */
export function factsOf({ state, ci, review }: PullRequestView): string[] {
  return state === "open" ? [CI[ci], REVIEW[review]].filter((fact) => fact !== undefined) : [state];
}
