import { checksOf } from "../agent/prompts/worker.ts";
import { discardCopies } from "../agent/workspace.ts";
import type { Lease } from "../effects.ts";
import { resultOf, testsOf } from "../evidence/checks.ts";
import { commitMessage, receiptOf } from "../evidence/receipt.ts";
import { tally } from "../evidence/tests.ts";
import { delegatorOf, landOnLine, lineAbove, takeInLineAbove } from "../rules/files.ts";
import { finish, isFirstInQueue, moveTo, sendBack, updateStage } from "../rules/stages.ts";
import type { Receipt } from "../store/records/receipt.ts";
import { topLineOf } from "../store/records/run.ts";
import {
  type Candidate,
  doesWholeAsk,
  type Evidence,
  filesOf,
  hasLanded,
  type StageOf,
  type Task,
} from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { paragraphs } from "../text.ts";
import type { Commit, Treeish } from "../workspace/repository.ts";
import { checkCandidate, faultInRecheck } from "./bench.ts";
import { currentLine, mergeOnto, mergeWithLine } from "./merge.ts";

/** The `land` stage: at the head of its queue, a tree that passed moves the line above it. */
export async function stepLand(lease: Lease, stage: StageOf<"land">): Promise<void> {
  if (!(await lease.write(isFirstInQueue))) return;
  const onto = await currentLine(lease);
  if (onto === stage.candidate.onto)
    return land(lease, stage.candidate.commit, onto, stage.evidence);
  if (checksOf(lease.task, lease.instructions).length > 0) return checkAgain(lease, stage);
  const merged = await mergeOnto(lease, onto);
  if (merged !== undefined) await land(lease, merged, onto, { ...stage.evidence, checks: [] });
}

async function land(lease: Lease, work: Treeish, onto: Commit, evidence: Evidence): Promise<void> {
  const repository = await lease.repository();
  const tree = await repository.treeOf(work);
  const { task, instructions } = lease;
  const isWhole = doesWholeAsk(task);
  // From the base, the evidence covers what landed earlier too.
  const isFollowUp = isWhole && onto !== topLineOf(lease.run, task).base;
  const earlier = (isFollowUp && task.passedEarlier?.receipt.findings) || [];
  const findings = [...earlier, ...evidence.findings];
  const receipt = receiptOf(
    { ...evidence, findings },
    { tree, waived: isWhole ? instructions.waived : [], sandboxed: !task.unsandboxed },
  );
  const { base, line, replaced, replacedEarlier = [] } = filesOf(lease.task);
  const message = commitMessage(lease.run, lease.instructions, lease.task, receipt);
  const merged = [...(line === base ? [] : [line]), ...(replaced ? [replaced] : [])];
  const parents = [...new Set([onto, ...merged, ...replacedEarlier])];
  const known = commitToKeep(task, onto);
  const isUnchanged = known !== undefined && tree === (await repository.treeOf(known));
  const commit = isUnchanged ? known : await repository.commit(tree, parents, message);
  await lease.write(async (tx, task) => {
    // Otherwise the line moved once more, and the next step checks that.
    if ((await lineAbove(tx, task)) === onto) await moveLine(tx, task, { commit, onto }, receipt);
  });
  if (hasLanded(lease.task)) await discardCopies(lease, ["work", "check"]);
}

/** The commit that serves for a landing on `onto`, if it has the same files. */
function commitToKeep(task: Task, onto: Commit): Commit | undefined {
  const { replaced } = filesOf(task);
  if (replaced === undefined) return onto;
  return task.landing?.commit === replaced && task.landing.onto === onto ? replaced : undefined;
}

/** The line has moved, so the checks run on the new merge. The review stands. */
async function checkAgain(lease: Lease, stage: StageOf<"land">): Promise<void> {
  const candidate = await mergeWithLine(lease);
  if (candidate === undefined) return;
  const round = await checkCandidate(lease, candidate.commit);
  const fault = await faultInRecheck(
    await lease.repository(),
    round,
    candidate,
    stage.evidence.waivedTests,
  );
  await lease.write(async (tx, task) => {
    if (fault === undefined) {
      const { evidence } = stage;
      const tests = evidence.tests && { ...evidence.tests, ...tally(testsOf(round) ?? []) };
      const checks = round.checks.map(resultOf);
      return updateStage(task, { ...stage, candidate, evidence: { ...evidence, checks, tests } });
    }
    takeInLineAbove(task, candidate);
    const cause =
      "It passed alone, but not with other work that landed meanwhile, which is now in your workspace.";
    await sendBack(tx, task, paragraphs(cause, fault), "checks");
  });
}

async function moveLine(
  tx: Transaction,
  task: Task,
  landing: Candidate,
  receipt: Receipt,
): Promise<void> {
  task.receipt = receipt;
  await landOnLine(tx, task, landing);
  const ending = { status: "done", text: task.worker.attempt.result ?? "" } as const;
  const parent = await delegatorOf(tx, task);
  if (parent === null) return moveTo(tx, task, { kind: "deliver", ending });
  parent.unsandboxed ||= task.unsandboxed;
  await finish(tx, task, ending);
}
