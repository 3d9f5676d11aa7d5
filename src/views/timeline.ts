import type { Role, RunEvent } from "../store/records/event.ts";
import type { Span, Timeline } from "./board-views.ts";

type Doing = Pick<Span, "kind" | "on">;

const DOING: Record<Role, Span["kind"]> = { worker: "work", reviewer: "review" };

/** Who worked, waited and was checked when, from a run's log as it grows. */
export class Lanes {
  /** The number of the last event that they take in. */
  seq = 0;
  readonly #spans = new Map<string, Span[]>();
  #lastAt = 0;

  /** One that they have had already changes nothing. */
  add(event: RunEvent): void {
    if (event.seq <= this.seq) return;
    const lanes = this.#spans;
    if (event.at < this.#lastAt) moveBack([...lanes.values()].flat(), this.#lastAt - event.at);
    const lastAt = Math.min(this.#lastAt, event.at);
    if (event.kind === "run-resumed") {
      for (const spans of lanes.values()) change(spans, interrupt(spans, lastAt), event.at);
    } else if (event.task !== null) {
      const spans = lanes.get(event.task) ?? [];
      change(spans, doingAfter(event, openSpan(spans)), event.at);
      if (spans.length > 0) lanes.set(event.task, spans);
    }
    this.seq = event.seq;
    this.#lastAt = event.at;
  }

  timeline(isInterrupted: boolean): Timeline {
    const lanes = [...structuredClone(this.#spans)].map(([task, spans]) => ({ task, spans }));
    if (isInterrupted) for (const { spans } of lanes) interrupt(spans, this.#lastAt);
    return { lanes };
  }
}

/** No event marks the end of a wait, so it ends at the next sign of work. */
function doingAfter(event: RunEvent, now: Doing | undefined): Doing | undefined {
  switch (event.kind) {
    case "attempt-started":
      return { kind: DOING[event.role] };
    case "reply":
    case "tool-started":
    case "tool-ended":
      return now?.kind === "wait" ? { kind: DOING[event.role] } : now;
    case "attempt-ended":
      return now?.kind === DOING[event.role] ? undefined : now;
    case "waiting":
      return now?.kind === "queue" ? now : { kind: "wait", on: event.on };
    case "checking":
      return { kind: "check" };
    case "check":
      return now && { kind: "check" };
    case "accepted":
      return { kind: "queue" };
    case "sent-back":
    case "task-ended":
      return undefined;
    default:
      return now;
  }
}

/** For a clock that was set back, so that no span ends before it begins. */
function moveBack(spans: Span[], ms: number): void {
  for (const span of spans) {
    span.from -= ms;
    if (span.to !== null) span.to -= ms;
  }
}

function openSpan(spans: Span[]): Span | undefined {
  const span = spans.at(-1);
  return span?.to === null ? span : undefined;
}

function change(spans: Span[], doing: Doing | undefined, at: number): void {
  const open = openSpan(spans);
  if (open?.kind === doing?.kind && open?.on === doing?.on) return;
  if (open) open.to = at;
  if (doing) spans.push({ kind: doing.kind, on: doing.on, from: at, to: null });
}

/** Nobody works while a run is interrupted, though a wait goes on. Gives what was under way. */
function interrupt(spans: Span[], at: number): Doing | undefined {
  const open = openSpan(spans);
  if (open && open.kind !== "wait") open.to = at;
  return open;
}
