import type { RunEvent } from "../store/records/event.ts";
import type { RunView, TaskView } from "../views/views.ts";
import { renderProgress, renderReminder } from "./render/tree.ts";
import type { Page } from "./terminal/style.ts";

/** These happen beside what a task is doing, and do not end it. */
const BESIDE = new Set<RunEvent["kind"]>(["message", "notice", "decision-closed"]);

/** A followed run as it is drawn: its newest view, and the clocks that move between views. */
export class LiveRun {
  readonly #page: Page;
  /** By task, when it began what it is doing. */
  readonly #since = new Map<string, number>();
  #resumedAt = 0;
  #run: RunView;
  #seenAt = performance.now();
  #frame = { key: "", lines: [""] };

  constructor(run: RunView, page: Page) {
    this.#run = run;
    this.#page = page;
  }

  get view(): RunView {
    return this.#run;
  }

  note(event: RunEvent): void {
    if (event.kind === "run-resumed") this.#resumedAt = event.at;
    const isBeside = BESIDE.has(event.kind) || (event.kind === "check" && event.tree === "base");
    if (event.task !== null && !isBeside) this.#since.set(event.task, event.at);
  }

  update(run: RunView): void {
    // No event marks the end of a wait, as for a retry or a free job.
    const isIdle = ({ status }: TaskView): boolean => status === "waiting" || status === "queued";
    const wasIdle = new Set(this.#run.tasks.filter(isIdle).map(({ id }) => id));
    for (const task of run.tasks) {
      if (wasIdle.has(task.id) && !isIdle(task)) this.#since.set(task.id, Date.now());
    }
    this.#run = run;
    this.#seenAt = performance.now();
    this.#frame.key = "";
  }

  lines(rows: number): string[] {
    const run = this.#run;
    const unseenMs = performance.now() - this.#seenAt;
    // Between views, only the clocks move.
    const key = `${rows} ${this.#page.columns} ${Math.floor(unseenMs / 1000)}`;
    if (key === this.#frame.key) return this.#frame.lines;
    const elapsedMs = run.elapsedMs + (run.status === "running" ? unseenMs : 0);
    const frame = { rows, now: Date.now(), since: this.#sinceOf };
    this.#frame = { key, lines: renderProgress({ ...run, elapsedMs }, this.#page, frame) };
    return this.#frame.lines;
  }

  reminder(): string[] {
    return renderReminder(this.#run.tasks, this.#page, { now: Date.now(), since: this.#sinceOf });
  }

  readonly #sinceOf = ({ id }: TaskView): number =>
    Math.max(this.#since.get(id) ?? this.#run.startedAt, this.#resumedAt);
}
