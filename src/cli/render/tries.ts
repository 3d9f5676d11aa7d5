import { oneLine } from "../../printable.ts";
import { cost, duration, tokens } from "../../views/quantities.ts";
import type { RunView, TryView } from "../../views/views.ts";
import type { Page } from "../terminal/style.ts";
import { fit, widthOf, wrap } from "../terminal/wrap.ts";
import { MARKS } from "./marks.ts";

const HEADINGS = ["Try", "By", "Status", "Tests", "Findings", "Diff", "Cost", "Time"];
const BY = HEADINGS.indexOf("By");
const LEAST_BY = 8;
const GAP = "  ";
const NONE = "-";

/** The tries side by side, and why one was chosen. */
export function renderTries(run: RunView, page: Page): string[] {
  if (run.tries.length === 0) return [];
  const { style } = page;
  const rows = [HEADINGS, ...run.tries.map((each) => cellsOf(run, each))];
  const widths = widthsOf(rows, page);
  const [headings = "", ...lines] = rows.map((row) =>
    row
      .map((cell, at) => fit(cell, widths[at] ?? 0))
      .join(GAP)
      .trimEnd(),
  );
  const chosen = run.tries.find((each) => each.chosen);
  return [
    `  ${style.dim(headings)}`,
    ...run.tries.map((each, at) => {
      const { sign, tone } = MARKS[each.status];
      const line = lines[at] ?? "";
      return `${style[tone](sign)} ${each.chosen ? style.bold(line) : line}`;
    }),
    ...(chosen ? wrap("  ", `${chosen.task} is chosen, since ${chosen.reason}.`, page) : []),
  ];
}

/** Its agent and its model, without the provider. */
export function makerOf({ agent, model }: TryView): string {
  return oneLine([agent, model?.slice(model.indexOf("/") + 1)].filter(Boolean).join(", "));
}

function cellsOf(run: RunView, view: TryView): string[] {
  const { task, status, size, usage, elapsedMs } = view;
  const receipt = run.tasks.find(({ id }) => id === task)?.receipt;
  const tests = receipt?.tests;
  return [
    task,
    makerOf(view),
    status,
    tests ? `${tests.passed}${tests.failOnBase > 0 ? `, ${tests.failOnBase} new` : ""}` : NONE,
    receipt ? String(receipt.findings.length) : NONE,
    size ? `+${size.added} -${size.removed}` : NONE,
    cost(usage) || `${tokens(usage)} tok`,
    duration(elapsedMs),
  ];
}

/** Each column is as wide as its cells. Only the names give way on a narrow page. */
function widthsOf(rows: readonly string[][], { columns }: Page): number[] {
  const widths = HEADINGS.map((_, at) => Math.max(...rows.map((row) => widthOf(row[at] ?? ""))));
  const over = widths.reduce((sum, width) => sum + GAP.length + width, 0) - columns;
  return widths.map((width, at) =>
    at === BY ? Math.min(width, Math.max(LEAST_BY, width - over)) : width,
  );
}
