import type { FileLine } from "../../../store/records/receipt.ts";
import { Cell } from "../data/cell.ts";

/** The place in the diff that the person last asked to see. */
export interface Target {
  path: string;
  line?: FileLine;
}

export const target = new Cell<Target | null>(null);

/** Each call scrolls, even to the place of the last. */
export function goTo({ path, line }: Target): void {
  target.value = { path, line };
}

/** Before files are drawn anew, since the target's would take the scroll and the keyboard again. */
export function forgetTarget(): void {
  target.value = null;
}
