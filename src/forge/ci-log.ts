// The part of a CI job's log that says why it failed.
import { stripVTControlCharacters } from "node:util";
import { FAILURE } from "../shell/failure-line.ts";
import { clip } from "../text.ts";

/** A longer log is read from this far before its end. */
const MOST_READ = 4_000_000;
const LONGEST_LINE = 400;
const LINES_BEFORE = 2;
const LINES_AFTER = 10;
const GAP = "[…]";

/** GitHub and Gitea start each line with the time. GitLab may, and then adds its stream. */
const TIMESTAMP = /^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z (?:\d\d[OE][ +])?/;
/** How a runner says that a step has failed. Only its own tidying up follows. */
const STEP_FAILED =
  /^(?:##\[error\]Process completed with exit code|\s*❌\s+Failure - |ERROR: Job failed)/;
/** Where the next step starts, which for GitLab is before it says that the job has failed. */
const TIDYING = /^(?:section_start:\d+:(?:after_script|upload_|cleanup_)|Post job cleanup)/;
const STEP_STARTED = /^(?:(?:##\[group\]|::group::)Run |\s*⭐ Run |section_start:\d+:step_script)/;
const RUNNER_MARKS = /section_(?:start|end):\d+:\S*\s*|^(?:##\[(?:end)?group\]|::(?:end)?group::)/g;

/** At most about `most` characters: the first failures of the step that failed, and its end. */
export function failingPartOf(log: string, most: number): string {
  const lines = failedStepOf(log.slice(-MOST_READ).split("\n").map(plainLine))
    .map((line) => clip(line.replace(RUNNER_MARKS, "").trimEnd(), LONGEST_LINE))
    .filter((line) => line !== "");
  const backwards = [...lines.keys()].reverse();
  const kept = new Set<number>();
  let size = 0;
  const keep = (places: Iterable<number>, upTo: number): void => {
    for (const at of places) {
      const cost = kept.has(at) ? 0 : (lines[at]?.length ?? 0) + 1;
      if (size + cost > upTo) return;
      size += cost;
      kept.add(at);
    }
  };
  keep(backwards, most / 3);
  keep(aroundFailures(lines), most);
  keep(backwards, most);
  return [...kept]
    .sort((a, b) => a - b)
    .flatMap((at) => [...(at === 0 || kept.has(at - 1) ? [] : [GAP]), lines[at]])
    .join("\n");
}

/** As a terminal would leave it, where a carriage return starts the line again. */
function plainLine(raw: string): string {
  const line = stripVTControlCharacters(raw.replace(TIMESTAMP, "")).trimEnd();
  const shown = line.includes("section_") ? line.replaceAll("\r", " ") : line.split("\r").at(-1);
  return (shown ?? "").replace(/[^\P{Cc}\t]/gu, "").replace(/^section_end:\d+:\S+\s*/, "");
}

/** The whole log, if it is not of a runner that is known here. */
function failedStepOf(lines: readonly string[]): string[] {
  const failed = lines.findIndex((line) => STEP_FAILED.test(line));
  const before = failed < 0 ? lines : lines.slice(0, failed);
  const tidying = before.findIndex((line) => TIDYING.test(line));
  const work = tidying < 0 ? before : before.slice(0, tidying);
  // With no word of which step failed, it may be any.
  const start = failed < 0 ? 0 : work.findLastIndex((line) => STEP_STARTED.test(line));
  return [...work.slice(Math.max(start, 0)), lines[failed] ?? ""];
}

function* aroundFailures(lines: readonly string[]): Iterable<number> {
  for (const [at, line] of lines.entries()) {
    if (!FAILURE.test(line)) continue;
    const end = Math.min(at + LINES_AFTER, lines.length - 1);
    for (let near = Math.max(at - LINES_BEFORE, 0); near <= end; near++) yield near;
  }
}
