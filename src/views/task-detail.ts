import type { Reader } from "../store/reader.ts";
import { outcomeOf } from "../store/records/agent.ts";
import { amendmentsOf, type Instructions, type Run } from "../store/records/run.ts";
import { doesWholeAsk, ROOT, type Task } from "../store/records/task.ts";
import type { Presence } from "../supervisor/lease.ts";
import { clip } from "../text.ts";
import type { Said, TaskDetail } from "./board-views.ts";
import { runSummary, taskViewIn } from "./run-view.ts";

const NEWEST_RESULTS = 50;
const NEWEST_SAID = 20;
const SAID_CHARACTERS = 20_000;

type Sent = Pick<Said, "task" | "text">;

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
    said: saidTo(run, task, instructions, await reader.messagesFromPeople(run.id)),
  };
}

/** Of two messages with the same words, it is the later one that is still in an inbox. */
function saidTo(run: Run, task: Task, instructions: Instructions, inboxes: Sent[]): Said[] {
  const isRoot = task.parent === null;
  const all = isRoot ? instructions.amendments : amendmentsOf(instructions, task);
  const own = all.filter((each) => isRoot || each.task === task.id).slice(-NEWEST_SAID);
  const unread = new Set(inboxes);
  const take = ({ task, text }: Sent): boolean =>
    readersOf(run, task).filter((reader) => {
      const found = [...unread].find((each) => each.task === reader && each.text === text);
      return found !== undefined && unread.delete(found);
    }).length > 0;
  return own
    .reverse()
    .map(({ task, text }) => ({
      task,
      text: clip(text, SAID_CHARACTERS),
      isUnread: take({ task, text }),
    }))
    .reverse();
}

/** A message to a run of tries goes to each. Once one is chosen, the others no longer count. */
function readersOf({ tries, choice }: Run, addressee: string): string[] {
  if (addressee !== ROOT || tries === undefined) return [addressee];
  return choice === undefined ? Object.keys(tries) : [choice.task];
}
