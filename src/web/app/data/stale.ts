// Why the page may not show how things stand. Whatever keeps a part of it fresh reports here.

import { Cell } from "./cell.ts";

export interface Staleness {
  cause: string;
  since: number;
}

/** The oldest of the troubles that last. */
export const staleness = new Cell<Staleness | null>(null);

const troubles = new Map<object, Staleness>();

/** `source` is anything that tells one reporter from another. With no cause, it is well again. */
export function reportTrouble(source: object, cause?: string): void {
  if (cause === undefined) troubles.delete(source);
  else if (!troubles.has(source)) troubles.set(source, { cause, since: Date.now() });
  staleness.value = troubles.values().next().value ?? null;
}
