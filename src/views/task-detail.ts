import type { Reader } from "../store/reader.ts";
import { outcomeOf } from "../store/records/agent.ts";
import { amendmentsOf, type Instructions, type Run } from "../store/records/run.ts";
import { doesWholeAsk, type Task } from "../store/records/task.ts";
import type { Presence } from "../supervisor/lease.ts";
import { clip } from "../text.ts";
import type { Said, TaskDetail } from "./board-views.ts";
import { runSummary, taskViewIn } from "./run-view.ts";

const NEWEST_RESULTS = 50;
const NEWEST_SAID = 20;
const SAID_CHARACTERS = 20_000;

export async function taskDetail(
  reader: Reader,
  presence: Presence,
  { run, task, instructions }: { run: Run; task: Task; instructions: Instructions },
): Promise<TaskDetail> {
  const newest = await reader.taskEvents(task, ["check", "verdict"], { limit: NEWEST_RESULTS });
  const results = newest.reverse();
  const { status } = await runSummary(reader, presence, run);
  return {
    task: await taskViewIn(status, task, { reader, presence, now: await reader.time() }),
    description: doesWholeAsk(task) ? instructions.ask : task.spec.description,
    agents: [task.worker, ...task.reviewers].map(({ id, role, attempt }) => ({
      id,
      role,
      outcome: outcomeOf(attempt),
    })),
    failedChecks: results
      .filter((it) => it.kind === "check")
      .filter(({ exit, tree }) => exit !== 0 && tree !== "base" && tree !== "new-tests"),
    verdicts: results.filter((it) => it.kind === "verdict"),
    evidence: ("evidence" in task.stage && task.stage.evidence) || null,
    earlierReceipt: task.receipt === null ? (task.passedEarlier?.receipt ?? null) : null,
    said: saidTo(task, instructions, await reader.messagesFromPeople(run.id)),
  };
}

/** Of two messages with the same words, it is the later one that is still in an inbox. */
function saidTo(task: Task, instructions: Instructions, inboxes: { text: string }[]): Said[] {
  const isRoot = task.parent === null;
  const all = isRoot ? instructions.amendments : amendmentsOf(instructions, task);
  const own = all.filter((each) => isRoot || each.task === task.id).slice(-NEWEST_SAID);
  const unread = inboxes.map(({ text }) => text);
  const take = (text: string): boolean =>
    unread.includes(text) && unread.splice(unread.indexOf(text), 1).length > 0;
  return own
    .reverse()
    .map(({ task, text }) => ({ task, text: clip(text, SAID_CHARACTERS), isUnread: take(text) }))
    .reverse();
}
