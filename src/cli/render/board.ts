import { grouped } from "../../grouped.ts";
import { oneLine } from "../../printable.ts";
import { describePullRequest } from "../../views/pull-request.ts";
import { cost, duration, tokens } from "../../views/quantities.ts";
import type { Board, RunSummary, WorkerView } from "../../views/views.ts";
import type { Page } from "../terminal/style.ts";
import { cut, wrap } from "../terminal/wrap.ts";
import { renderDecisions } from "./decisions.ts";
import { paragraphs } from "./fields.ts";
import { MARKS } from "./marks.ts";

const NO_RUNS = [
  "No runs yet.",
  "",
  '  muster run "fix the date bug"   start one',
  "  muster demo                     watch one that needs no key",
  "  muster --help                   list the commands",
];

function stateOf({ status, readOnly, landedOn, pullRequest, waitingFor }: RunSummary): string {
  if (status === "running" && waitingFor !== null) return "following";
  if (status === "stopped" && pullRequest?.state === "closed") return "closed";
  if (status !== "done") return status;
  if (readOnly) return "answered";
  if (pullRequest?.state === "merged") return "merged";
  return landedOn === null ? status : "landed";
}

function cellsOf(run: RunSummary, now: number): string[] {
  const { done, total } = run.progress;
  return [
    `${MARKS[run.status].sign} ${run.run}`,
    stateOf(run),
    run.pullRequest === null ? "" : `#${run.pullRequest.number}`,
    total > 1 ? `${done}/${total}` : "",
    run.size === null ? "" : `+${run.size.added} -${run.size.removed}`,
    cost(run.usage) || `${tokens(run.usage)} tokens`,
    `${duration(now - run.startedAt)} ago`,
  ];
}

function renderRuns(runs: RunSummary[], page: Page, now: number): string[] {
  const { style, columns } = page;
  const rows = runs.map((run) => ({ run, cells: cellsOf(run, now) }));
  const widths = rows[0]?.cells.map((_, column) =>
    Math.max(...rows.map(({ cells }) => cells[column]?.length ?? 0)),
  );
  return rows.flatMap(({ run, cells }) => {
    const padded = cells.map((cell, column) => {
      const width = widths?.[column] ?? 0;
      return width > 0 ? cell.padEnd(width + 2) : "";
    });
    const [head, figures] = [padded.slice(0, 2).join(""), padded.slice(2).join("")];
    const title = cut(oneLine(run.title), Math.max(20, columns - head.length - figures.length));
    const row = style[MARKS[run.status].tone](head) + style.dim(figures) + title;
    const standing = run.endedAt === null ? oneLine(describePullRequest(run)) : "";
    return standing === "" ? row : [row, ...wrap("    ", style.dim(standing), page)];
  });
}

function renderMachines(machines: WorkerView[], { style, columns }: Page): string[] {
  const lines = machines.map(({ name, slots, tasks }) =>
    cut(`  ${tasks.length}/${slots} busy  ${oneLine(name)}  ${tasks.join(" ")}`.trimEnd(), columns),
  );
  return lines.length === 0 ? [] : [style.bold("Machines"), ...lines];
}

/** With `all`, each checkout's runs are listed under its path. */
export function renderBoard(
  { runs, decisions, workers }: Board,
  page: Page,
  { all, now }: { all: boolean; now: number },
): string[] {
  const fleet = renderMachines(workers, page);
  if (runs.length === 0 && decisions.length === 0) return paragraphs(NO_RUNS, fleet);
  const lists = [...grouped(runs, (run) => run.checkout)].map(([checkout, own]) => {
    const lines = renderRuns(own, page, now);
    return all ? [page.style.bold(oneLine(checkout)), ...lines] : lines;
  });
  return paragraphs(...lists, fleet, renderDecisions(decisions, page));
}
