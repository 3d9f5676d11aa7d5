// An agent waits for this at every tool call, so it imports little until there is work to do.

import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { MusterError } from "../../errors.ts";
import { HOOK_AGENTS, readHookEvent } from "../../panes/hook-events.ts";
import { startedPane, surroundingPane } from "../../panes/naming.ts";
import { homeOf, storeFileOf } from "../../settings/home.ts";
import { peek } from "../../store/peek.ts";
import { checkoutAt } from "../checkout-at.ts";
import { EXIT, reportError } from "../exit.ts";
import type { Context } from "../invocation.ts";
import { readStdin } from "../stdin.ts";

/** For a store that stays locked, or a stdin that never ends. */
const LIMIT_MS = 4000;
/** An event can hold all that a tool wrote or printed. */
const MAX_EVENT_BYTES = 16 * 1024 * 1024;

/** Any output would reach the agent's context, and exit code 2 would refuse its call. */
export async function hook(
  context: Context,
  _: object,
  name?: string,
  json?: string,
): Promise<number> {
  try {
    await Promise.race([take(context, name, json), sleep(LIMIT_MS)]);
  } catch (error) {
    if (context.env.MUSTER_DEBUG === "1") reportError(error, context.stderr, context.env);
  }
  return EXIT.ok;
}

async function take({ cwd, env }: Context, name?: string, json?: string): Promise<void> {
  const agent = HOOK_AGENTS.find((known) => known === name?.toLowerCase());
  if (agent === undefined) throw new MusterError("input", "A hook is for claude or codex.");
  const event = readHookEvent(JSON.parse(json ?? (await readStdin("event", MAX_EVENT_BYTES))));
  const home = homeOf(env);
  if (event === undefined || !(env.MUSTER_DATABASE_URL || existsSync(storeFileOf(home)))) return;

  const started = startedPane(env);
  const checkout = started ? undefined : checkoutAt(event.folder ?? cwd, env);
  if (!started && !(checkout && (await peek(env, checkout)).checkout)) return;
  const unplaced = { backend: "hook", server: agent, pane: event.conversation ?? agent };
  const key = started ?? surroundingPane(env) ?? unplaced;
  const { applyHook } = await import("../../operations/hook.ts");
  await applyHook({ agent, event, key, checkout }, env);
}

// `main.ts` calls it by name, since no default export comes through from the bundle.
export default hook;
