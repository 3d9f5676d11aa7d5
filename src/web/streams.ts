import { existsSync } from "node:fs";
import type { Context as Exchange } from "hono";
import { streamSSE } from "hono/streaming";
import { MusterError } from "../errors.ts";
import type { Context } from "../operations/context.ts";
import { storedBoard } from "../operations/inspect.ts";
import { awaitsLanding } from "../operations/merged-by-hand.ts";
import { knownCheckouts } from "../operations/overview.ts";
import { findRun } from "../operations/targets.ts";
import { Changes } from "../store/changes.ts";
import type { Addressee } from "../store/records/decision.ts";
import type { Run } from "../store/records/run.ts";
import { runSummary } from "../views/run-view.ts";
import { stateOfBranches } from "../workspace/landing/merged.ts";
import type { Subject } from "./api.ts";
import { type Guarded, isStillOpen } from "./guards.ts";
import { endedIn, HOME_RUNS } from "./routes.ts";

const PAGE = 200;
const POLL_MS = 1000;
const KEEP_ALIVE_MS = 15_000;
/** A busy run commits hundreds of times a second, and a page need not hear of each. */
const EVENTS_GAP_MS = 100;
const CHANGES_GAP_MS = 400;

/** Gives messages, or "" when it looked and found nothing new. It ends when `signal` aborts. */
export type Feed = (signal: AbortSignal) => AsyncIterable<string>;

/** The feed is read only as fast as the client takes it, so a slow one holds up one page. */
export function streamOf(context: Context, exchange: Exchange<Guarded>, feed: Feed): Response {
  const { clock } = context.engine;
  exchange.header("X-Accel-Buffering", "no");
  return streamSSE(exchange, async (stream) => {
    const left = new AbortController();
    stream.onAbort(() => left.abort());
    let sentAt = 0;
    try {
      for await (const text of feed(left.signal)) {
        if (!(await isStillOpen(context.home, exchange.var))) return;
        if (text === "" && clock.steadyNow() - sentAt < KEEP_ALIVE_MS) continue;
        await stream.write(text || ": keep-alive\n\n");
        sentAt = clock.steadyNow();
      }
    } catch {
      // The client connects again, and that request is told of the fault if it lasts.
    }
  });
}

export async function eventFeed(context: Context, id: string, position: string): Promise<Feed> {
  const { store, clock } = context.engine;
  const run = await findRun(context, id);
  if (!/^\d+$/.test(position) || Number(position) > run.lastEvent) {
    const text = `A stream starts after the number of an event, here from 0 to ${run.lastEvent}.`;
    throw new MusterError("input", text);
  }
  return async function* (signal) {
    const changes = new Changes(store, clock, (change) => change.run === run.id);
    try {
      for (let after = Number(position); !signal.aborted; ) {
        const events = await store.read((reader) => reader.events(run.id, after, PAGE));
        after = events.at(-1)?.seq ?? after;
        yield events.map((event) => `id: ${event.seq}\n${messageOf(event)}`).join("");
        if (events.length === PAGE) continue;
        await clock.sleep(EVENTS_GAP_MS, signal);
        await changes.next(POLL_MS, signal);
      }
    } finally {
      changes.close();
    }
  };
}

export async function changeFeed(context: Context, role: Addressee, id?: string): Promise<Feed> {
  const { store, clock } = context.engine;
  const run = id === undefined ? undefined : (await findRun(context, id)).id;
  return async function* (signal) {
    let commits = 0;
    const changes = new Changes(store, clock, (change) => {
      if (change.run === run) commits += 1;
      return true;
    });
    const seen = new Map<string, string>();
    try {
      while (!signal.aborted) {
        const states: Partial<Record<Subject, unknown>> = {
          inbox: await lookAtInbox(context, role),
          ...(role === "facilitator" && (await lookAtRuns(context))),
          ...(run && { run: [commits, await lookAtRun(context, run)] }),
        };
        const changed: string[] = [];
        for (const [subject, found] of Object.entries(states)) {
          const state = JSON.stringify(found, withoutClock);
          if (state !== seen.get(subject)) changed.push(subject);
          seen.set(subject, state);
        }
        yield changed.length > 0 ? messageOf({ changed }) : "";
        await clock.sleep(CHANGES_GAP_MS, signal);
        await changes.next(POLL_MS, signal);
      }
    } finally {
      changes.close();
    }
  };
}

async function lookAtInbox({ engine }: Context, role: Addressee): Promise<unknown> {
  const open = await engine.store.read((reader) => reader.openDecisions({}));
  return open.filter(({ to }) => role === "facilitator" || to === role);
}

async function lookAtRuns(context: Context): Promise<Record<"home" | "ended", unknown>> {
  const board = await storedBoard(context, undefined, HOME_RUNS);
  const runs = await context.engine.store.read((reader) => reader.listedRuns(null, HOME_RUNS));
  const home = [board, await knownCheckouts(context), await lookAtBranches(context, runs)];
  return { home, ended: endedIn(board.runs) };
}

/** A run whose supervisor died changes its status with no commit. */
async function lookAtRun(context: Context, id: string): Promise<unknown> {
  const { store, presence } = context.engine;
  const run = (await store.read((reader) => reader.findRun(id))) as Run;
  const summary = await store.read((reader) => runSummary(reader, presence, run));
  const mayLand = summary.status !== "running" && existsSync(run.checkout);
  return [run.lastEvent, summary, mayLand && (await stateOfBranches(run.checkout, context.env))];
}

/** What a person does with git changes what a landing would do. */
function lookAtBranches({ env }: Context, runs: readonly Run[]): Promise<string[]> {
  const checkouts = new Set(runs.filter(awaitsLanding).map(({ checkout }) => checkout));
  return Promise.all([...checkouts].map((checkout) => stateOfBranches(checkout, env)));
}

/** The passing of time is no change. */
function withoutClock(key: string, value: unknown): unknown {
  return key === "elapsedMs" ? undefined : value;
}

function messageOf(data: unknown): string {
  return `data: ${JSON.stringify(data)}\n\n`;
}
