import { isDeepStrictEqual } from "node:util";
import { closeLoneDecision, openDecision, openLoneDecision } from "../../attention/decisions.ts";
import { wake, withdrawDecision } from "../../plan/waits.ts";
import type { Decision } from "../../records/decision.ts";
import type { Pane, PaneKey, PaneRecord } from "../../records/pane.ts";
import type { Store } from "../../store/store.ts";
import { Transaction } from "../../store/transaction.ts";
import type { Writer } from "../../store/writer.ts";
import { newPane, type Sighting, type Transition, transition } from "./transition.ts";

export interface Applied extends Transition {
  /** With `from` filled in. */
  record: PaneRecord;
}

/** Puts a record through the table. A block is marked in the transaction that raises it. */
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
