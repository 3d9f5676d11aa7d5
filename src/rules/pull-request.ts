// The changes that following a pull request makes to a run. rules/poll.ts says which is due.

import { MusterError } from "../errors.ts";
import type { PullRequest, Remark } from "../forge/forge.ts";
import { goalOf } from "../settings/following.ts";
import type { Settings } from "../settings/settings.ts";
import type {
  MovedBase,
  Polling,
  PullRequestRecord,
  Round,
} from "../store/records/pull-request.ts";
import { type Run, standingTaskId } from "../store/records/run.ts";
import type { StageOf, Task } from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { bullets, counted, firstLine, paragraphs, someOf } from "../text.ts";
import type { Commit } from "../workspace/repository.ts";
import { type DecisionRequest, openDecision, splitAnswer } from "./decisions.ts";
import { type Pushed, takeInPushed } from "./files.ts";
import { post } from "./inbox.ts";
import { countTime } from "./limits.ts";
import { instruct } from "./messages.ts";
import { authorsWho, ciStateOf, pollDelayMs, reviewStateOf, type Sighting } from "./poll.ts";
import { close, moveTo, reopen, updateStage } from "./stages.ts";
import { updateRun } from "./update.ts";
import { park, parkOnDecision, parkUnlogged, withdrawDecision } from "./waits.ts";

/** Reviewers, and a worker whose history is summarised, are given this many of the last rounds. */
const ROUNDS_IN_A_BRIEF = 5;
/** A refusal may be a race with another's push, so a person is asked only after this many. */
const REFUSALS_BEFORE_ASKING = 3;
const MOST_RESULTS = 50;
const MOST_PAST_ROUNDS = 20;

/**
 * Whether a run whose work is on its branch stays with its pull request. Nobody watches a backlog's,
 * so that one stays at least until its work is there, however long the forge is away.
 */
export function isToFollow(run: Run, settings: Settings): boolean {
  const hasPullRequest = run.published !== null && (settings.pr || run.pr !== null);
  const stays = goalOf(settings) !== "done" || run.backlog !== undefined;
  return stays && hasPullRequest && run.remote === undefined;
}

/** For a `root` whose work is on its branch. `--timeout` leaves out the time from here on. */
export async function beginFollowing(tx: Transaction, root: Task): Promise<void> {
  const { worker } = await tx.task(standingTaskId(tx.run));
  const ending = { status: "done", text: worker.attempt.result ?? "" } as const;
  countTime(tx.run, tx.now, false);
  await moveTo(tx, root, { kind: "follow", ending });
}

/** A resume, of a run that follows, was stopped while it did, or is done and is now to. */
export async function followAgain(tx: Transaction, root: Task): Promise<void> {
  const { stage } = root;
  if (stage.kind === "ended" && stage.ending.status === "done") tx.run.tasks.done -= 1;
  if (tx.run.pullRequest !== undefined) tx.run.pullRequest.leftOut = undefined;
  root.endedAt = null;
  root.epoch += 1;
  await beginFollowing(tx, root);
}

/** `head` has been pushed to this pull request. One with another number starts a new record. */
export function recordPullRequest(run: Run, seen: PullRequest, head?: Commit): PullRequestRecord {
  const { number, url, state } = seen;
  const fresh = { number, url, state, ci: "none", review: "none", rounds: 0 } as const;
  const known = run.pullRequest?.number === number ? run.pullRequest : { ...fresh, heard: [] };
  const record: PullRequestRecord = { ...known, url, state };
  if (head !== undefined && head !== record.head)
    Object.assign(record, { head, ci: "none", results: [] });
  run.pr = url;
  run.pullRequest = record;
  return record;
}

export function recordOf({ id, pullRequest }: Run): PullRequestRecord {
  if (pullRequest === undefined) throw new Error(`Run ${id} has no pull request.`);
  return pullRequest;
}

/** The landing is on the pull request, and the round that led to it has been answered. */
export function markShown(
  { run }: Transaction,
  root: Task,
  { login, hasCi }: { login: string | undefined; hasCi: boolean },
): void {
  const record = recordOf(run);
  record.isFollowed = true;
  record.hasCi ||= hasCi;
  record.unanswered = undefined;
  changePolling(root, { isShown: true, login });
}

/** `leftOut` is all that strangers have written. The person is told of each stranger once. */
export function noteSighting(tx: Transaction, sighting: Sighting, leftOut: Remark[]): void {
  const record = recordPullRequest(tx.run, sighting.pullRequest);
  record.hasCi ||= sighting.results.length > 0;
  record.ci = ciStateOf(sighting.results, record.hasCi);
  record.review = reviewStateOf(sighting.remarks);
  record.results = sighting.results
    .toSorted((a, b) => Number(b.state === "red") - Number(a.state === "red"))
    .slice(0, MOST_RESULTS)
    .map(({ name, state, url }) => ({ name: firstLine(name), state, url }));
  record.reviews = (["changes-requested", "approved"] as const).flatMap((verdict) =>
    authorsWho(verdict, sighting.remarks).map((author) => ({ author, verdict })),
  );
  const known = new Set(record.leftOut);
  const told = new Set(leftOut.filter(({ id }) => known.has(id)).map(({ author }) => author));
  const fresh = [...new Set(leftOut.map(({ author }) => author))].filter((name) => !told.has(name));
  record.leftOut = leftOut.map(({ id }) => id);
  if (fresh.length === 0) return;
  notice(
    tx,
    `What ${someOf(fresh.map((name) => firstLine(name, 60)))} wrote on the pull request is left out. ` +
      "Only people who may write to the repository are heard, and bots that --hear-bot names.",
  );
}

/** The ids are recorded with the message, so that nothing is heard twice or never. */
export async function beginRound(tx: Transaction, root: Task, round: Round): Promise<void> {
  const { ids, asked, message, brief, base } = round;
  const record = recordOf(tx.run);
  const standing = await tx.task(standingTaskId(tx.run));
  record.heard = [...new Set([...record.heard, ...ids])];
  record.rounds += 1;
  const past = { number: record.rounds, at: tx.now, asked: firstOf(asked) };
  record.pastRounds = [...(record.pastRounds ?? []), past].slice(-MOST_PAST_ROUNDS);
  record.unanswered = { asked, from: tx.run.line, attempt: standing.worker.attempt.number };
  notice(tx, `Round ${record.rounds} of feedback on the pull request:\n${bullets(past.asked)}`);
  if (message !== "") {
    const feedback = [...(tx.instructions.feedback ?? []), brief].slice(-ROUNDS_IN_A_BRIEF);
    await tx.changeInstructions({ feedback });
    await post(tx, standing, { kind: "feedback", text: message });
  }
  if (base !== undefined) return updateRun(tx, base);
  await reopen(tx, root);
  await reopen(tx, standing);
}

/** It is no round, since nobody asked for anything, and a clean merge needs no model call. */
export function catchUp(tx: Transaction, base: MovedBase): Promise<void> {
  notice(tx, `The repository merges only what is up to date with ${base.name}.`);
  return updateRun(tx, base);
}

/**
 * What others have pushed is kept, and is checked before it counts as the run's. With `lacksBase`, it
 * came during an update, which is made again on top of it.
 */
export async function takeInPush(
  tx: Transaction,
  root: Task,
  pushed: Pushed,
  lacksBase: boolean,
): Promise<void> {
  notice(
    tx,
    `Someone has pushed ${pushed.tip.slice(0, 7)} to the pull request. It is checked now.`,
  );
  const { pullRequest } = tx.run;
  if (pullRequest) {
    pullRequest.head = pushed.tip;
    pullRequest.hasOthersCommits = true;
  }
  const task = await checkAgain(tx, root);
  takeInPushed(tx.run, task, pushed);
  const { name = "The base" } = task.update ?? {};
  const { base } = pushed;
  task.update = lacksBase ? { commit: base, from: base, name, state: "due" } : undefined;
}

/** Sends work that has landed through its checks and its review again. Gives its task. */
export async function checkAgain(tx: Transaction, root: Task): Promise<Task> {
  const standing = await tx.task(standingTaskId(tx.run));
  if (standing !== root) await reopen(tx, root);
  await reopen(tx, standing, "checks");
  return standing;
}

/** For a pull request that is merged or closed. */
export function endWith(tx: Transaction, root: Task, seen: PullRequest): Promise<void> {
  const { id, line } = tx.run;
  const { state, url, head } = recordPullRequest(tx.run, seen);
  if (state === "closed") {
    const text = `The pull request was closed: ${url}\nTo go on, reopen it and run \`muster resume ${id}\`.`;
    return close(tx, root, { status: "stopped", text });
  }
  const late = `The run's last changes came too late for it. \`muster land ${id} --pr\` opens another.`;
  const isLate = head !== line && seen.head !== line;
  return leave(tx, root, paragraphs(`The pull request is merged: ${url}`, isLate && late));
}

/** The run ends done. */
export function leave(tx: Transaction, root: Task, words: string): Promise<void> {
  notice(tx, words);
  return moveTo(tx, root, { kind: "close", ending: pollingOf(root).ending });
}

/** `reason` follows "waiting for". */
export function awaitNextPoll(
  tx: Transaction,
  root: Task,
  { reason, isGreen, isSettling }: { reason: string; isGreen?: boolean; isSettling?: boolean },
): Promise<void> {
  if (isGreen && !isSettling) tellOfGreen(tx, reason);
  const greenSince = isGreen ? (pollingOf(root).greenSince ?? tx.now) : undefined;
  changePolling(root, { greenSince, failures: undefined });
  return waitOnForge(tx, root, reason, pollDelayMs(tx.settings));
}

function tellOfGreen(tx: Transaction, waitingFor: string): void {
  const record = recordOf(tx.run);
  if (!record.wasGreen) tx.log(null, { kind: "pull-request-green", url: record.url, waitingFor });
  record.wasGreen = true;
}

/** What kept a poll from its end, as a `ForgeTrouble` says it. */
export interface Trouble {
  trouble: "auth" | "away" | "refused";
  message: string;
  retryAfterMs?: number;
}

export function afterTrouble(tx: Transaction, root: Task, found: Trouble): Promise<void> {
  const { trouble, message, retryAfterMs = 0 } = found;
  const polling = pollingOf(root);
  const failures = (polling.failures ?? 0) + 1;
  changePolling(root, { failures, greenSince: undefined });
  if (trouble === "auth") {
    const text = `${message}\nPut that right, then answer from a shell that has the token.`;
    return askPerson(tx, root, { kind: "auth", subject: "forge", text, options: ["retry"] });
  }
  if (trouble === "refused" && failures >= REFUSALS_BEFORE_ASKING) {
    const text = paragraphs(
      `Muster cannot go on with the pull request. ${message}`,
      "Put that right and answer retry, or answer leave to end the run with its work on its branch.",
    );
    const options = ["retry", "leave"];
    return askPerson(tx, root, { kind: "pull-request", subject: "refused", text, options });
  }
  // The words of a limit change with each poll, and one line in the log is enough.
  const reason =
    (failures > 1 && polling.waitingFor) || `the forge, since ${firstLine(message, 300)}`;
  return waitOnForge(tx, root, reason, Math.max(retryAfterMs, pollDelayMs(tx.settings, failures)));
}

async function waitOnForge(tx: Transaction, root: Task, reason: string, ms: number): Promise<void> {
  const isNew = pollingOf(root).waitingFor !== reason;
  await dropDecision(tx, root);
  changePolling(root, { waitingFor: reason, held: undefined });
  const wait = { on: "forge", reason } as const;
  if (isNew) park(tx, root, wait, tx.now + ms);
  else parkUnlogged(root, wait, tx.now + ms);
}

export function askAboutRound(
  tx: Transaction,
  root: Task,
  round: Round,
  cause: "rounds" | "unchanged",
): Promise<void> {
  const { url, rounds } = recordOf(tx.run);
  const text = paragraphs(
    cause === "rounds"
      ? `After ${counted(rounds, "round")}, there is more feedback on ${url}`
      : `The last round changed nothing, and CI is still red on ${url}`,
    bullets(firstOf(round.asked)),
    "Answer retry for one more round, with advice for the agent if you like; " +
      "skip to keep this from the agent, and go on waiting; " +
      "or leave to end the run, with the pull request open.",
  );
  const options = ["retry", "skip", "leave"];
  return askPerson(tx, root, { kind: "pull-request", subject: "round", text, options }, round);
}

async function askPerson(
  tx: Transaction,
  root: Task,
  request: DecisionRequest,
  held?: Round,
): Promise<void> {
  await dropDecision(tx, root);
  changePolling(root, { held, waitingFor: undefined, greenSince: undefined, lookedAt: tx.now });
  parkOnDecision(tx, root, (await openDecision(tx, root, request)).id);
}

/** Each poll finds afresh what a person owes. */
async function dropDecision(tx: Transaction, root: Task): Promise<void> {
  const { decision } = root;
  root.decision = null;
  if (decision !== null) await withdrawDecision(tx, decision);
}

export async function answerAboutPullRequest(
  tx: Transaction,
  root: Task,
  answer: string,
): Promise<void> {
  const { word: typed, rest } = splitAnswer(answer);
  const word = typed.replace(/[:,.]$/, "");
  const { held } = pollingOf(root);
  // A poll that is under way began before the answer.
  root.epoch += 1;
  if (word === "leave") return leave(tx, root, "A person has taken the pull request over.");
  if (word === "skip" && held !== undefined) {
    const record = recordOf(tx.run);
    record.passedOver = [...(record.passedOver ?? []), ...held.ids];
    return changePolling(root, { held: undefined });
  }
  if (word !== "retry") {
    const words = held ? "retry, with advice if you like, skip or leave" : "retry or leave";
    throw new MusterError("input", `This decision takes ${words}.`);
  }
  if (held !== undefined) await beginRound(tx, root, held);
  if (rest !== "") await instruct(tx, root, { kind: "person", text: rest });
}

/** Whether one who looks at a run that waits for a person should ask the forge about it now. */
export function claimLook(tx: Transaction, root: Task): boolean {
  if (root.stage.kind !== "follow" || root.waiting?.on !== "decision") return false;
  if (Math.abs(tx.now - (root.stage.lookedAt ?? 0)) < pollDelayMs(tx.settings)) return false;
  changePolling(root, { lookedAt: tx.now });
  return true;
}

export function pollingOf({ id, stage }: Task): StageOf<"follow"> {
  if (stage.kind !== "follow") throw new Error(`Task ${id} follows no pull request.`);
  return stage;
}

function changePolling(root: Task, changed: Polling): void {
  updateStage(root, { ...pollingOf(root), ...changed });
}

function notice(tx: Transaction, text: string): void {
  tx.log(null, { kind: "notice", text });
}

function firstOf(lines: readonly string[], most = 20): string[] {
  const more = lines.length > most ? [`and ${lines.length - most} more`] : [];
  return [...lines.slice(0, most), ...more];
}
