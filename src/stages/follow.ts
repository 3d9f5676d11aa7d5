// The `follow` stage: `root`, whose work is on its branch, stays with its pull request. Each step is
// one poll. It looks before each write, so a crash repeats it safely.

import { roundOf } from "../agent/prompts/feedback.ts";
import type { Lease } from "../effects.ts";
import { isRefusal, refuse } from "../errors.ts";
import { answersRound, roundComment } from "../evidence/pull-request/reply.ts";
import { type Forge, ForgeTrouble, type PullRequest, type Remark } from "../forge/forge.ts";
import { hear } from "../forge/hearing.ts";
import { type Feedback, meaningOf, type Sighting } from "../rules/poll.ts";
import {
  afterTrouble,
  askAboutRound,
  awaitNextPoll,
  beginRound,
  catchUp,
  endWith,
  isToFollow,
  leave,
  markShown,
  noteSighting,
  pollingOf,
  recordOf,
  type Trouble,
  takeInPush,
} from "../rules/pull-request.ts";
import { moveTo } from "../rules/stages.ts";
import { goalOf } from "../settings/following.ts";
import type { MovedBase, Round } from "../store/records/pull-request.ts";
import { branchOf, refsOf, standingTaskId } from "../store/records/run.ts";
import type { StageOf } from "../store/records/task.ts";
import { firstLine } from "../text.ts";
import type { Commit } from "../workspace/repository.ts";
import { isMachineFault } from "./deliver.ts";
import { ciWithoutOwn, orNoticeIfRefused, proposeCommit, setOwnStatus } from "./propose.ts";

const MOST_LOGS = 10;

/** What git says of a remote that may be back soon. */
const GIT_CANNOT_REACH =
  /could not resolve|failed to connect|couldn't connect|timed out|did not end within|connection (refused|reset|closed)|unreachable|no route to|hung up|early eof|empty reply|(error:|http) (429|5\d\d)/i;

export async function stepFollow(
  lease: Lease,
  { ending, isShown }: StageOf<"follow">,
): Promise<void> {
  if (isShown && goalOf(lease.settings) === "done")
    return lease.write((tx, root) => moveTo(tx, root, { kind: "close", ending }));
  // A resume may have said `--until done`.
  if (!isToFollow(lease.run, lease.settings))
    return lease.write((tx, root) => moveTo(tx, root, { kind: "deliver", ending }));
  try {
    await poll(lease, await lease.effects.forge(lease.run, lease.settings, lease.hurry));
  } catch (error) {
    const trouble = pollTroubleOf(error);
    if (trouble === undefined) throw error;
    await lease.write((tx, root) => afterTrouble(tx, root, trouble));
  }
}

function pollTroubleOf(error: unknown): Trouble | undefined {
  if (error instanceof ForgeTrouble) return error;
  if (!isRefusal(error) || isMachineFault(error)) return undefined;
  const { message } = error;
  return { trouble: GIT_CANNOT_REACH.test(message) ? "away" : "refused", message };
}

async function poll(lease: Lease, forge: Forge): Promise<void> {
  const { effects, run } = lease;
  const found = await findOwn(lease, forge);
  if (found?.state === "merged") await finishMerge(lease, forge, found);
  if (found !== undefined && found.state !== "open")
    return lease.write((tx, root) => endWith(tx, root, found));
  const { isShown } = pollingOf(lease.task);
  if (isShown && found?.head === run.line) return heed(lease, forge, found);
  // Git knows of a push before the forge's API does.
  const tip = await effects.checkout.fetch(run, { name: branchOf(run) }, lease.hurry);
  if (tip !== undefined && (await isOthers(lease, tip))) return keepPush(lease, forge, tip, found);
  if (!isShown || tip !== run.line) return show(lease, forge, found);
  await lease.write((tx, root) =>
    awaitNextPoll(tx, root, { reason: "the forge to show the push" }),
  );
}

/** The merge may be Muster's own, whose request a crash cut off before the issue was closed. */
async function finishMerge(lease: Lease, forge: Forge, { body }: PullRequest): Promise<void> {
  const { issue, pullRequest } = lease.run;
  if (!issue || !forge.closeIssue || !lease.settings.merge || pullRequest?.state !== "open") return;
  // A person may have taken those words out, to keep the issue open.
  if (!new RegExp(`^Closes #${issue.number}\\b`, "m").test(body)) return;
  await orNoticeIfRefused(lease, `Issue #${issue.number} was not closed.`, async () => {
    if ((await forge.readIssue(issue.number)).isOpen) await forge.closeIssue?.(issue.number);
  });
}

/** Undefined if one is to be opened: there is none, or the run has gone on since it was merged. */
async function findOwn({ run }: Lease, forge: Forge): Promise<PullRequest | undefined> {
  const known = run.pullRequest;
  if (known !== undefined && (known.state !== "merged" || known.head === run.line))
    return forge.readPullRequest(known.number);
  const found = await forge.findPullRequest(branchOf(run));
  return found?.number === known?.number ? undefined : found;
}

/** Whether someone else has moved the branch on the forge, to where the run's line does not lead. */
async function isOthers(lease: Lease, tip: Commit): Promise<boolean> {
  const { line, drafts, pullRequest } = lease.run;
  if (tip === line || drafts?.includes(tip)) return false;
  return pullRequest?.head === line || !(await contains(lease, line, tip));
}

async function keepPush(
  lease: Lease,
  forge: Forge,
  tip: Commit,
  found: PullRequest | undefined,
): Promise<void> {
  const { run } = lease;
  await requireNoOtherTry(lease, tip);
  await (await lease.repository()).publish(`${refsOf(run)}/pushed/${tip}`, tip);
  await setOwnStatus(lease, forge, tip);
  const { head = run.base } = run.pullRequest ?? {};
  // Where they have rewritten what was pushed, their version of it stands.
  const isRewritten = !run.drafts?.includes(head) && !(await contains(lease, tip, head));
  const shared = isRewritten
    ? head
    : await lease.effects.checkout.mergeBaseOf(run, [tip, run.line]);
  // They may have merged the base in, or rebased onto it, and its changes are no part of the work.
  const theirs = found && (await fetchBase(lease, forge, found, tip)).from;
  const isTheirs = theirs && (isRewritten || (await contains(lease, theirs, run.base)));
  const base = isTheirs ? theirs : run.base;
  const pushed = { tip, shared: shared ?? run.base, base };
  const lacksBase = !(await contains(lease, tip, base));
  await lease.write((tx, root) => takeInPush(tx, root, pushed, lacksBase));
}

/** To keep such a push would bring back the work that a person has turned down. */
async function requireNoOtherTry(lease: Lease, tip: Commit): Promise<void> {
  const { effects, run } = lease;
  for (const [id, { base, published }] of Object.entries(run.tries ?? {})) {
    if (id === run.choice?.task || published === null) continue;
    const shared = await effects.checkout.mergeBaseOf(run, [tip, published]);
    if (shared === undefined) continue;
    if ((await contains(lease, base, shared)) || (await contains(lease, run.line, shared)))
      continue;
    refuse(
      `Someone has pushed to its branch on top of the work of ${id}, which is no longer the chosen ` +
        "try. Take that try again, or remove their commits from the branch.",
    );
  }
}

async function contains({ effects, run }: Lease, commit: Commit, other: Commit): Promise<boolean> {
  return (await effects.checkout.mergeBaseOf(run, [commit, other])) === other;
}

async function fetchBase(
  { effects, run, hurry }: Lease,
  { gitRemote: remote }: Forge,
  { base: name }: PullRequest,
  head: Commit,
): Promise<MovedBase> {
  const commit = await effects.checkout.fetch(run, { name, remote }, hurry);
  if (commit === undefined) refuse(`The branch ${name}, which it leads to, is gone.`);
  return { name, commit, from: await effects.checkout.mergeBaseOf(run, [head, commit]) };
}

/** Undefined if the head has all of it. */
async function movedBase(
  lease: Lease,
  forge: Forge,
  open: PullRequest,
): Promise<MovedBase | undefined> {
  const base = await fetchBase(lease, forge, open, open.head);
  if (base.from === base.commit) return undefined;
  const ref = `${refsOf(lease.run)}/bases/${base.commit}`;
  await (await lease.repository()).publish(ref, base.commit);
  return base;
}

/** Puts the run's line on the pull request, and answers the round that led to it. */
async function show(lease: Lease, forge: Forge, found: PullRequest | undefined): Promise<void> {
  const login = await forge.requireLogin();
  // A person may have made it a draft.
  const isDraft = Boolean(found?.isDraft && lease.run.pullRequest?.isFollowed);
  const { open } = await proposeCommit(lease, forge, { commit: lease.run.line, isDraft, found });
  await orNoticeIfRefused(lease, "The round was not answered.", () =>
    answerRound(lease, forge, login),
  );
  const hasCi = recordOf(lease.run).hasCi || (await findsCi(lease, forge, open));
  await lease.write((tx, root) => markShown(tx, root, { login, hasCi }));
}

async function answerRound(lease: Lease, forge: Forge, login: string | undefined): Promise<void> {
  const { run, task } = lease;
  const { number, rounds: round, unanswered } = recordOf(run);
  if (unanswered === undefined) return;
  const remarks = await forge.remarksOnPullRequest(number);
  const own = remarks.filter(({ author }) => login === undefined || author === login);
  if (own.some(({ text }) => answersRound(text, run.id, round))) return;
  const { attempt } = (await lease.write((tx) => tx.task(standingTaskId(run)))).worker;
  const comment = roundComment({
    run: run.id,
    round,
    asked: unanswered.asked,
    reply: attempt.number > unanswered.attempt ? (attempt.result ?? "") : "",
    pushed: run.line === unanswered.from ? null : { commit: run.line, receipt: task.receipt },
  });
  await forge.comment(number, comment);
}

async function findsCi(lease: Lease, forge: Forge, open: PullRequest): Promise<boolean> {
  const { effects, run } = lease;
  if (await effects.checkout.hasCiFiles(run, run.line)) return true;
  const { commit, from } = await fetchBase(lease, forge, open, run.line);
  for (const each of new Set([commit, from ?? commit]))
    if ((await ciWithoutOwn(forge, each)).length > 0) return true;
  return false;
}

/** Acts on what the forge shows of the head that Muster pushed. */
async function heed(lease: Lease, forge: Forge, open: PullRequest): Promise<void> {
  const { sighting, leftOut } = await look(lease, forge, open);
  const meaning = await lease.write((tx, root) => {
    noteSighting(tx, sighting, leftOut);
    const { settings, now } = tx;
    return meaningOf(sighting, {
      record: recordOf(tx.run),
      polling: pollingOf(root),
      settings,
      now,
    });
  });
  switch (meaning.kind) {
    case "wait":
      return lease.write((tx, root) => awaitNextPoll(tx, root, meaning));
    case "round": {
      const round = await withLogs(forge, meaning.feedback);
      return lease.write((tx, root) => beginRound(tx, root, round));
    }
    case "ask": {
      const round = await withLogs(forge, meaning.feedback);
      return lease.write((tx, root) => askAboutRound(tx, root, round, meaning.cause));
    }
    case "green":
      return lease.write((tx, root) => leave(tx, root, `The pull request is green: ${open.url}`));
    case "merge":
      return merge(lease, forge, open);
  }
}

async function look(
  lease: Lease,
  forge: Forge,
  open: PullRequest,
): Promise<{ sighting: Sighting; leftOut: Remark[] }> {
  const { login } = pollingOf(lease.task);
  const results = await ciWithoutOwn(forge, open.head);
  const conflict = open.hasConflict ? await movedBase(lease, forge, open) : undefined;
  // Remarks are read last, so that the least time passes between them and a merge.
  const { heard, leftOut } = await hear(
    forge,
    await forge.remarksOnPullRequest(open.number),
    [...(lease.settings.hear_bot ?? []), ...(login ? [login] : [])],
    recordOf(lease.run).leftOut,
  );
  return { sighting: { pullRequest: open, results, remarks: heard, conflict }, leftOut };
}

/** A log that has expired, or that the token may not read, is left out. */
async function withLogs(forge: Forge, feedback: Feedback): Promise<Round> {
  const logs = new Map<string, string>();
  for (const result of feedback.red.slice(0, MOST_LOGS)) {
    const log = await forge.logOf(result).catch((error) => {
      if (!(error instanceof ForgeTrouble) || error.trouble === "away") throw error;
    });
    if (log) logs.set(result.id, log);
  }
  return roundOf(feedback, logs);
}

async function merge(lease: Lease, forge: Forge, open: PullRequest): Promise<void> {
  if ((await (await lease.repository()).treeOf(open.head)) !== lease.task.receipt?.tree)
    refuse("Its head is not the tree that passed the checks, so it is not merged.");
  const merging = await forge.merge(open.number, open.head);
  if (merging.outcome === "merged") {
    if (merging.wasInBase) await finishMerge(lease, forge, open);
    return lease.write((tx, root) => endWith(tx, root, { ...open, state: "merged" }));
  }
  const base = merging.outcome === "behind" ? await movedBase(lease, forge, open) : undefined;
  if (base !== undefined) return lease.write((tx) => catchUp(tx, base));
  const reason =
    merging.outcome === "refused"
      ? `the repository's rules to allow the merge: ${firstLine(merging.reason, 300)}`
      : "the forge to show the newest push";
  await lease.write((tx, root) => awaitNextPoll(tx, root, { reason, isGreen: true }));
}
