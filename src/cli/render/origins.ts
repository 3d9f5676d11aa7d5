import { oneLine } from "../../printable.ts";
import type { LeftOut } from "../../project/infer.ts";
import type { Origin, Origins } from "../../store/records/origins.ts";
import { wordOrigin, wordSomeLeftOut } from "../../views/origins.ts";
import type { Page } from "../terminal/style.ts";
import type { Field } from "./fields.ts";

/** The setup and the checks, each with where it came from. */
export function commandFields({ setup, checks }: Origins, page: Page): Field[] {
  const unchecked = page.style.yellow("none, so the work will be unchecked");
  return [
    ["Setup", setup === null ? [] : originLines([setup], page)],
    ["Checks", checks.length > 0 ? originLines(checks, page) : [unchecked]],
  ];
}

export function leftOutField(leftOut: readonly LeftOut[], { style }: Page): Field {
  return ["Left out", wordSomeLeftOut(leftOut).map((line) => style.dim(oneLine(line)))];
}

function originLines(origins: readonly Origin[], { style }: Page): string[] {
  return origins.map((origin, at) => {
    const words = wordOrigin(origin);
    const before = origins[at - 1];
    const shown =
      before?.job !== undefined && wordOrigin(before) === words ? "the same job" : words;
    return (oneLine(origin.command) || "none") + (shown ? style.dim(`  (${oneLine(shown)})`) : "");
  });
}
