import { linesOf, oneLine } from "../../printable.ts";
import { counted } from "../../text.ts";
import { describePullRequest } from "../../views/pull-request.ts";
import { cost, diffSize, duration, tokens } from "../../views/quantities.ts";
import { describeTime } from "../../views/time-parts.ts";
import type { RunStatus, RunView } from "../../views/views.ts";
import type { Page } from "../terminal/style.ts";
import { wrap } from "../terminal/wrap.ts";
import { renderDecisions } from "./decisions.ts";
import { type Field, paragraphs, renderFields } from "./fields.ts";
import { renderMarkdown } from "./markdown.ts";
import { MARKS } from "./marks.ts";
import { evidenceOf } from "./receipt.ts";
import { countsOf } from "./tree.ts";
import { renderTries } from "./tries.ts";

const HEADLINES: Record<RunStatus, string> = {
  running: "is running",
  waiting: "is waiting on a decision",
  limited: "reached a limit",
  interrupted: "was interrupted, and its work is saved",
  done: "is done",
  failed: "failed",
  stopped: "was stopped",
};

function headlineOf({ status, readOnly, pullRequest, waitingFor }: RunView): string {
  if (status === "done" && readOnly) return "answered your question";
  if (status === "done" && pullRequest?.state === "merged")
    return "is done, and its pull request is merged";
  if (status === "running" && waitingFor !== null) return "is following its pull request";
  if (status === "interrupted" && waitingFor !== null)
    return "was interrupted, so nobody follows its pull request";
  return HEADLINES[status];
}

function workOf({ branch, kept, size, status, readOnly }: RunView, { style }: Page): Field {
  const extent = size === null ? "" : `  ${diffSize(size)}`;
  if (branch !== null) return ["Branch", [style.bold(oneLine(branch)) + extent]];
  if (kept !== null) return ["Kept", [`${oneLine(kept)}${extent}  ${style.yellow("unchecked")}`]];
  return ["Changes", status === "done" && !readOnly ? ["none"] : []];
}

function nextSteps(run: RunView): [command: string, purpose: string][] {
  const id = run.run;
  switch (run.status) {
    case "running":
      return [
        [`wait ${id}`, "follow it"],
        [`stop ${id}`, "stop it"],
      ];
    case "waiting":
      return [[`wait ${id}`, "follow it, once you have answered"]];
    case "limited":
      return [[`resume ${id}`, run.resumesAt ? "carry on" : "carry on; add a higher limit"]];
    case "interrupted":
    case "stopped":
      return [[`resume ${id}`, "carry on"]];
    case "failed":
      return [
        [`log ${id}`, "see what happened"],
        [`resume ${id}`, "try again from here"],
        [`discard ${id}`, "drop it"],
      ];
    case "done":
      if (run.readOnly) return [[`send ${id} "..."`, "ask a follow-up"]];
      if (run.landedOn !== null) return [];
      if (run.branch === null) return [[`send ${id}/root "..."`, "ask for more"]];
      if (run.pullRequest !== null) return stepsForPullRequest(run);
      return [
        [`diff ${id}`, "read the changes"],
        [`land ${id}`, "merge them into your branch"],
        [`send ${id}/root "..."`, "ask for more changes"],
      ];
  }
}

/** Its work goes in through the forge, so `land` is not offered. */
function stepsForPullRequest({ run: id, pullRequest, onFleet }: RunView): [string, string][] {
  if (pullRequest?.state === "merged") return [];
  const follow: [string, string] = [`resume ${id} --merge`, "follow it, and merge it when green"];
  return [
    [`diff ${id}`, "read the changes"],
    ...(onFleet ? [] : [follow]),
    [`send ${id}/root "..."`, "ask for more changes"],
  ];
}

/** For a try that passed, and that a plain `land` would not take. */
function stepsForTries(view: RunView): [string, string][] {
  const { run, tries, status, landedOn, pullRequest } = view;
  const at = tries.findIndex(({ branch, chosen }) => branch && !(chosen && status === "done"));
  if (at === -1 || landedOn !== null || pullRequest?.state === "merged") return [];
  return [
    [
      `diff ${run}/${tries[at]?.task}`,
      status === "done" ? "read another try" : "read a try that passed",
    ],
    [`land ${run} --try ${at + 1}`, "take that try"],
  ];
}

function stepsForEarlier({
  run,
  earlierBranch,
  landedOn,
  endedAt,
  pr,
}: RunView): [string, string][] {
  if (earlierBranch === null || landedOn !== null || endedAt === null || pr !== null) return [];
  return [[`land ${run} --earlier`, "merge the work that passed before"]];
}

function nextOf(run: RunView, { style }: Page): Field {
  const steps = run.isDiscarded
    ? []
    : [...nextSteps(run), ...stepsForTries(run), ...stepsForEarlier(run)];
  const width = Math.max(...steps.map(([command]) => command.length));
  const lines = steps.map(
    ([command, purpose]) =>
      `${style.cyan(`muster ${command.padEnd(width)}`)}  ${style.dim(purpose)}`,
  );
  return ["Next", lines];
}

function spentOf({ usage, elapsedMs, tasks }: RunView): string {
  const steps = tasks.reduce((sum, task) => sum + task.steps, 0);
  const price = cost(usage) || "cost unknown";
  return `${counted(steps, "step")}, ${tokens(usage)} tokens, ${price}, ${duration(elapsedMs)}`;
}

/** How a run stands, and the evidence for it. `more` is added to the list of facts. */
export function renderResult(run: RunView, page: Page, more: Field[] = []): string[] {
  const { sign, tone } = MARKS[run.status];
  const hasPassed = run.status === "done" || run.waitingFor !== null;
  const receipt = hasPassed && run.tasks.find(({ id }) => id === "root")?.receipt;
  const ifSet = (value: string | null): string[] => (value === null ? [] : [oneLine(value)]);
  const tries = new Set(run.tries.map(({ task }) => task));
  const delegated = run.tasks.filter(({ id, parent }) => parent !== null && !tries.has(id));
  const fields: Field[] = [
    workOf(run, page),
    ["Tasks", delegated.length > 0 ? [countsOf(delegated)] : []],
    ...(receipt ? evidenceOf(receipt, page) : []),
    ["Landed", ifSet(run.landedOn).map((branch) => `on ${branch}`)],
    ["PR", [...ifSet(run.pr), ...ifSet(describePullRequest(run) || null)]],
    ["Resumes", ifSet(run.resumesAt)],
    ["Spent", [spentOf(run)]],
    ["Time", ifSet(describeTime(run.time) || null)],
    ...more,
  ];
  const isAnswered = run.readOnly && run.status === "done";
  return paragraphs(
    [page.style[tone](page.style.bold(`${sign} Run ${run.run} ${headlineOf(run)}`))],
    isAnswered
      ? renderMarkdown(run.report ?? "", page)
      : linesOf(run.report ?? "").flatMap((line) => line && wrap("  ", line, page)),
    renderTries(run, page),
    renderDecisions(run.decisions, page),
    renderFields(fields, page),
  );
}

/** The result, and the commands that a person is likely to want next. */
export function renderOutcome(run: RunView, page: Page): string[] {
  return renderResult(run, page, [nextOf(run, page)]);
}
