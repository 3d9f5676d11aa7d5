import type { RunEvent } from "../store/records/event.ts";
import { ROOT } from "../store/records/task.ts";
import type { RunView } from "../views/views.ts";
import { isNotable, prefixOf, trailLine } from "./render/event.ts";
import { renderMarkdown } from "./render/markdown.ts";
import type { Page } from "./terminal/style.ts";

type Reply = Extract<RunEvent, { kind: "reply" }>;

const INDENT = " ".repeat(10);

/**
 * A followed run's events as lines that scroll by. A reply is cut to its first line, unless it answers
 * the person, and the run's outcome may never show it.
 */
export class Trail {
  readonly #page: Page;
  /** The tasks that have read a message, and said nothing since. */
  readonly #addressed = new Set<string | null>();
  /** A question's newest reply, while no tool call has followed it. */
  #answer: Reply | undefined;

  constructor(page: Page) {
    this.#page = page;
  }

  linesOf(event: RunEvent, run: RunView): string[] {
    const usual = isNotable(event, run) ? [trailLine(event, this.#page)] : [];
    if (!this.#page.isTerminal) return usual;
    return run.readOnly
      ? [...this.#overtakenAnswer(event), ...usual]
      : (this.#replyToPerson(event) ?? usual);
  }

  #replyToPerson(event: RunEvent): string[] | undefined {
    if (event.kind === "message-read") this.#addressed.add(event.task);
    if (event.kind !== "reply" || !this.#addressed.delete(event.task)) return undefined;
    if (event.text.trim() === "") return undefined;
    const line = trailLine(event, this.#page);
    const isWhole = !event.text.trim().includes("\n") && !line.includes("…");
    return isWhole ? [line] : this.#inFull(event);
  }

  /** An answer that a follow-up has overtaken will not be the run's report. */
  #overtakenAnswer(event: RunEvent): string[] {
    const answer = this.#answer;
    if (event.task !== ROOT) return [];
    if (event.kind === "reply") this.#answer = event;
    if (event.kind === "tool-started" || event.kind === "message-read") this.#answer = undefined;
    return event.kind === "message-read" && answer ? this.#inFull(answer) : [];
  }

  #inFull(reply: Reply): string[] {
    const heading = this.#page.style.dim(`${prefixOf(reply)}replied:`);
    return [heading, ...renderMarkdown(reply.text, this.#page, INDENT)];
  }
}
