import type { Lease } from "../engine/lease.ts";
import { placeOf } from "../engine/workspace.ts";
import { checksOf } from "../plan/brief.ts";
import type { RunEvent } from "../records/event.ts";
import type { Terms } from "../records/run.ts";
import type { Candidate, Evidence, StageOf, Task } from "../records/task.ts";
import { bullets, paragraphs } from "../text.ts";
import { takeInLine } from "./candidate.ts";
import { type Checking, checkCleanCopy, failuresIn, runChecks, wordFailures } from "./checks.ts";
import { guardedChanges, protectedChanges } from "./guard.ts";
import { joinQueue } from "./queue.ts";
import { beginReview, wordUnaccepted } from "./review.ts";
import { sendBack } from "./send-back.ts";

type CheckedTree = Extract<RunEvent, { kind: "check" }>["tree"];

export async function checkingOf(lease: Lease, tree: CheckedTree): Promise<Checking> {
  return {
    place: await placeOf(lease, "check"),
    commands: checksOf(lease.task, lease.terms),
    onResult: (result, sandboxed) =>
      lease.write((tx, task) => {
        task.unsandboxed ||= !sandboxed;
        tx.log(task, { kind: "check", tree, ...result });
      }),
  };
}

/** The `check` stage. */
export async function stepCheck(lease: Lease, { candidate }: StageOf<"check">): Promise<void> {
  const evidence = await gatherEvidence(lease, candidate);
  if (typeof evidence === "string") {
    return lease.write((tx, task) => {
      takeInLine(task, candidate);
      return sendBack(tx, task, evidence);
    });
  }
  if (needsReview(lease.task, lease.terms, evidence))
    return beginReview(lease, candidate, evidence);
  await lease.write((tx, task) => {
    if (evidence.toAccept.length === 0) return joinQueue(tx, task, candidate, evidence);
    return sendBack(tx, task, wordUnaccepted(evidence.toAccept));
  });
}

function needsReview(task: Task, { settings }: Terms, evidence: Evidence): boolean {
  if (!settings.review) return false;
  return (
    task.parent === null || Boolean(task.spec.acceptance?.trim()) || evidence.toAccept.length > 0
  );
}

/** Gives the reason instead, if the candidate fails. */
async function gatherEvidence(
  lease: Lease,
  { commit, onto }: Candidate,
): Promise<Evidence | string> {
  const checking = await checkingOf(lease, "candidate");
  const { repository, copy } = checking.place;
  const { protect } = lease.terms.settings;
  if (checking.commands.length === 0 && protect.length === 0)
    return { checks: [], toAccept: [], holds: null };
  const changes = await repository.changes(onto, commit);
  const forbidden = protectedChanges(changes, protect);
  if (forbidden.length > 0) {
    return paragraphs(
      `These paths are protected:\n${bullets(forbidden)}`,
      "Put them back as they were in $MUSTER_BASE.",
    );
  }
  if (checking.commands.length === 0) return { checks: [], toAccept: [], holds: null };
  const checks = await checkCleanCopy(checking, commit);
  if (failuresIn(checks).length > 0) return wordFailures(checks);
  const guarded = guardedChanges(changes, checking.commands);
  if (guarded.length === 0) return { checks, toAccept: [], holds: null };
  await copy.setFiles(await repository.withFilesFrom(commit, onto, guarded));
  const withOld = await runChecks(await checkingOf(lease, "old-tests"));
  return { checks, toAccept: failuresIn(withOld).length > 0 ? guarded : [], holds: null };
}
