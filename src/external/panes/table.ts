import type { PaneState } from "../../records/pane.ts";

export type PaneAction = "raise" | "clear" | "nothing" | "look-again" | "poll";

/** The one table, for every backend. */
export function actionOf(to: PaneState, isRaised: boolean): PaneAction {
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
