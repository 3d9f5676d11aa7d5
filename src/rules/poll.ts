// What one look at an open pull request means. All of it is pure.

import type { CiResult, PullRequest, Remark } from "../forge/forge.ts";
import { durationMs } from "../settings/duration.ts";
import { goalOf, roundsAllowed, USUAL_POLL } from "../settings/following.ts";
import type { Settings } from "../settings/settings.ts";
import type { MovedBase, Polling, PullRequestRecord } from "../store/records/pull-request.ts";
import { firstLine, someOf } from "../text.ts";

/** A forge starts CI some seconds after a push, so a head with no results is given this long. */
const CI_STARTS_WITHIN_MS = 10_000;
const LONGEST_BACKOFF_MS = 300_000;
/** What is beyond this comes in the next round. */
const MOST_IN_A_ROUND = 100;

/** What the forge shows of the head that Muster pushed. */
export interface Sighting {
  pullRequest: PullRequest;
  /** Without Muster's own status. */
  results: CiResult[];
  /** From those who are heard. */
  remarks: Remark[];
  /** Set if the forge finds a conflict, and the head lacks the base's tip. */
  conflict: MovedBase | undefined;
}

export interface Feedback {
  red: CiResult[];
  remarks: Remark[];
  conflict: (MovedBase & { id: string }) | undefined;
}

type Meaning =
  | { kind: "round"; feedback: Feedback }
  /** `unchanged`: the worker has heard of these red results, and left the head as it was. */
  | { kind: "ask"; feedback: Feedback; cause: "rounds" | "unchanged" }
  /** `isSettling`: it looks green, which a later poll must confirm. */
  | { kind: "wait"; reason: string; isGreen?: boolean; isSettling?: boolean }
  | { kind: "green" }
  | { kind: "merge" };

interface Circumstances {
  record: PullRequestRecord;
  polling: Polling;
  settings: Settings;
  now: number;
}

export function meaningOf(sighting: Sighting, circumstances: Circumstances): Meaning {
  const { record, settings } = circumstances;
  const feedback = newFeedback(sighting, record);
  const unchanged = sighting.results.filter(
    ({ id, state }) =>
      state === "red" && record.heard.includes(id) && !record.passedOver?.includes(id),
  );
  const all = { ...feedback, red: [...unchanged, ...feedback.red] };
  if (callsForWork(feedback)) {
    return record.rounds < roundsAllowed(settings)
      ? { kind: "round", feedback }
      : { kind: "ask", feedback: all, cause: "rounds" };
  }
  if (unchanged.length > 0) return { kind: "ask", feedback: all, cause: "unchanged" };
  const reason = whyNotGreen(sighting, record);
  return reason === undefined ? onceGreen(sighting, circumstances) : { kind: "wait", reason };
}

function newFeedback(sighting: Sighting, record: PullRequestRecord): Feedback {
  const { pullRequest, results, remarks, conflict } = sighting;
  const known = new Set([...record.heard, ...(record.passedOver ?? [])]);
  const fresh = <Item extends { id: string }>(items: Item[]): Item[] =>
    items.filter(({ id }) => !known.has(id)).slice(0, MOST_IN_A_ROUND);
  const conflicts = conflict ? [{ ...conflict, id: `conflict:${pullRequest.head}` }] : [];
  return {
    red: fresh(results.filter(({ state }) => state === "red")),
    remarks: fresh(remarks.filter(saysAnything)),
    conflict: fresh(conflicts)[0],
  };
}

function saysAnything({ text, verdict }: Remark): boolean {
  return text.trim() !== "" || verdict === "changes-requested";
}

/** The words of an approval go along with a round, and start none. */
function callsForWork({ red, remarks, conflict }: Feedback): boolean {
  const isAsked = remarks.some(({ verdict }) => verdict !== "approved");
  return red.length > 0 || isAsked || conflict !== undefined;
}

/** In words that follow "waiting for". */
function whyNotGreen(sighting: Sighting, { hasCi }: PullRequestRecord): string | undefined {
  const { pullRequest, results, remarks } = sighting;
  const named = (isWanted: (result: CiResult) => boolean): string =>
    someOf(
      results.filter(isWanted).map(({ name }) => firstLine(name, 60)),
      3,
    );
  if (pullRequest.hasConflict) return `the conflict with ${pullRequest.base} to be gone`;
  const ci = ciStateOf(results, hasCi);
  if (ci === "red") return `CI to pass: ${named(({ state }) => state === "red")}`;
  const held = named(({ isHeld }) => isHeld === true);
  if (held !== "") return `a maintainer to let CI run: ${held}`;
  if (ci === "pending") return results.length === 0 ? "CI to start" : "CI to finish";
  const objectors = authorsWho("changes-requested", remarks);
  return objectors.length > 0 ? `${someOf(objectors, 3)} to review it again` : undefined;
}

/** Jobs appear one after another, so green counts only once a later poll has found it too. */
function onceGreen(
  { pullRequest, results }: Sighting,
  { polling: { greenSince }, settings, now }: Circumstances,
): Meaning {
  const settleMs = results.length === 0 ? CI_STARTS_WITHIN_MS : 0;
  if (greenSince === undefined || Math.abs(now - greenSince) < settleMs)
    return {
      kind: "wait",
      reason: "any CI that has yet to start",
      isGreen: true,
      isSettling: true,
    };
  if (goalOf(settings) === "green") return { kind: "green" };
  if (!settings.merge) return { kind: "wait", reason: "a person to merge it", isGreen: true };
  if (pullRequest.isDraft)
    return { kind: "wait", reason: "a person to mark the draft as ready", isGreen: true };
  return { kind: "merge" };
}

export function ciStateOf(results: readonly CiResult[], hasCi = false): PullRequestRecord["ci"] {
  const states = results.map(({ state }) => state);
  if (states.length === 0) return hasCi ? "pending" : "none";
  if (states.includes("red")) return "red";
  return states.includes("pending") ? "pending" : "green";
}

export function reviewStateOf(remarks: readonly Remark[]): PullRequestRecord["review"] {
  if (authorsWho("changes-requested", remarks).length > 0) return "changes-requested";
  return authorsWho("approved", remarks).length > 0 ? "approved" : "none";
}

/** Each reviewer's last verdict stands. */
export function authorsWho(wanted: Remark["verdict"], remarks: readonly Remark[]): string[] {
  const last = new Map(
    remarks.filter(({ verdict }) => verdict).map((it) => [it.author, it.verdict]),
  );
  return [...last].filter(([, verdict]) => verdict === wanted).map(([author]) => author);
}

/** How long until the next poll, after so many have failed. */
export function pollDelayMs({ poll = USUAL_POLL }: Settings, failures = 0): number {
  const usual = durationMs(poll);
  return Math.max(usual, Math.min(usual * 2 ** (failures - 1), LONGEST_BACKOFF_MS));
}
