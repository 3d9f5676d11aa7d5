import type { Decision } from "../records/decision.ts";

/** The page where the addressee can answer. Null, because Muster serves no web board. */
export function linkOf(_decision: Decision): string | null {
  return null;
}
