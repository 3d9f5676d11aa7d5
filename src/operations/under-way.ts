import type { TaskAccess } from "../effects.ts";
import { lookingWhile } from "../store/changes.ts";
import type { FollowingChecks } from "../views/api.ts";
import { underWayOf } from "../views/run-view.ts";

const MOST_EVENTS = 10_000;

/** For work that no supervisor does. Tells of its events past `after`, and of its checks. */
export function tellingWhile<T>(
  { effects, run, task }: TaskAccess,
  after: number,
  { onEvent, onUnderWay }: FollowingChecks,
  work: () => Promise<T>,
): Promise<T> {
  let seen = after;
  const look = async (): Promise<void> => {
    const { events, latest, now } = await effects.store.read(async (reader) => ({
      events: await reader.events(run.id, seen, MOST_EVENTS),
      latest: await reader.findTask(run.id, task.id),
      now: await reader.time(),
    }));
    for (const event of events) onEvent?.(event);
    seen = events.at(-1)?.seq ?? seen;
    onUnderWay?.(latest ? underWayOf(latest, now) : []);
  };
  return lookingWhile(effects, run.id, look, work).finally(look);
}
