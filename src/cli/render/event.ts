import { wordFinding } from "../../evidence/summary.ts";
import { linesOf, oneLine } from "../../printable.ts";
import type { RunEvent } from "../../store/records/event.ts";
import { ROOT } from "../../store/records/task.ts";
import { clock, shortCommit, shortDuration, tokens } from "../../views/quantities.ts";
import { TREES } from "../../views/under-way.ts";
import type { RunView } from "../../views/views.ts";
import type { Page, Tone } from "../terminal/style.ts";
import { cut, widthOf, wrap } from "../terminal/wrap.ts";
import { MARKS } from "./marks.ts";

/**
 * The headline is shown in the trail and the log, and the body only in the log. Both may still hold
 * control characters.
 */
type Wording = [tone: Tone, headline: string, body?: string];

function wordingOf(event: RunEvent): Wording {
  switch (event.kind) {
    case "run-started":
      return ["plain", "run started"];
    case "run-resumed":
      return ["plain", "run resumed"];
    case "notice":
      return ["yellow", event.text];
    case "fault":
      return ["red", `unexpected fault: ${event.text}`, event.stack];
    case "task-added":
      return ["plain", `added: ${event.title}`];
    case "setup":
      return [event.exit === 0 ? "plain" : "red", `setup, exit ${event.exit}: ${event.command}`];
    case "attempt-started":
      return ["dim", `${event.role} started attempt ${event.number}`];
    case "reply":
      return event.text.trim() === ""
        ? ["dim", `replied (${tokens(event.usage)} tokens)`]
        : ["plain", event.text];
    case "tool-started":
      return ["dim", event.text || event.name];
    case "tool-ended":
      return event.isError
        ? ["yellow", `${event.name} failed: ${event.text}`]
        : ["dim", `${event.name} ended`, event.text];
    case "retry":
      return ["yellow", `trying again in ${shortDuration(event.waitMs)}: ${event.text}`];
    case "compacted":
      return ["dim", "the conversation was summarised to make room"];
    case "message":
      return ["cyan", `message from ${event.from}: ${event.text}`];
    case "message-read":
      return ["cyan", `✓ read your message: ${event.text}`];
    case "waiting":
      return ["dim", `waiting for ${event.on}`];
    case "attempt-ended":
      return event.outcome === "completed"
        ? ["dim", `${event.role}'s attempt completed`]
        : ["yellow", `${event.role}'s attempt ended as ${event.outcome}: ${event.text}`];
    case "conflict":
      return ["yellow", `conflict in ${event.paths.join(", ")}`];
    case "checking":
      return ["dim", "checking the work"];
    case "check": {
      const what = `${TREES[event.tree]} in ${shortDuration(event.ms)}: ${event.command}`;
      // On these two trees a failure is no fault, and is often the proof that is wanted.
      if (event.tree === "base" || event.tree === "new-tests")
        return [
          "dim",
          `check ${event.exit === 0 ? "passed" : "failed"}${what}`,
          event.exit === 0 ? "" : event.output,
        ];
      return event.exit === 0
        ? ["green", `✓ check passed${what}`]
        : ["red", `✗ check failed with exit ${event.exit}${what}`, event.output];
    }
    case "finding":
      return ["yellow", `! ${wordFinding(event)}`];
    case "verdict":
      return event.result === "holds"
        ? ["green", `✓ verdict holds: ${event.reason}`]
        : ["red", `✗ verdict ${event.result}: ${event.reason}`];
    case "accepted":
      return ["dim", "accepted, and in the queue to land"];
    case "sent-back":
      return ["yellow", `sent back to the worker for fix ${event.fix}`, event.text];
    case "decision-opened":
      return ["yellow", `? ${event.decision} ${event.id}: ${event.text}`];
    case "decision-closed":
      return ["cyan", `${event.id} ${event.answer ? `answered: ${event.answer}` : "withdrawn"}`];
    case "limit-reached":
      return ["yellow", event.text];
    case "pull-request-green":
      return ["green", `✓ the pull request is green, and waits for ${event.waitingFor}`];
    case "task-ended": {
      const { sign, tone } = MARKS[event.status];
      const [subject, ...rest] = event.text.trim().split("\n");
      return event.status === "done"
        ? [tone, `${sign} done: ${subject}`, rest.join("\n").trim()]
        : [tone, `${sign} ${event.status}: ${event.text}`];
    }
    case "landed":
      return ["green", `landed on ${event.onto} as ${shortCommit(event.commit)}`];
    default:
      // A newer Muster may have written kinds that this one does not know.
      return ["dim", (event satisfies never as RunEvent).kind];
  }
}

/** Whether it belongs in the trail. A team's single steps are left to the tree and the log. */
export function isNotable(event: RunEvent, run: Pick<RunView, "tasks">): boolean {
  const showsSteps = event.task === ROOT || run.tasks.length === 1;
  switch (event.kind) {
    case "run-started":
    case "task-added":
    case "attempt-started":
    case "checking":
    case "accepted":
    case "waiting":
    case "limit-reached":
      return false;
    case "reply":
      return showsSteps && event.text.trim() !== "";
    case "tool-started":
      return showsSteps && event.name !== "verdict";
    case "tool-ended":
      return showsSteps && event.isError;
    case "check":
      return showsSteps || (event.exit !== 0 && event.tree === "candidate");
    case "setup":
      return showsSteps || event.exit !== 0;
    case "message":
      // A child's outcome has just been shown, as the end of its task.
      return event.from !== "muster" && !event.text.startsWith(`Task ${event.from} (`);
    case "attempt-ended":
      return event.outcome !== "completed" && event.outcome !== "stopped";
    case "task-ended":
      return event.task !== ROOT;
    default:
      return true;
  }
}

export function prefixOf(event: RunEvent): string {
  const isReviewer = event.kind === "verdict" || ("role" in event && event.role === "reviewer");
  const who = event.task === null ? "" : `${oneLine(event.task)}${isReviewer ? " review" : ""}  `;
  return `${clock(event.at)}  ${who}`;
}

/** One line, cut to the page unless it is something that the person has to read. */
export function trailLine(event: RunEvent, page: Page): string {
  const { style, columns } = page;
  const [tone, headline] = wordingOf(event);
  const prefix = prefixOf(event);
  if (event.kind === "notice" || event.kind === "finding" || event.kind === "decision-opened") {
    const [first = "", ...items] =
      event.kind === "notice" ? headline.split(/\n(?=- )/) : [headline];
    return [
      ...wrap(style.dim(prefix), style[tone](oneLine(first)), page),
      ...items.flatMap((item) =>
        wrap(" ".repeat(widthOf(prefix)), style[tone](oneLine(item)), page),
      ),
    ].join("\n");
  }
  const hasSubject = event.kind === "reply" || event.kind === "message";
  const text = oneLine(hasSubject ? (linesOf(headline.trimStart())[0] ?? "") : headline);
  const room = Math.max(20, columns - widthOf(prefix));
  return style.dim(prefix) + style[tone](cut(text, room));
}

/** All that the event holds. */
export function renderEvent(event: RunEvent, page: Page): string[] {
  const { style } = page;
  const [tone, headline, body = ""] = wordingOf(event);
  const [first = "", ...rest] = linesOf(headline.trimStart());
  const below = [...rest.map(style[tone]), ...linesOf(body).map(style.dim)];
  return [
    ...wrap(style.dim(prefixOf(event)), style[tone](first), page),
    ...below.flatMap((line) => line && wrap(" ".repeat(12), line, page)),
  ];
}
