import { Lanes } from "../../src/views/timeline.ts";

/** The timeline of a log. It is also asked for after each event, which must change nothing. */
export function timelineOf(events, isInterrupted) {
  const lanes = new Lanes();
  for (const [at, event] of events.entries()) {
    lanes.add({ ...event, seq: at + 1 });
    lanes.timeline(true);
  }
  return lanes.timeline(isInterrupted);
}
