import { MusterError } from "../../errors.ts";
import { linesOf, oneLine } from "../../printable.ts";
import type { RunEvent } from "../../store/records/event.ts";
import type { Landed } from "../../store/records/run.ts";
import { shortCommit } from "../../views/quantities.ts";
import { followCall } from "../follow-call.ts";
import type { Invocation } from "../invocation.ts";
import { perform } from "../open.ts";

function renderLanded(landed: Landed): string[] {
  const { run, commit, onto, rechecked, message, notices = [] } = landed;
  const checked =
    message === undefined
      ? "The branch had moved, so the checks ran again on the merge."
      : "Its files are not those that the run checked, so the checks ran again.";
  if (commit === null) return [`Run ${run} has nothing left to land.`, ...notices.flatMap(linesOf)];
  return [
    `Landed run ${run} on ${oneLine(onto ?? "HEAD")} as ${shortCommit(commit)}.`,
    ...(message === undefined
      ? []
      : ["", ...linesOf(message).map((line) => line && `    ${line}`), ""]),
    ...(rechecked ? [checked] : []),
    ...notices.flatMap(linesOf),
  ];
}

function renderProposed({ run, pr, notices = [] }: Landed): string[] {
  if (pr === null) return [`Run ${run} has no changes to propose.`];
  return [`Pull request: ${oneLine(pr)}`, ...notices.map(oneLine)];
}

/** People also paste the try's id. */
function numberOfTry(text: string): number {
  const digits = /^(?:try-)?([1-9]\d{0,5})$/i.exec(text.trim())?.[1];
  if (digits !== undefined) return Number(digits);
  throw new MusterError(
    "input",
    `--try takes the number of a try, such as 2, and not ${JSON.stringify(text)}.`,
  );
}

export default function land(
  invocation: Invocation,
  {
    try: taken,
    ...how
  }: { pr?: boolean; squash?: boolean; message?: string; try?: string; earlier?: boolean },
  run?: string,
): Promise<number> {
  const { stderr } = invocation;
  const input = { run, ...how, try: taken === undefined ? undefined : numberOfTry(taken) };
  const isShown = ({ kind }: RunEvent): boolean => kind === "check" && stderr.isTerminal;
  return perform(
    invocation,
    (muster) => followCall(stderr, { isShown }, (following) => muster.land(input, following)),
    how.pr ? renderProposed : renderLanded,
  );
}
