import { type RoleBehaviour, startConversation } from "../agent/conversation.ts";
import { definitionFor, failAttempt } from "../agent/model-choice.ts";
import { REVIEWER, reviewBriefOf } from "../agent/prompts/reviewer.ts";
import { converse } from "../agent/step.ts";
import { specOf } from "../agent/tools/tool.ts";
import { VERDICT_TOOL } from "../agent/tools/verdict.ts";
import { WORKSPACE_TOOLS } from "../agent/tools/workspace-tools.ts";
import { workingCopyOf } from "../agent/workspace.ts";
import type { Lease, TaskAccess } from "../effects.ts";
import type { ForReview } from "../evidence/examine.ts";
import { withAccepted } from "../evidence/receipt.ts";
import { wordFinding } from "../evidence/summary.ts";
import { close, joinQueue, moveTo, sendBack } from "../rules/stages.ts";
import { newAgent } from "../store/records/agent.ts";
import type { Verdict } from "../store/records/receipt.ts";
import { unaccepted } from "../store/records/receipt.ts";
import { topLineOf } from "../store/records/run.ts";
import {
  agentOf,
  type Candidate,
  doesWholeAsk,
  type Evidence,
  type StageOf,
  type Task,
} from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { bullets, paragraphs } from "../text.ts";

const MAX_DIFF_BYTES = 80_000;
const MAX_REMINDERS = 2;
const REMINDER = "A review ends only with a call to verdict. Call it now.";

const REVIEWING: RoleBehaviour = {
  role: "reviewer",
  tools: [VERDICT_TOOL],
  hearing: (lease, body) => lease.write((tx, task) => body(tx, task, async () => "")),
  async onReport(tx, task, conversation) {
    const reminders = conversation.history.filter(
      (entry) => entry.role === "user" && entry.text === REMINDER,
    );
    if (reminders.length < MAX_REMINDERS)
      await tx.append(conversation, { role: "user", text: REMINDER });
    else await failAttempt(tx, task, REVIEWING, "aborted", "It never called verdict.");
  },
  // That is no fault of the worker's, so nothing goes back to it. A resume reviews the work again.
  onFailure: (tx, task, text) =>
    close(tx, task, { status: "failed", text: `The reviewer gave no verdict. ${text}` }),
};

/** The reviewer takes over the clean copy that the checks ran in. */
export async function beginReview(
  lease: TaskAccess,
  candidate: Candidate,
  evidence: Evidence,
  { baseline, isTidy }: ForReview,
): Promise<void> {
  const copy = await workingCopyOf(lease, "check");
  const repository = await lease.repository();
  const from = doesWholeAsk(lease.task) ? topLineOf(lease.run, lease.task).base : candidate.onto;
  const [diff, changes] = await Promise.all([
    repository.diff(from, candidate.commit, MAX_DIFF_BYTES),
    repository.changes(from, candidate.commit),
    evidence.checks.length > 0
      ? isTidy || copy.files.resetFiles(candidate.commit)
      : copy.build(candidate.commit),
  ]);
  // What setup left running must not be able to give the verdict.
  await copy.closeShell();
  const tools = [
    ...WORKSPACE_TOOLS.filter(({ name }) => name === "bash" || name === "read"),
    VERDICT_TOOL,
  ];
  await lease.write(async (tx, task) => {
    const { instructions, run } = tx;
    await moveTo(tx, task, { kind: "review", candidate, evidence });
    const reviewer = newAgent(`${task.id}.reviewer-${task.reviewers.length + 1}`, "reviewer");
    const objections = task.reviewers.flatMap(({ verdict }) =>
      verdict && verdict.result !== "holds" ? [verdict.reason] : [],
    );
    task.reviewers.push(reviewer);
    await startConversation(tx, task, reviewer, {
      system: paragraphs(REVIEWER, definitionFor(task, "reviewer", instructions).prompt),
      tools: tools.map(specOf),
      brief: reviewBriefOf({
        task,
        instructions,
        evidence,
        from,
        diff,
        changes,
        baseline,
        objections,
        directory: copy.directory,
        checkout: run.checkout,
      }),
    });
  });
}

/** The `review` stage: one step of the reviewer, until its verdict can be acted on. */
export async function stepReview(lease: Lease, stage: StageOf<"review">): Promise<void> {
  const copy = await workingCopyOf(lease, "check");
  const { verdict } = agentOf(lease.task, "reviewer");
  if (verdict !== null) {
    await copy.closeShell();
    return lease.write((tx, task) => actOn(tx, task, stage, verdict));
  }
  if (!(await copy.files.exists())) await copy.build(stage.candidate.commit);
  await converse(lease, REVIEWING, copy);
}

function actOn(
  tx: Transaction,
  task: Task,
  stage: StageOf<"review">,
  verdict: Verdict,
): Promise<void> {
  const { result, reason, acceptedChanges } = verdict;
  if (result === "fails") return sendBack(tx, task, `The reviewer found that it fails:\n${reason}`);
  if (result === "unproven")
    return sendBack(tx, task, `The reviewer could not prove that it works:\n${reason}`);
  const evidence = withAccepted(stage.evidence, acceptedChanges, "reviewer");
  if (unaccepted(evidence).length > 0) return sendBack(tx, task, wordUnaccepted(evidence));
  return joinQueue(tx, task, stage.candidate, { ...evidence, holds: reason });
}

export function wordUnaccepted(evidence: Evidence): string {
  return paragraphs(
    `The checks pass, but Muster found these, which were not accepted:\n${bullets(unaccepted(evidence).map(wordFinding))}`,
    "Mend each, or say in your report why the ask requires it or why it is harmless.",
  );
}
