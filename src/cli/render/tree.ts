import { grouped } from "../../grouped.ts";
import { oneLine } from "../../printable.ts";
import { wordPullRequest } from "../../store/records/standing.ts";
import { counted } from "../../text.ts";
import { cost, duration, tokens } from "../../views/quantities.ts";
import type { RunView, TaskStatus, TaskView } from "../../views/views.ts";
import type { Page } from "../terminal/style.ts";
import { cut, fit, widthOf } from "../terminal/wrap.ts";
import { MARKS } from "./marks.ts";
import { reminderLine, renderUnderWay, TIMED_AFTER_MS, wordUnderWay } from "./under-way.ts";

const STATE_WIDTH = "checking".length;
const MIN_DOING_WIDTH = 16;

interface Frame {
  /** How many lines may be used. */
  rows: number;
  now: number;
  /** When a task began what it is doing. Only a follower knows. */
  since?: (task: TaskView) => number;
}

const MOST_REMINDERS = 5;

/** For how long a task has been doing what it is, if that is worth saying. */
function timeAt(task: TaskView, { now, since }: Omit<Frame, "rows">): string {
  const isLive = isBusy(task) || task.status === "waiting";
  if (!isLive || since === undefined || now - since(task) < TIMED_AFTER_MS) return "";
  return `, ${duration(now - since(task))}`;
}

function doingOf(task: TaskView): string {
  const hasFailed = task.status === "failed" || task.status === "stopped";
  const doing = oneLine((hasFailed ? task.result : task.activity) || task.title);
  return task.status === "waiting" ? doing.replace(/^waiting /, "") : doing;
}

function figuresOf({ steps, usage, startedAt, endedAt }: TaskView, now: number): string[] {
  if (startedAt === null) return ["", "", "", ""];
  const time = duration((endedAt ?? now) - startedAt);
  return [counted(steps, "step"), tokens(usage), cost(usage), time];
}

/** Each row's figures in columns. Where `room` is short, the columns on the left are dropped. */
function alignFigures(rows: string[][], room: number): string[] {
  const widths = (rows[0] ?? []).map((_, column) =>
    Math.max(...rows.map((row) => row[column]?.length ?? 0)),
  );
  const lines = rows.map((row) =>
    widths.map((width, column) => (width > 0 ? row[column]?.padStart(width + 2) : "")).join(""),
  );
  if ((lines[0]?.length ?? 0) <= Math.max(0, room)) return lines;
  const fewer = rows.map((row) => row.slice(1));
  return alignFigures(fewer, room);
}

function renderBranches(branches: Branch[], { style, columns }: Page, frame: Frame): string[] {
  const names = branches.map(
    ({ task, indent }) => `${indent}${MARKS[task.status].sign} ${oneLine(task.id)}`,
  );
  const nameWidth = Math.min(Math.max(...names.map(widthOf)), Math.floor(columns / 3));
  const stateWidth = Math.min(STATE_WIDTH + 2, columns - nameWidth);
  const room = columns - nameWidth - stateWidth;
  const figures = alignFigures(
    branches.map(({ task }) => figuresOf(task, frame.now)),
    room - MIN_DOING_WIDTH,
  );
  return branches.map(({ task }, row) => {
    const paint = style[MARKS[task.status].tone];
    const figure = figures[row] ?? "";
    const head = fit(names[row] ?? "", nameWidth) + fit(`  ${task.status}`, stateWidth);
    const width = room - figure.length;
    const time = timeAt(task, frame);
    const doing = fit(cut(`  ${doingOf(task)}`, width - time.length) + time, width);
    return (paint(head) + doing + style.dim(figure.trimEnd())).trimEnd();
  });
}

export function countsOf(tasks: TaskView[]): string {
  return (Object.keys(MARKS) as TaskStatus[])
    .map((status) => ({ status, count: tasks.filter((task) => task.status === status).length }))
    .filter(({ count }) => count > 0)
    .map(({ status, count }) => `${count} ${status}`)
    .join(", ");
}

/** The tasks, one a line. Those that do not fit are counted on a last line. */
export function renderTree(tasks: TaskView[], page: Page, frame: Frame): string[] {
  const { rows } = frame;
  if (rows < 1) return [];
  const shown = new Set(chooseTasks(tasks, tasks.length > rows ? rows - 1 : rows));
  const folded = tasks.filter((task) => !shown.has(task));
  const lines = renderBranches(arrangeTasks([...shown]), page, frame);
  if (folded.length === 0) return lines;
  const counts = `+ ${folded.length} more: ${countsOf(folded)}`;
  return [...lines, page.style.dim(cut(counts, page.columns))];
}

function totalOf(view: RunView): string {
  const { run, pullRequest, progress, usage, limits, elapsedMs, decisions } = view;
  const budget = limits.budget === null ? "" : ` of $${limits.budget}`;
  return [
    `Run ${run}`,
    pullRequest && wordPullRequest(pullRequest),
    decisions.length > 0 && `${counted(decisions.length, "decision")} open`,
    progress.total > 1 && `${progress.done}/${progress.total} done`,
    `${tokens(usage)} tokens`,
    cost(usage) && cost(usage) + budget,
    duration(elapsedMs),
  ]
    .filter(Boolean)
    .join(" · ");
}

/** Unread messages, and then each setup and check with its last lines, as far as `rows` allow. */
export function renderPending(
  { tasks, unread }: RunView,
  page: Page,
  { rows, now }: Frame,
): string[] {
  const messages = unread.map(({ task, text }) =>
    page.style.cyan(cut(oneLine(`◇ waiting for ${task} to read: ${text}`), page.columns)),
  );
  const running = tasks.flatMap(({ id, underWay }) => underWay.map((each) => ({ id, each })));
  const share = Math.max(1, Math.floor((rows - messages.length) / running.length));
  const lines = running.flatMap(({ id, each }) =>
    renderUnderWay(each, page, { rows: share, now, task: tasks.length > 1 ? id : undefined }),
  );
  return [...messages, ...lines].slice(0, Math.max(0, rows));
}

/** What the busy tasks are doing, and for how long. With none, what the others wait for. */
export function renderReminder(
  tasks: TaskView[],
  page: Page,
  frame: Omit<Frame, "rows">,
): string[] {
  const busy = tasks.filter(isBusy);
  const shown = busy.length > 0 ? busy : tasks.filter(({ status }) => status === "waiting");
  return shown.slice(0, MOST_REMINDERS).flatMap((task) => {
    const own = cut(oneLine(task.activity ?? task.title), 80) + timeAt(task, frame);
    const isCovered = task.underWay.some(({ tree }) => tree !== "base");
    const texts = [
      ...(isCovered ? [] : [own]),
      ...task.underWay.map((each) => wordUnderWay(each, frame.now)),
    ];
    return texts.map((text) => reminderLine(text, page, frame.now, task.id));
  });
}

/** The live view: the tree, what is pending, and a line of totals. */
export function renderProgress(
  run: RunView,
  { style, columns, isTerminal }: Page,
  frame: Frame,
): string[] {
  const page = { style, isTerminal, columns: columns - 1 };
  const rows = frame.rows - 1;
  // A large tree leaves it a third of the rows.
  const spare = Math.max(rows - run.tasks.length, Math.floor(rows / 3));
  const pending = renderPending(run, page, { ...frame, rows: spare });
  return [
    ...renderTree(run.tasks, page, { ...frame, rows: rows - pending.length }),
    ...pending,
    style.bold(cut(totalOf(run), page.columns)),
  ];
}

interface Branch {
  task: TaskView;
  /** The lines that join it to its parent. */
  indent: string;
}

/** When there are too few rows, busy tasks get one first, and then others in this order. */
const URGENCY: TaskStatus[] = ["waiting", "checking", "failed", "stopped"];

/** A task in the queue to land is `checking` too, and a long queue would hide the live work. */
function isBusy({ status, activity }: TaskView): boolean {
  return status === "running" || (status === "checking" && !activity?.startsWith("waiting"));
}

/** The tasks that get one of `rows` rows. A task is never shown without those above it. */
export function chooseTasks(tasks: TaskView[], rows: number): TaskView[] {
  if (tasks.length <= rows) return tasks;
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const chosen = new Set<TaskView>();
  const missingAbove = (task: TaskView | undefined): TaskView[] =>
    task && !chosen.has(task) ? [task, ...missingAbove(byId.get(task.parent ?? ""))] : [];
  const inState = (status: TaskStatus): TaskView[] => tasks.filter((t) => t.status === status);
  // Failures come first, but only for a third of the rows, or they could hide the live work.
  const firstFailures = inState("failed").slice(0, Math.ceil(rows / 3));
  const ranked = [
    ...tasks.filter((task) => task.parent === null),
    ...firstFailures,
    ...tasks.filter(isBusy),
    ...URGENCY.flatMap(inState),
  ];
  for (const task of ranked) {
    const needed = missingAbove(task);
    if (chosen.size + needed.length <= rows) for (const each of needed) chosen.add(each);
  }
  return tasks.filter((task) => chosen.has(task));
}

/** Each task followed by its children. */
function arrangeTasks(tasks: TaskView[]): Branch[] {
  const children = grouped(tasks, ({ parent }) => parent);
  const below = (parent: string, stem: string): Branch[] =>
    (children.get(parent) ?? []).flatMap((task, index, siblings) => {
      const [joint, onward] = index === siblings.length - 1 ? ["└ ", "  "] : ["├ ", "│ "];
      return [{ task, indent: stem + joint }, ...below(task.id, stem + onward)];
    });
  return (children.get(null) ?? []).flatMap((task) => [
    { task, indent: "" },
    ...below(task.id, ""),
  ]);
}
