import type { Doing } from "../../workspace/under-way.ts";
import type { CheckedTree } from "./event.ts";

/** A copy being made, a setup or a check, which has taken a second or more and has not ended. */
export type UnderWay = Doing & {
  /** `landing` is the run's merge with the person's branch. */
  tree: CheckedTree | "workspace" | "landing";
  startedAt: number;
  /** The last that it printed, as plain text. */
  lines: string[];
};
