import type { Reader } from "../store/reader.ts";
import { isLive } from "../store/records/agent.ts";
import type { Task } from "../store/records/task.ts";
import type { UnderWay } from "../store/records/under-way.ts";
import { TIME_PARTS, type TimePart } from "./time-parts.ts";
import type { TimeTally } from "./time-tally.ts";
import type { RunView, TimeSpent } from "./views.ts";

const PAGE = 1000;
const PART_OF: Record<UnderWay["kind"], TimePart> = {
  copy: "muster",
  setup: "setup",
  check: "checks",
};

/** Reads only the events that `tally` has not had. */
export async function timeOf(
  reader: Reader,
  {
    run,
    status,
    elapsedMs,
    lastEvent,
  }: Pick<RunView, "run" | "status" | "elapsedMs" | "lastEvent">,
  tasks: readonly Task[],
  tally: TimeTally,
): Promise<TimeSpent> {
  for (let after = tally.seq; after < lastEvent; after += PAGE) {
    for (const event of await reader.events(run, after, PAGE)) tally.add(event);
  }
  if (status !== "running") return tally.spent(elapsedMs);
  const underWay = new Set(tasks.flatMap(partsUnderWay));
  const doing = TIME_PARTS.find((part) => underWay.has(part));
  return tally.spent(elapsedMs, { now: await reader.time(), doing });
}

/** The log tells of these only when they end. */
function partsUnderWay({ lease, worker, reviewers, underWay = [] }: Task): TimePart[] {
  if (lease.holder === null) return [];
  const ofAgents = [worker, ...reviewers].flatMap(({ attempt }): TimePart[] => {
    if (!isLive(attempt) || attempt.activity === null) return [];
    return [attempt.activity.kind === "tool" ? "commands" : "model"];
  });
  return [...ofAgents, ...underWay.map(({ kind }) => PART_OF[kind])];
}
