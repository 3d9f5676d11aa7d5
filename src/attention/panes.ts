import { isDeepStrictEqual } from "node:util";
import type { PaneKey, PaneRecord, PaneState } from "../panes/record.ts";
import { closeLoneDecision, openDecision, openLoneDecision } from "../rules/decisions.ts";
import { wake, withdrawDecision } from "../rules/waits.ts";
import type { Decision } from "../store/records/decision.ts";
import type { Pane, Rest } from "../store/records/pane.ts";
import type { Store } from "../store/store.ts";
import { Transaction } from "../store/transaction.ts";
import type { Writer } from "../store/writer.ts";

interface Applied extends Transition {
  /** With `from` filled in. */
  record: PaneRecord;
}

/** Does what `transition` says of a record. A block is marked in the transaction that raises it. */
export async function applyRecord(store: Store, sighting: Sighting): Promise<Applied> {
  const key = { backend: sighting.backend, server: sighting.server, pane: sighting.record.pane };
  const consider = (stored: Pane | undefined, now: number): Applied => ({
    ...transition(stored ?? newPane(key, sighting.checkout), sighting, now),
    record: { ...sighting.record, from: stored?.state ?? null },
  });
  for (;;) {
    const [seen, now] = await store.read((reader) =>
      Promise.all([reader.findPane(key), reader.time()]),
    );
    // Most polls and hooks say nothing new, and need not wait for the disk.
    const foreseen = consider(seen, now);
    const isSame =
      foreseen.action !== "raise" &&
      isDeepStrictEqual(foreseen.pane, seen ?? newPane(key, sighting.checkout));
    if (isSame || (seen === undefined && sighting.record.to === "gone")) return foreseen;

    const run = seen?.run ?? null;
    const change = async (writer: Writer): Promise<Applied | undefined> => {
      const stored = await writer.findPane(key);
      if ((stored?.run ?? null) !== run) return undefined;
      const applied = consider(stored, await writer.time());
      await act(writer, applied, sighting);
      return applied;
    };
    const applied = await (run === null ? store.writeShared(change) : store.write(run, change));
    if (applied !== undefined) return applied;
  }
}

/** Stores a pane afresh as a task's, so that its decisions are that task's. */
export async function adoptPane(tx: Transaction, key: PaneKey, task: string): Promise<void> {
  await forgetPane(tx, key);
  await tx.savePane({ ...newPane(key, tx.run.checkout), run: tx.run.id, task });
}

/** Withdraws the pane's decision, and forgets the pane with its block. */
export async function forgetPane(writer: Writer, key: PaneKey): Promise<void> {
  const pane = await writer.findPane(key);
  if (pane === undefined) return;
  await clear(writer, pane);
  await writer.removePane(key);
}

async function act(writer: Writer, applied: Applied, sighting: Sighting): Promise<void> {
  const { pane, action, record } = applied;
  if (pane.believed === "gone" && pane.run === null) return forgetPane(writer, pane);
  if (action === "raise") {
    const { id } = await raise(writer, pane, record);
    pane.raised = { decision: id, subagent: sighting.subagent ?? null };
  }
  if (action === "clear" || action === "settle") await clear(writer, pane);
  if (action === "look-again" || action === "settle") await wakeTask(writer, pane);
  await writer.savePane(pane);
}

async function raise(writer: Writer, pane: Pane, record: PaneRecord): Promise<Decision> {
  const who = `${record.agent ?? "The program"} in pane ${pane.pane}`;
  const request = {
    kind: "pane",
    subject: JSON.stringify([pane.backend, pane.server, pane.pane]),
    text: `${who} is waiting for you${record.detail ? `: ${record.detail}` : "."}`,
  } as const;
  return writer instanceof Transaction && pane.task !== null
    ? openDecision(writer, await writer.task(pane.task), request)
    : openLoneDecision(writer, pane.checkout, request);
}

async function clear(writer: Writer, pane: Pane): Promise<void> {
  if (pane.raised === null) return;
  const { decision } = pane.raised;
  pane.raised = null;
  await (writer instanceof Transaction && writer.run.id === pane.run
    ? withdrawDecision(writer, decision)
    : closeLoneDecision(writer, decision, null));
}

async function wakeTask(writer: Writer, pane: Pane): Promise<void> {
  if (!(writer instanceof Transaction) || pane.task === null) return;
  const task = await writer.task(pane.task);
  if (task.stage.kind === "work") wake(writer, task);
}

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

interface Transition {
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
    const isJustReported = pane.reportedAt !== null && Math.abs(now - pane.reportedAt) < REDRAW_MS;
    return record.to !== "gone" && isJustReported;
  }
  // One subagent works on while another waits for its answer.
  const isBystander = subagent !== undefined && subagent !== pane.raised?.subagent;
  return record.to === "working" && pane.raised !== null && isBystander;
}

type PaneAction = "raise" | "clear" | "nothing" | "look-again" | "poll";

/** The one table, for every backend. */
function actionOf(to: PaneState, isRaised: boolean): PaneAction {
  switch (to) {
    case "blocked":
      return isRaised ? "nothing" : "raise";
    case "working":
      return "clear";
    case "idle":
    case "done":
      return "nothing";
    case "gone":
      return "look-again";
    case "unknown":
      return "poll";
  }
}
