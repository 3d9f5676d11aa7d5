import type { VNode } from "preact";
import type { RunStatus, RunSummary, TaskStatus } from "../../../views/views.ts";

export type Tone = "accent" | "good" | "warn" | "bad" | "check" | "idle";
/** `incomplete` is a done run, some of whose tasks did not finish. */
type Status = RunStatus | TaskStatus | "incomplete";

const RING = "M8 1.8a6.2 6.2 0 1 0 0 12.4a6.2 6.2 0 1 0 0-12.4";

/** Each has its own shape, so that colour is never the only sign. */
const LOOKS: Record<Status, { word: string; tone: Tone; shape: string }> = {
  pending: { word: "Pending", tone: "idle", shape: RING },
  queued: { word: "Queued", tone: "idle", shape: `${RING}M5.5 8h5` },
  running: { word: "Running", tone: "accent", shape: "M8 2a6 6 0 1 1-6 6" },
  waiting: { word: "Waiting", tone: "warn", shape: `${RING}M6.4 5.8v4.4M9.6 5.8v4.4` },
  checking: {
    word: "Checking",
    tone: "check",
    shape: "M7 2.5a4.5 4.5 0 1 0 .01 0M10.5 10.5L14 14",
  },
  limited: { word: "Limited", tone: "warn", shape: `${RING}M8 4.8V8l2 1.5` },
  interrupted: { word: "Interrupted", tone: "warn", shape: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1" },
  done: { word: "Done", tone: "good", shape: `${RING}M5.4 8.2l1.8 1.8 3.4-3.8` },
  incomplete: { word: "Done", tone: "warn", shape: `${RING}M8 4.8v3.7M8 11v.1` },
  failed: { word: "Failed", tone: "bad", shape: "M3.5 3.5l9 9M12.5 3.5l-9 9" },
  stopped: { word: "Stopped", tone: "idle", shape: "M3.5 3.5h9v9h-9z" },
};

export function statusOfRun({ status, unfinished }: RunSummary): Status {
  return unfinished > 0 ? "incomplete" : status;
}

/** In an interrupted run, a queued task does not start by itself. */
export function statusIn(run: RunSummary, { status }: { status: TaskStatus }): Status {
  return run.status === "interrupted" && status === "queued" ? "interrupted" : status;
}

export function toneOf(status: Status): Tone {
  return LOOKS[status].tone;
}

export function hasEnded(status: Status): boolean {
  return status === "done" || status === "failed" || status === "stopped";
}

export function Mark({ status, word }: { status: Status; word?: string }): VNode {
  const look = LOOKS[status];
  const motion = status === "running" ? "turning" : "";
  return (
    <svg
      class={`mark ${look.tone} ${motion}`}
      viewBox="0 0 16 16"
      role="img"
      aria-label={word ?? look.word}
    >
      <path d={look.shape} />
    </svg>
  );
}

export function Badge({ status }: { status: Status }): VNode {
  return (
    <span class={`badge ${toneOf(status)}`}>
      <Mark status={status} />
      <span aria-hidden="true">{LOOKS[status].word}</span>
    </span>
  );
}

export function Meter({ part, whole, tone }: { part: number; whole: number; tone: Tone }): VNode {
  const share = whole > 0 ? Math.min(1, part / whole) : 0;
  return (
    <span class={`meter ${tone}`} aria-hidden="true">
      <span style={{ width: `${share * 100}%` }} />
    </span>
  );
}
