import type { PaneRecord } from "../../panes/record.ts";
import { oneLine } from "../../printable.ts";

export function renderPaneRecord({ pane, agent, to, detail }: PaneRecord): string[] {
  const why = to === "blocked" && detail ? `: ${detail}` : "";
  return [oneLine(`${pane}${agent ? ` (${agent})` : ""} is ${to}${why}`)];
}
