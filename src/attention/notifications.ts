import type { Reader } from "../store/reader.ts";
import {
  type Addressee,
  type Decision,
  type DecisionKind,
  LONE,
} from "../store/records/decision.ts";
import { isNews, NEWS_KINDS, type RunEvent } from "../store/records/event.ts";
import {
  type PullRequestView,
  pullRequestView,
  wordPullRequest,
} from "../store/records/standing.ts";
import type { Transaction } from "../store/transaction.ts";
import { linkOf, readAccess } from "./link.ts";

const PAGE = 500;

/** What a `notify` command reads on stdin. */
export type Notification = {
  to: Addressee;
  title: string;
  text: string;
  link: string | null;
  checkout: string;
  run: string | null;
} & (
  | ({ event: "decision"; kind: DecisionKind } & Pick<
      Decision,
      "id" | "task" | "options" | "recommended"
    >)
  | {
      event: "run-ended";
      status: "done" | "failed" | "stopped" | "limited";
      pullRequest: PullRequestView | null;
    }
  | { event: "pull-request-green"; pullRequest: PullRequestView | null }
);

export function notificationOf(decision: Decision): Notification {
  const { id, kind, to, text, checkout, run, task, options, recommended } = decision;
  const title = `Muster needs an answer: ${kind} ${id}`;
  const about = { id, kind, checkout, run, task, options, recommended };
  return { event: "decision", to, title, text, link: null, ...about };
}

/** A decision gets its addressee's own link to the board, once that has been started. */
export async function withLink(notification: Notification, home: string): Promise<Notification> {
  const access = notification.event === "decision" && (await readAccess(home));
  return access ? { ...notification, link: linkOf(access, notification.to) } : notification;
}

/** A command that fails may repeat its input, and what it said goes into the run's log. */
export function withoutToken(complaint: string, { event, link }: Notification): string {
  const token = event === "decision" && link && new URL(link).searchParams.get("token");
  return token ? complaint.replaceAll(token, "[token]") : complaint;
}

/** Undefined if the cursor is a run's. */
export async function loneDecisionOf(
  reader: Reader,
  cursor: string,
): Promise<Decision | undefined> {
  return cursor.startsWith(LONE) ? reader.findDecision(cursor.slice(LONE.length)) : undefined;
}

/** Moves the run's cursor past its next piece of news, so that no other process sends that. */
export async function takeNotification(tx: Transaction): Promise<Notification | undefined> {
  const cursor = await tx.findCursor(tx.run.id);
  if (cursor === undefined) return undefined;
  const event = await nextNews(tx, cursor);
  const following = event && (await nextNews(tx, event.seq));
  await (following ? tx.moveCursor(tx.run.id, following.seq - 1) : tx.removeCursor(tx.run.id));
  return event && describe(tx, event);
}

async function nextNews(tx: Transaction, after: number): Promise<RunEvent | undefined> {
  const page = await tx.eventsOfKinds(tx.run.id, NEWS_KINDS, after, PAGE);
  const last = page[PAGE - 1];
  return page.find(isNews) ?? (last && nextNews(tx, last.seq));
}

async function describe(tx: Transaction, event: RunEvent): Promise<Notification> {
  if (event.kind === "decision-opened") {
    return notificationOf((await tx.findDecision(event.id)) as Decision);
  }
  const { id: run, checkout, title, pr: link, pullRequest: record } = tx.run;
  const pullRequest = record ? pullRequestView(record) : null;
  const about = { to: "facilitator", link, checkout, run, pullRequest } as const;
  if (event.kind === "pull-request-green") {
    return {
      event: event.kind,
      title: `Muster's pull request #${record?.number} is green: ${title}`,
      text: `It waits for ${event.waitingFor}.`,
      ...about,
    };
  }
  const status = event.kind === "task-ended" ? event.status : "limited";
  // A pull request that is merged, closed or green as asked ends its run, and is told of with that.
  const standing = record?.isFollowed ? `, ${wordPullRequest(record)}` : "";
  return {
    event: "run-ended",
    title: `Muster run ${run} ${status}${standing}: ${title}`,
    text: "text" in event ? event.text : "",
    status,
    ...about,
  };
}
