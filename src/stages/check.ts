import { checksOf } from "../agent/prompts/worker.ts";
import type { Lease } from "../effects.ts";
import { protectedChanges } from "../evidence/change/changed-files.ts";
import { wordFailures, wordRewritten } from "../evidence/checks.ts";
import type { Examination, RedCheck } from "../evidence/examine.ts";
import { examine, examineNewerTests } from "../evidence/examine.ts";
import { withAccepted } from "../evidence/receipt.ts";
import { wordFinding } from "../evidence/summary.ts";
import { FINDINGS_OF } from "../rules/answers.ts";
import type { DecisionRequest } from "../rules/decisions.ts";
import { openDecision, PERMISSION_OPTIONS, requirePermission } from "../rules/decisions.ts";
import { takeInLineAbove } from "../rules/files.ts";
import { askAboutSetup } from "../rules/setup.ts";
import { joinQueue, sendBack, updateStage } from "../rules/stages.ts";
import { asBeforeUpdate } from "../rules/update.ts";
import { park, parkOnDecision } from "../rules/waits.ts";
import { lastLines } from "../shell/output.ts";
import type { Finding } from "../store/records/receipt.ts";
import { topLineOf } from "../store/records/run.ts";
import type { Candidate, Evidence, StageOf, Task } from "../store/records/task.ts";
import { doesWholeAsk } from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { bullets, paragraphs, someOf } from "../text.ts";
import { aheadEnded } from "./ahead.ts";
import { benchOf, sideBenchOf } from "./bench.ts";
import { isGuarded, needsReview } from "./merge.ts";
import { beginReview, wordUnaccepted } from "./review.ts";

/** A small model describes a change, and believes that it has made it. */
const NOTHING_CHANGED = "No file was changed. Only a tool call changes one, and a reply does not.";

/** The `check` stage: the candidate is compared with its base, and goes on if its checks pass. */
export async function stepCheck(lease: Lease, { candidate }: StageOf<"check">): Promise<void> {
  if (lease.task.decision !== null && !(await lease.write(afterDecision))) return;
  const repository = await lease.repository();
  const changes = isGuarded(lease.task, lease.instructions)
    ? await repository.changes(candidate.onto, candidate.commit)
    : [];
  const forbidden = protectedChanges(changes, lease.settings.protect);
  if (forbidden.length > 0) {
    const text = `These paths are protected. Put them back as they were:\n${bullets(forbidden)}`;
    return lease.write((tx, task) => sendBack(tx, task, text));
  }
  await aheadEnded(lease);
  const { checkChanges } = lease.instructions;
  const examination = await examine(benchOf(lease, repository), candidate, changes);
  const { red, rewritten, hasProgress, forReview, ...found } = examination;
  if (red.length > 0 || rewritten.length > 0) {
    const isEmpty = (await repository.changes(candidate.onto, candidate.commit)).length === 0;
    return lease.write(async (tx, task) => {
      // If a person has changed the checks meanwhile, as for another try, the next step runs those.
      if (tx.instructions.checkChanges === checkChanges)
        await afterFailure(tx, task, candidate, examination, isEmpty);
    });
  }
  const findings = [...found.findings, ...(await findingsByRunChecks(lease, candidate))];
  const evidence = { ...found, findings, holds: null };
  const upheld = asBeforeUpdate(lease.task, await repository.treeOf(candidate.commit), evidence);
  if (upheld) return lease.write((tx, task) => joinQueue(tx, task, candidate, upheld));
  if (findings.length > 0) await lease.write((tx, task) => logFindings(tx, task, findings));
  if (needsReview(lease.task, lease.instructions, findings))
    return beginReview(lease, candidate, evidence, forReview);
  const next = findings.length > 0 ? askAboutFindings : joinQueue;
  await lease.write((tx, task) => next(tx, task, candidate, evidence));
}

/** A child's own checks may be fewer than the run's, or none. */
async function findingsByRunChecks(lease: Lease, candidate: Candidate): Promise<Finding[]> {
  const own = checksOf(lease.task, lease.instructions);
  const others = (lease.settings.check ?? []).filter((command) => !own.includes(command));
  return examineNewerTests(
    sideBenchOf(lease, await lease.repository(), others),
    candidate,
    topLineOf(lease.run, lease.task).base,
  );
}

function logFindings(tx: Transaction, task: Task, findings: readonly Finding[]): void {
  for (const { kind, path, text } of findings)
    tx.log(task, { kind: "finding", finding: kind, path, text });
}

async function afterFailure(
  tx: Transaction,
  task: Task,
  candidate: Candidate,
  { red, rewritten, hasProgress }: Examination,
  isEmpty: boolean,
): Promise<void> {
  const setup = red.find(({ check, onBase }) => check.isSetup && onBase !== undefined)?.check;
  if (
    setup !== undefined &&
    candidate.onto === topLineOf(tx.run, task).line &&
    (await askAboutSetup(tx, task, setup))
  )
    return;
  const owed = red.find((each) => isOwedRuling(tx, task, each, hasProgress));
  if (owed !== undefined && red.every(({ onBase }) => onBase !== undefined))
    return askAboutRedBase(tx, task, candidate, owed);
  const old = red.flatMap(({ alreadyFailing }) => alreadyFailing);
  const text =
    red.length === 0
      ? wordRewritten(rewritten)
      : paragraphs(
          wordFailures(red.map(({ check }) => check)),
          old.length > 0 && `These fail without your work too: ${someOf(old)}.`,
          isEmpty && NOTHING_CHANGED,
        );
  takeInLineAbove(task, candidate);
  await sendBack(tx, task, text, "checks");
}

/**
 * A check that a person gave is often the very thing to fix, so the worker spends its fixes first,
 * and must have got somewhere. Nobody chose a check that Muster inferred.
 */
function isOwedRuling(
  { instructions, settings }: Transaction,
  task: Task,
  { check }: RedCheck,
  hasProgress: boolean,
): boolean {
  if (!doesWholeAsk(task) || settings.unattended || check.isSetup) return false;
  if (instructions.mustPass.includes(check.command)) return false;
  return instructions.checksInferred || (hasProgress && task.fixes >= settings.max_fixes);
}

function askAboutRedBase(
  tx: Transaction,
  task: Task,
  candidate: Candidate,
  { check, alreadyFailing }: RedCheck,
): Promise<void> {
  updateStage(task, { kind: "check", candidate, red: alreadyFailing });
  const isByTest = alreadyFailing.length > 0;
  const text = paragraphs(
    `${tx.instructions.checksInferred ? "Muster inferred the check" : "The work still fails the check"} \`${check.command}\`, and it fails without this run's work too:`,
    isByTest ? someOf(alreadyFailing, 20) : lastLines(check.output, 1000),
    `Answer fix to have the agent make it pass, waive to go on without ${isByTest ? "these tests, here and in later runs" : "it"}, or replace and a command.`,
  );
  return waitFor(tx, task, {
    kind: "check",
    subject: check.command,
    text,
    options: ["fix", "waive"],
  });
}

function askAboutFindings(
  tx: Transaction,
  task: Task,
  candidate: Candidate,
  evidence: Evidence,
): Promise<void> {
  if (tx.settings.unattended) return sendBack(tx, task, wordUnaccepted(evidence));
  updateStage(task, { kind: "check", candidate, evidence });
  const text = paragraphs(
    `Task ${task.id} passes its checks, but Muster found these, and review is off:\n${bullets(evidence.findings.map(wordFinding))}`,
    `Read them with \`muster diff ${task.run}/${task.id}\`. Allow them only if the ask requires them, or they are harmless.`,
  );
  return waitFor(tx, task, {
    kind: "check",
    subject: FINDINGS_OF + task.id,
    text,
    options: PERMISSION_OPTIONS,
  });
}

/** Acts on the decision that the check stage waited for. True if the checks should now run. */
async function afterDecision(tx: Transaction, task: Task): Promise<boolean> {
  const decision = task.decision === null ? undefined : await tx.findDecision(task.decision);
  if (decision?.closedAt === null) {
    park(tx, task, { on: "decision", id: decision.id });
    return false;
  }
  task.decision = null;
  const { stage } = task;
  if (stage.kind !== "check" || stage.evidence === undefined || !decision?.answer) return true;
  const { evidence, candidate } = stage;
  const { allowed, reason } = requirePermission(decision.answer);
  if (allowed)
    await joinQueue(
      tx,
      task,
      candidate,
      withAccepted(
        evidence,
        evidence.findings.map(({ path }) => path),
        "person",
      ),
    );
  else
    await sendBack(
      tx,
      task,
      paragraphs(wordUnaccepted(evidence), reason && `The person says: ${reason}`),
    );
  return false;
}

async function waitFor(tx: Transaction, task: Task, request: DecisionRequest): Promise<void> {
  parkOnDecision(tx, task, (await openDecision(tx, task, request)).id);
}
