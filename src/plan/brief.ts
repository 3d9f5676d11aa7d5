import type { Terms } from "../records/run.ts";
import type { Task } from "../records/task.ts";
import { bullets, clip, paragraphs } from "../text.ts";

const MAX_ASK_BYTES = 16 * 1024;
const RESULTS_CHARACTERS = 100_000;

export interface BriefFacts {
  task: Task;
  terms: Terms;
  directory: string;
  checkout: string;
  /** The tasks that it comes after. */
  before: readonly Task[];
  /** What its children did, in words. */
  children: string;
}

export function checksOf(task: Task, terms: Terms): string[] {
  return (task.parent === null ? terms.settings.check : task.spec.checks) ?? [];
}

export function section(title: string, body: string | undefined): string {
  return body?.trim() ? `## ${title}\n${body.trim()}` : "";
}

/** A worker's first message. */
export function briefOf(facts: BriefFacts): string {
  const { task, terms } = facts;
  const { spec } = task;
  const isRoot = task.parent === null;
  return paragraphs(
    `# Task ${task.id}: ${spec.title}`,
    section("Working directory", whereToWork(facts)),
    section("Work", isRoot ? paragraphs(terms.ask, amendmentsFor(task, terms)) : spec.description),
    section("Deliverables", bullets(spec.deliverables ?? [])),
    section("Acceptance", spec.acceptance),
    section("Checks", checksSection(task, terms)),
    section("Results of the tasks before yours", resultsOf(facts.before)),
    !isRoot && section("The person's ask", askForChild(task, terms)),
    section("What your tasks did", facts.children),
    section("House rules", terms.houseRules),
  );
}

/** What a person said since, to `root` or to this task. */
export function amendmentsFor(task: Task, terms: Terms): string {
  const said = terms.amendments.filter(
    (amendment) => task.parent === null || amendment.task === task.id || amendment.task === "root",
  );
  if (said.length === 0) return "";
  const texts = said.map(({ task: id, text }) =>
    id === "root" ? text : `(On task ${id}) ${text}`,
  );
  return paragraphs(
    "The person later amended the ask. Where they differ, the latest wins:",
    bullets(texts),
  );
}

/** For an outside agent that takes over work whose conversation is gone. */
export const INTERRUPTED = section(
  "An earlier agent was interrupted",
  "Its changes are in the working directory. Read `git status` and `git diff` before you go on.",
);

function whereToWork({ directory, checkout }: BriefFacts): string {
  return (
    `${directory}\nThis is your own copy of the person's checkout, ${checkout}. ` +
    "A path in that checkout means the same path in this copy. Other paths stand."
  );
}

function checksSection(task: Task, terms: Terms): string {
  const checks = checksOf(task, terms);
  const { protect } = terms.settings;
  return paragraphs(
    checks.length > 0 &&
      `When you finish, Muster runs these in a clean copy. Each must exit 0:\n${bullets(checks)}`,
    protect.length > 0 && `Any change to these paths fails: ${protect.join(", ")}`,
  );
}

function resultsOf(tasks: readonly Task[]): string {
  const share = Math.max(200, Math.floor(RESULTS_CHARACTERS / tasks.length));
  const resultOf = ({ stage }: Task): string => (stage.kind === "ended" ? stage.ending.text : "");
  return paragraphs(
    ...tasks.map((task) => `### ${task.id}: ${task.spec.title}\n${clip(resultOf(task), share)}`),
  );
}

function askForChild(task: Task, terms: Terms): string {
  // With `stream`, a character that the cut splits is held back.
  const start = new TextDecoder().decode(Buffer.from(terms.ask).subarray(0, MAX_ASK_BYTES), {
    stream: true,
  });
  return paragraphs(
    "Your work is one part of this. Where the two differ the ask wins, and your report says where. " +
      "What it says about delegating is meant for the root task.",
    start.length < terms.ask.length ? `${start}\n[cut at 16 KiB]` : terms.ask,
    amendmentsFor(task, terms),
  );
}
