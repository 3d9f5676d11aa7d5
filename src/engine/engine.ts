import type { Effects } from "./effects.ts";
import { OpenShells } from "./open-shells.ts";
import { Presence } from "./presence.ts";
import { Turns } from "./turns.ts";

/**
 * The effects, and the little that one process keeps in memory. None of it matters after a crash.
 */
export interface Engine extends Effects {
  presence: Presence;
  openShells: OpenShells;
  /** By `<run>/<task>`, the leases that this process holds. Null while one is being taken. */
  leases: Map<string, HeldLease | null>;
  /** For `serial_checks`. */
  checkTurns: Turns;
}

export interface HeldLease {
  /** Drops the step under way if the task has been stopped or withdrawn since it began. */
  abortUnless(epoch: number): void;
}

export function createEngine(effects: Effects): Engine {
  return {
    ...effects,
    presence: new Presence(effects),
    openShells: new OpenShells(effects.channel),
    leases: new Map(),
    checkTurns: new Turns(),
  };
}
