import { applyRecord } from "../attention/panes.ts";
import type { Environment } from "../environment.ts";
import type { HookAgent, HookEvent } from "../panes/hook-events.ts";
import type { PaneKey } from "../panes/record.ts";
import { recordOf } from "../panes/record.ts";
import { markQuestionOpen, resetOnHumanMessage } from "../rules/mode.ts";
import { homeOf } from "../settings/home.ts";
import { openStore } from "../store/open.ts";
import type { Store } from "../store/store.ts";
import { Notifier } from "./notifier.ts";

interface Hooked {
  agent: HookAgent;
  event: HookEvent;
  key: PaneKey;
  /** Undefined for a pane that Muster started, which is stored with its checkout. */
  checkout: string | undefined;
}

/** Applies an event of an agent's hook. The agent waits, so this opens only the store. */
export async function applyHook(hooked: Hooked, env: Environment): Promise<void> {
  const home = homeOf(env);
  const store = await openStore(env);
  const notifier = new Notifier(store, home, env);
  try {
    await apply(store, hooked);
  } finally {
    await notifier.close();
    await store.close();
  }
}

async function apply(store: Store, { agent, event, key, checkout: own }: Hooked): Promise<void> {
  const checkout = own ?? (await store.read((reader) => reader.findPane(key)))?.checkout;
  const { to, detail, turn, folder: workspace, subagent } = event;
  const record = recordOf({ pane: key.pane, workspace, to, agent, detail });
  if (checkout === undefined || record === undefined) return;
  await applyRecord(store, { ...key, subagent, record, checkout, source: "report" });
  // What Muster types into a pane of its own looks like a person's message.
  if (own === undefined || turn === undefined) return;
  const change = turn === "asked" ? markQuestionOpen : resetOnHumanMessage;
  await store.writeShared((writer) => change(writer, checkout));
}
