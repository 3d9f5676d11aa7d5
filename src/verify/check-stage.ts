import type { Lease } from "../engine/lease.ts";
import { placeOf } from "../engine/workspace.ts";
import { checksOf } from "../plan/brief.ts";
import type { RunEvent } from "../records/event.ts";
import type { CheckResult } from "../records/receipt.ts";
import type { Candidate, StageOf } from "../records/task.ts";
import { bullets } from "../text.ts";
import { takeInLine } from "./candidate.ts";
import { afterDecision, askAboutChangedTests, askAboutRedBase } from "./check-decisions.ts";
import { type Checking, checkCleanCopy, failuresIn, runChecks, wordFailures } from "./checks.ts";
import { guardedChanges, protectedChanges } from "./guard.ts";
import { joinQueue } from "./queue.ts";
import { beginReview } from "./review.ts";
import { isGuarded, needsReview } from "./scrutiny.ts";
import { sendBack } from "./send-back.ts";

type CheckedTree = Extract<RunEvent, { kind: "check" }>["tree"];

export async function checkingOf(lease: Lease, tree: CheckedTree): Promise<Checking> {
  if (lease.task.cleanCopy.isSpent) {
    await (await placeOf(lease, "check")).copy.discard();
    await lease.write((_, task) => {
      task.cleanCopy = { number: task.cleanCopy.number + 1, isSpent: false };
    });
  }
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
  if (lease.task.decision !== null && !(await lease.write(afterDecision))) return;
  const checking = await checkingOf(lease, "candidate");
  const { commands, place } = checking;
  const { protect } = lease.terms.settings;
  const changes = isGuarded(lease.task, lease.terms)
    ? await place.repository.changes(candidate.onto, candidate.commit)
    : [];
  const forbidden = protectedChanges(changes, protect);
  if (forbidden.length > 0) {
    const text = `These paths are protected. Put them back as they were:\n${bullets(forbidden)}`;
    return lease.write((tx, task) => sendBack(tx, task, text));
  }
  const checks = commands.length > 0 ? await checkCleanCopy(checking, candidate.commit) : [];
  if (failuresIn(checks).length > 0) return afterFailures(lease, candidate, checks);
  const guarded = commands.length > 0 ? guardedChanges(changes, commands) : [];
  const toAccept = (await passesWithOld(lease, candidate, guarded)) ? [] : guarded;
  const evidence = { checks, toAccept, holds: null };
  if (needsReview(lease.task, lease.terms, toAccept))
    return beginReview(lease, candidate, evidence);
  const next = toAccept.length > 0 ? askAboutChangedTests : joinQueue;
  await lease.write((tx, task) => next(tx, task, candidate, evidence));
}

async function passesWithOld(
  lease: Lease,
  { commit, onto }: Candidate,
  paths: string[],
): Promise<boolean> {
  if (paths.length === 0) return true;
  const checking = await checkingOf(lease, "old-tests");
  const { repository, copy } = checking.place;
  await copy.resetFiles(await repository.withFilesFrom(commit, onto, paths));
  return failuresIn(await runChecks(checking)).length === 0;
}

/** A check that nobody asked for, and that fails without the work too, is a person's to rule on. */
async function afterFailures(
  lease: Lease,
  candidate: Candidate,
  checks: CheckResult[],
): Promise<void> {
  const { terms, task, run } = lease;
  const inferred = task.parent === null && terms.checksInferred ? checksOf(task, terms) : [];
  const commands = failuresIn(checks)
    .map(({ command }) => command)
    .filter((command) => inferred.includes(command) && !terms.mustPass.includes(command));
  const checking = { ...(await checkingOf(lease, "base")), commands };
  const onBase = commands.length > 0 ? await checkCleanCopy(checking, run.base) : [];
  const red = failuresIn(onBase).find(({ command }) => commands.includes(command));
  await lease.write(async (tx, task) => {
    if (red !== undefined) return askAboutRedBase(tx, task, red);
    if (commands.length > 0)
      await tx.changeTerms({ mustPass: [...tx.terms.mustPass, ...commands] });
    takeInLine(task, candidate);
    await sendBack(tx, task, wordFailures(checks), "checks");
  });
}
