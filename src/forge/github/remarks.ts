// Comments, reviews and comments on the diff.
import { paragraphs } from "../../text.ts";
import type { Remark } from "../forge.ts";
import { type Client, WHOLE_PAGES } from "./client.ts";

/** Null for one that was deleted. */
export type Account = { login: string; type: string } | null;

type Timed = [time: string, remark: Remark];

const VERDICTS: Readonly<Record<string, Remark["verdict"]>> = {
  APPROVED: "approved",
  CHANGES_REQUESTED: "changes-requested",
};
const SHOWN_LINES = 4;

export function authorOf(user: Account): Pick<Remark, "author" | "isBot"> {
  return { author: user?.login ?? "ghost", isBot: user?.type === "Bot" };
}

export async function remarksOnIssue(client: Client, number: number): Promise<Remark[]> {
  return inOrder(await commentsOn(client, number));
}

export async function remarksOnPullRequest(client: Client, number: number): Promise<Remark[]> {
  return inOrder([...(await commentsOn(client, number)), ...(await reviewsOf(client, number))]);
}

async function commentsOn({ paginate, at }: Client, number: number): Promise<Timed[]> {
  const comments = await paginate("GET /repos/{owner}/{repo}/issues/{issue_number}/comments", {
    ...at,
    ...WHOLE_PAGES,
    issue_number: number,
  });
  return comments.map(({ id, user, body = "", created_at }) => [
    created_at,
    { id: `comment:${id}`, ...authorOf(user), text: body },
  ]);
}

/** A review that is sent between the two requests is left whole for the next look. */
async function reviewsOf({ paginate, at }: Client, number: number): Promise<Timed[]> {
  const pull = { ...at, ...WHOLE_PAGES, pull_number: number };
  const reviews = await paginate("GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews", pull);
  const comments = await paginate("GET /repos/{owner}/{repo}/pulls/{pull_number}/comments", pull);
  const sent = reviews.filter(({ state }) => state !== "PENDING");
  const sentAt = new Map(sent.map(({ id, submitted_at }) => [id, submitted_at]));
  const ofReviews = sent.flatMap(({ id, user, body, state, submitted_at = "" }): Timed[] => {
    const verdict = VERDICTS[state];
    const remark = {
      id: `review:${id}`,
      ...authorOf(user),
      text: body,
      ...(verdict && { verdict }),
    };
    // GitHub wraps each single comment on the diff in a review that says nothing.
    return verdict || body ? [[submitted_at, remark]] : [];
  });
  const ofComments = comments.flatMap((comment): Timed[] => {
    const review = comment.pull_request_review_id;
    const time = review === null ? comment.created_at : sentAt.get(review);
    const remark = { id: `line:${comment.id}`, ...authorOf(comment.user), ...placed(comment) };
    return time === undefined ? [] : [[time, remark]];
  });
  return [...ofReviews, ...ofComments];
}

interface OnDiff {
  body: string;
  path: string;
  line?: number | null;
  side?: string;
  subject_type?: string;
  diff_hunk: string;
}

/** A line that was changed or removed has no number in today's file, so it is shown instead. */
function placed(comment: OnDiff): Pick<Remark, "text" | "place"> {
  const { body, path, line, side, subject_type, diff_hunk } = comment;
  if (subject_type === "file") return { text: body, place: { path, line: null } };
  if (line && side !== "LEFT") return { text: body, place: { path, line } };
  // A hunk ends with the line that the comment is on.
  const lines = diff_hunk.split("\n").slice(1).slice(-SHOWN_LINES).join("\n");
  const shown = lines && `(On the last of these lines of the diff, as it was then:)\n${lines}`;
  return { text: paragraphs(body, shown), place: { path, line: null } };
}

function inOrder(remarks: Timed[]): Remark[] {
  return remarks.sort(([a], [b]) => Date.parse(a) - Date.parse(b)).map(([, remark]) => remark);
}
