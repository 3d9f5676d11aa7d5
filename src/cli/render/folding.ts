import type { TaskStatus, TaskView } from "../../views/views.ts";

export interface Branch {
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
export function arrangeTasks(tasks: TaskView[]): Branch[] {
  const children = new Map<string | null, TaskView[]>();
  for (const task of tasks) {
    const siblings = children.get(task.parent) ?? [];
    siblings.push(task);
    children.set(task.parent, siblings);
  }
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
