import { oneLine } from "../printable.ts";
import type { UnderWay } from "../store/records/under-way.ts";
import { duration } from "./quantities.ts";

export const TREES: Record<UnderWay["tree"], string> = {
  workspace: "",
  candidate: "",
  landing: " on the merge",
  "old-tests": " with the old tests",
  "new-tests": " with the new tests on the base",
  base: " on the base",
};

const COPIES: Record<UnderWay["tree"], string> = {
  workspace: "the workspace",
  candidate: "a clean copy",
  landing: "a copy of the merge",
  "old-tests": "a copy with the old tests",
  "new-tests": "a copy of the base with the new tests",
  base: "a copy of the base",
};

export function headlineOf({ kind, tree, command, startedAt }: UnderWay, now: number): string {
  const time = duration(now - startedAt);
  if (kind === "copy") return `making ${COPIES[tree]}, ${time}`;
  const where = kind === "setup" ? ` of ${COPIES[tree]}` : TREES[tree];
  return `${kind}${where}, ${time}: ${oneLine(command)}`;
}
