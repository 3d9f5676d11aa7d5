import type { RunStatus, TaskStatus } from "../../views/views.ts";
import type { Tone } from "../terminal/style.ts";

/** Each state has a sign of its own, so that colour is never the only difference. */
export const MARKS: Record<RunStatus | TaskStatus, { sign: string; tone: Tone }> = {
  pending: { sign: "·", tone: "dim" },
  queued: { sign: "○", tone: "dim" },
  running: { sign: "●", tone: "cyan" },
  checking: { sign: "◆", tone: "cyan" },
  waiting: { sign: "◇", tone: "yellow" },
  limited: { sign: "!", tone: "yellow" },
  interrupted: { sign: "‖", tone: "yellow" },
  done: { sign: "✓", tone: "green" },
  failed: { sign: "✗", tone: "red" },
  stopped: { sign: "■", tone: "yellow" },
};
