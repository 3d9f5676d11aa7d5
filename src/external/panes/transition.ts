import type { Pane, PaneKey, PaneRecord, PaneState, Rest } from "../../records/pane.ts";
import { actionOf, type PaneAction } from "./table.ts";

/** An agent's hook runs before its screen is redrawn, so for this long the screen may be behind. */
const REDRAW_MS = 1500;

/** A record, and how it came. */
export interface Sighting extends Omit<PaneKey, "pane"> {
  record: PaneRecord;
  /** `report` is from the program in the pane. `event` and `poll` are from its backend. */
  source: "report" | "event" | "poll";
  /** Where the pane's decision belongs, unless a run started the pane. */
  checkout: string;
  subagent?: string;
}

export interface Transition {
  pane: Pane;
  /** `settle` is for the poll that makes a rest believed. */
  action: PaneAction | "settle";
}

export function newPane({ backend, server, pane }: PaneKey, checkout: string): Pane {
  return {
    backend,
    server,
    pane,
    checkout,
    run: null,
    task: null,
    state: "unknown",
    raised: null,
    polled: null,
    believed: null,
    reportedAt: null,
  };
}

/** What a sighting makes of a pane, and what is then to be done. */
export function transition(before: Pane, sighting: Sighting, now: number): Transition {
  if (isOutranked(before, sighting, now)) return { pane: before, action: "nothing" };
  const { source, record } = sighting;
  const { to } = record;
  const isActive = to === "working" || to === "blocked";
  const isChange = to !== before.state;
  const kept = isChange ? null : before.polled;
  const pane: Pane = {
    ...before,
    checkout: before.run === null ? sighting.checkout : before.checkout,
    state: to,
    polled: source === "poll" && isRest(to) ? to : kept,
    believed: isActive ? null : before.believed,
    reportedAt: source === "report" && isChange ? now : before.reportedAt,
  };
  const isConfirmed = source === "poll" && before.polled === to;
  // No poll may ever reach a pane that only reports, and no task is there to look at it again.
  const hasLeft = source === "report" && to === "gone" && before.run === null;
  if (isRest(to) && (isConfirmed || hasLeft)) {
    const action = before.believed === to ? "nothing" : "settle";
    return { pane: { ...pane, believed: to }, action };
  }
  return { pane, action: actionOf(to, before.raised !== null) };
}

function isRest(state: PaneState): state is Rest {
  return state === "idle" || state === "done" || state === "gone";
}

function isOutranked(pane: Pane, { source, record, subagent }: Sighting, now: number): boolean {
  if (source !== "report") {
    return record.to !== "gone" && pane.reportedAt !== null && now - pane.reportedAt < REDRAW_MS;
  }
  // One subagent works on while another waits for its answer.
  const isBystander = subagent !== undefined && subagent !== pane.raised?.subagent;
  return record.to === "working" && pane.raised !== null && isBystander;
}
