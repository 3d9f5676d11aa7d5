import type { RunEvent } from "../store/records/event.ts";
import { ROOT } from "../store/records/task.ts";
import { TIME_PARTS, type TimePart } from "./time-parts.ts";
import type { TimeSpent } from "./views.ts";

const KEPT_TALLIES = 16;
/** The run's own clock is saved every few seconds, so it can fall this far short without a pause. */
const CLOCK_SLACK_MS = 15_000;

/** What a task is in the middle of. Times are counted from the run's start. */
interface Doing {
  wait?: TimePart;
  /** Since when its agent may have been calling a model. */
  modelFrom?: number;
  /** When each open tool call began. */
  calls: Map<string, number>;
}

/** Shares a run's time out among the parts of `TimeSpent`, from its log as it grows. */
export class TimeTally {
  /** The number of the last event that it takes in. */
  seq = 0;
  readonly #shares = new Shares();
  readonly #tasks = new Map<string, Doing>();
  readonly #decisions = new Set<string>();
  #lastAt: number | undefined;
  #hasEnded = false;
  #isLimited = false;

  /** One that it has had already changes nothing. */
  add(event: RunEvent): void {
    if (event.seq <= this.seq) return;
    this.seq = event.seq;
    if (!this.#hasEnded || reopens(event)) {
      const wait = this.#hasEnded ? "idle" : this.#wait();
      const part = wait === "people" || event.kind !== "run-resumed" ? wait : "idle";
      this.#shares.extend(part, this.#msUntil(event.at));
      this.#lastAt = event.at;
      this.#hasEnded = event.kind === "task-ended" && event.task === ROOT;
      this.#noteWork(event);
    }
    this.#noteWaits(event);
  }

  /** `elapsedMs` is by the run's own clock. `live` adds the time since the last event. */
  spent(elapsedMs: number, live?: { now: number; doing: TimePart | undefined }): TimeSpent {
    const time = { ...this.#shares.totals };
    if (live) {
      const part = live.doing ?? (this.#hasEnded ? "idle" : this.#wait());
      time[part] += this.#msUntil(live.now);
    }
    return withUnloggedPauses(time, elapsedMs);
  }

  /** The clock may have been set back. */
  #msUntil(at: number): number {
    return Math.max(0, at - (this.#lastAt ?? at));
  }

  #wait(): TimePart {
    const waits = new Set([...this.#tasks.values()].map(({ wait }) => wait));
    if (this.#isLimited || this.#decisions.size > 0) waits.add("people");
    return TIME_PARTS.find((part) => waits.has(part)) ?? "muster";
  }

  #noteWaits(event: RunEvent): void {
    if (event.kind === "decision-opened") this.#decisions.add(event.id);
    else if (event.kind === "decision-closed") this.#decisions.delete(event.id);
    else if (event.kind === "limit-reached") this.#isLimited = true;
    else if (event.kind === "run-resumed" || this.#hasEnded) this.#isLimited = false;
    if (this.#hasEnded) this.#tasks.clear();
    else if (event.kind === "run-resumed") {
      // What was under way was cut off, and a wait goes on.
      for (const [id, { wait }] of this.#tasks) this.#tasks.set(id, { wait, calls: new Map() });
    }
  }

  #noteWork(event: RunEvent): void {
    if (event.kind === "setup") this.#shares.claim("setup", event.ms ?? 0);
    if (event.kind === "check") this.#shares.claim(event.isSetup ? "setup" : "checks", event.ms);
    if (event.task === null) return;
    const doing = this.#doingAfter(event, this.#tasks.get(event.task) ?? { calls: new Map() });
    if (doing === undefined) this.#tasks.delete(event.task);
    else this.#tasks.set(event.task, doing);
  }

  /** What an event does not time itself is taken to have begun at its task's event before. */
  #doingAfter(event: RunEvent, doing: Doing): Doing | undefined {
    const shares = this.#shares;
    const now = shares.length;
    const { calls, modelFrom } = doing;
    const modelMs = now - (modelFrom ?? now);
    switch (event.kind) {
      case "attempt-started":
        return { calls, modelFrom: now };
      case "reply":
        shares.claim("model", event.ms ?? modelMs);
        return { calls };
      case "compacted":
        shares.claim("model", event.ms ?? modelMs);
        return { calls, modelFrom: now };
      case "retry":
        shares.claim("model", modelMs);
        return { calls, modelFrom: now + event.waitMs };
      case "tool-started":
        shares.claim("model", event.modelMs ?? 0);
        return { calls: calls.set(event.call, now) };
      case "tool-ended":
        shares.claim("commands", event.ms ?? now - (calls.get(event.call) ?? now));
        calls.delete(event.call);
        return { calls, modelFrom: now };
      case "waiting": {
        const wait = partOfWait(event.on, this.#isLimited);
        // Only the wait after a retry has an end that the log tells.
        return { calls: new Map(), wait, modelFrom: modelMs < 0 ? modelFrom : undefined };
      }
      case "attempt-ended":
        if (event.outcome === "error" || event.outcome === "stopped") {
          shares.claim("model", modelMs);
          for (const from of calls.values()) shares.claim("commands", now - from);
        }
        return undefined;
      case "checking":
      case "task-ended":
        return undefined;
      default:
        return doing;
    }
  }
}

/** Those of the runs that were asked for last. */
export function keptTallies(): (run: string) => TimeTally {
  const kept = new Map<string, TimeTally>();
  return (run) => {
    const tally = kept.get(run) ?? new TimeTally();
    kept.delete(run);
    kept.set(run, tally);
    for (const oldest of [...kept.keys()].slice(0, -KEPT_TALLIES)) kept.delete(oldest);
    return tally;
  };
}

/** Landing a run that has ended, with its checks, is no part of that run's time. */
function reopens({ kind, task }: RunEvent): boolean {
  const starts = ["message", "attempt-started", "checking", "conflict", "waiting", "task-ended"];
  return kind === "run-resumed" || (task !== null && starts.includes(kind));
}

/** The log has only the words of `describeWait`. Those of a forge are the ones with no fixed form. */
function partOfWait(on: string, isLimited: boolean): TimePart | undefined {
  if (/^(another try at |the end of the .+ rate limit$)/.test(on)) return "provider";
  const isWithinRun = /^(its tasks|an answer$|the tasks that land|decision |another try, )/.test(
    on,
  );
  return isWithinRun || isLimited ? undefined : "forge";
}

/**
 * No event marks a machine's sleep, or a crash that a message ended. But the run's clock stands
 * then, so what seems to be work beyond that clock was not.
 */
function withUnloggedPauses(time: TimeSpent, elapsedMs: number): TimeSpent {
  const { model, commands, setup, checks, provider, muster } = time;
  let excess = model + commands + setup + checks + provider + muster - elapsedMs;
  if (excess <= CLOCK_SLACK_MS) return time;
  for (const part of ["muster", "model", "commands"] as const) {
    const moved = Math.min(excess, time[part]);
    time[part] -= moved;
    time.idle += moved;
    excess -= moved;
  }
  return time;
}

/** A length of time in which each moment belongs to one part. */
class Shares {
  length = 0;
  readonly totals = Object.fromEntries(TIME_PARTS.map((part) => [part, 0])) as Record<
    TimePart,
    number
  >;
  readonly #stretches: { part: TimePart; ms: number }[] = [];

  extend(part: TimePart, ms: number): void {
    if (ms <= 0) return;
    const last = this.#stretches.at(-1);
    if (last?.part === part) last.ms += ms;
    else this.#stretches.push({ part, ms });
    this.totals[part] += ms;
    this.length += ms;
  }

  /** Gives `part` the last `ms`, but for what belongs to a part that comes before it. */
  claim(part: TimePart, ms: number): void {
    const from = this.length - Math.round(ms);
    const taken = [];
    for (
      let last = this.#stretches.at(-1);
      last && this.length > from;
      last = this.#stretches.at(-1)
    ) {
      const piece = { part: last.part, ms: Math.min(last.ms, this.length - from) };
      last.ms -= piece.ms;
      if (last.ms === 0) this.#stretches.pop();
      this.totals[piece.part] -= piece.ms;
      this.length -= piece.ms;
      taken.push(piece);
    }
    for (const piece of taken.reverse()) {
      const stays = TIME_PARTS.indexOf(piece.part) < TIME_PARTS.indexOf(part);
      this.extend(stays ? piece.part : part, piece.ms);
    }
  }
}
