import type { Failure } from "./model.ts";

const MOST_TRIES = 8;
const FIRST_DELAY_MS = 500;
const LONGEST_DELAY_MS = { transient: 30_000, "rate-limit": 60_000 };

/**
 * How long to wait before the next try, or undefined when there should be none.
 * `tries` counts the tries that have failed in a row, from 1. `random` is like `Math.random`.
 */
export function retryDelayMs(
  failure: Failure,
  tries: number,
  random: () => number,
): number | undefined {
  const { kind, retryAfterMs = 0 } = failure;
  if (kind !== "transient" && kind !== "rate-limit") return undefined;
  if (kind === "transient" && tries >= MOST_TRIES) return undefined;
  const doubled = Math.min(FIRST_DELAY_MS * 2 ** (tries - 1), LONGEST_DELAY_MS[kind]);
  // Agents that failed together should not all come back together.
  const spread = Math.round(doubled * (1 - random() / 4));
  return retryAfterMs > 0 ? retryAfterMs : spread;
}
