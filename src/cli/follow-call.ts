import type { RunEvent } from "../store/records/event.ts";
import type { UnderWay } from "../store/records/under-way.ts";
import type { FollowingChecks } from "../views/api.ts";
import { duration } from "../views/quantities.ts";
import { trailLine } from "./render/event.ts";
import { reminderLine, renderUnderWay, TIMED_AFTER_MS, wordUnderWay } from "./render/under-way.ts";
import { LiveRegion } from "./terminal/live-region.ts";
import type { Output } from "./terminal/output.ts";

interface Showing {
  /** Which events go in the trail. By default, none. */
  isShown?: (event: RunEvent) => boolean;
  /** What a slow call is said to be doing between checks. Left out where it may use the terminal. */
  doing?: string;
}

/** Shows a call that no supervisor serves: its setup and checks as they run, and its events. */
export async function followCall<T>(
  screen: Output,
  { isShown, doing }: Showing,
  call: (following: FollowingChecks) => Promise<T>,
): Promise<T> {
  const startedAt = performance.now();
  let underWay: UnderWay[] = [];
  const otherwise = (): string[] => {
    const ms = performance.now() - startedAt;
    return doing && underWay.length === 0 && ms >= TIMED_AFTER_MS
      ? [`${doing}, ${duration(ms)}`]
      : [];
  };
  const region = new LiveRegion(screen, {
    lines: (rows) => [
      ...underWay.flatMap((each) => renderUnderWay(each, screen, { rows, now: Date.now() })),
      ...otherwise().map((text) => `▸ ${text}`),
    ],
    reminder() {
      const now = Date.now();
      const texts = [...underWay.map((each) => wordUnderWay(each, now)), ...otherwise()];
      return texts.map((text) => reminderLine(text, screen, now));
    },
  });
  try {
    return await call({
      onEvent(event) {
        if (isShown?.(event)) region.printAbove(trailLine({ ...event, task: null }, screen));
      },
      onUnderWay(latest) {
        underWay = latest;
      },
    });
  } finally {
    region.close();
  }
}
