import type { Instructions } from "../store/records/run.ts";
import { endingOf, ROOT, type Task, type TaskSpec } from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { bullets, paragraphs } from "../text.ts";
import { openDecision, readPermission } from "./decisions.ts";
import { post } from "./inbox.ts";
import { amend, instruct } from "./messages.ts";
import { close } from "./stages.ts";
import { park } from "./waits.ts";

const ALLOWED =
  "The person allowed your plan. You may now change files and delegate: carry it out.";

const ANSWERS = "Answer allow to start the work, reject to stop the run, or say what to change.";
/** A sentence that only starts with the word, as in "reject blank names too", asks for a change. */
const REJECTION = /^reject(?:[.!]?$|\s*:)/i;

export function planIsOwed({ settings, planAllowed }: Instructions): boolean {
  return settings.approve_plan && !planAllowed;
}

/** Opens the run's one `plan` decision, and gives its id. It lapses if `root` is stopped. */
export async function proposePlan(tx: Transaction, plan: string): Promise<string> {
  const root = await tx.task(ROOT);
  const text = paragraphs(plan, ANSWERS);
  const { id } = await openDecision(tx, root, {
    kind: "plan",
    subject: ROOT,
    text,
    options: ["allow", "reject"],
  });
  root.decision = id;
  return id;
}

/** Parks a task while a plan is proposed. Tasks that exist before any approval are such a plan. */
export async function parkForPlan(tx: Transaction, task: Task): Promise<boolean> {
  if (!planIsOwed(tx.instructions)) return false;
  const root = await tx.task(ROOT);
  const specs = (await unendedChildren(tx, root)).map(({ spec }) => spec);
  const id = root.decision ?? (specs.length > 0 ? await proposePlan(tx, wordTasks(specs)) : null);
  if (id !== null) park(tx, task, { on: "decision", id });
  return id !== null;
}

/** Any answer but `allow` amends the ask and calls for a new plan, which after `reject` waits for a resume. */
export async function answerPlan(tx: Transaction, root: Task, text: string): Promise<void> {
  const hasBegun = root.worker.conversations > 0;
  root.decision = null;
  if (readPermission(text)?.allowed) {
    await tx.changeInstructions({ planAllowed: true });
    if (hasBegun && root.worker.call?.state !== "held")
      await post(tx, root, { kind: "notice", text: ALLOWED });
    return;
  }
  for (const child of await unendedChildren(tx, root)) {
    const why = `The person asked for changes to the plan. Its work was: ${child.spec.description}`;
    await close(tx, child, { status: "stopped", text: why });
  }
  const changes = `On the plan, which is not allowed yet: ${text}`;
  await (hasBegun
    ? instruct(tx, root, { kind: "person", text: changes })
    : amend(tx, root, changes));
  if (REJECTION.test(text.trim()))
    await close(tx, root, { status: "stopped", text: "A person rejected its plan." });
}

export function wordTasks(specs: readonly TaskSpec[]): string {
  const worded = specs.map(({ id, title, description, acceptance, checks = [], after = [] }) =>
    [
      `${id}: ${title}${after.length > 0 ? ` (after ${after.join(", ")})` : ""}`,
      description,
      ...(acceptance ? [`Acceptance: ${acceptance}`] : []),
      ...checks.map((check) => `Check: ${check}`),
    ]
      .join("\n")
      .replaceAll("\n", "\n  "),
  );
  return `The plan is to delegate these tasks:\n${bullets(worded)}`;
}

async function unendedChildren(tx: Transaction, root: Task): Promise<Task[]> {
  const children = await tx.children(root);
  return children.filter((child) => endingOf(child) === undefined);
}
