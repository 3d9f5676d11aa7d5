import { shortDuration } from "./quantities.ts";
import type { TimeSpent } from "./views.ts";

export type TimePart = keyof TimeSpent;

const LABELS: Record<TimePart, string> = {
  model: "model",
  commands: "commands",
  setup: "setup",
  checks: "checks",
  provider: "waiting on the provider",
  people: "waiting on people",
  forge: "waiting on the pull request",
  idle: "not running",
  muster: "Muster",
};

/** A moment belongs to the first of these that went on in it. */
export const TIME_PARTS = Object.keys(LABELS) as readonly TimePart[];

/** Less than this would be shown as 0.0s. */
const LEAST_SHOWN_MS = 50;

export function shownParts(time: TimeSpent): { part: TimePart; label: string; ms: number }[] {
  const parts = TIME_PARTS.map((part) => ({ part, label: LABELS[part], ms: time[part] }));
  return parts.filter(({ ms }) => ms >= LEAST_SHOWN_MS);
}

export function describeTime(time: TimeSpent): string {
  return shownParts(time)
    .map(({ label, ms }) => `${label} ${shortDuration(ms)}`)
    .join(", ");
}
