import * as z from "zod";
import type { Remark } from "../forge.ts";
import { type Api, User } from "./api.ts";

/** Of the account that Actions' jobs write as. The API marks no other as a bot. */
const ACTIONS_ID = -2;

const Written = z.object({ id: z.number(), user: User, body: z.string() });
const Comment = Written.extend({ created_at: z.string() });
/** `position` is a line of the new file, or 0 for a comment on one that was removed. */
const LineComment = Comment.extend({ path: z.string(), position: z.number() });
const Review = Written.extend({
  state: z.string(),
  dismissed: z.boolean(),
  comments_count: z.number(),
  submitted_at: z.string(),
});

/** The other states are of a review that was only begun, or only asked for. */
const VERDICTS = new Map<string, Remark["verdict"]>([
  ["APPROVED", "approved"],
  ["REQUEST_CHANGES", "changes-requested"],
  ["COMMENT", undefined],
]);

interface Dated {
  at: string;
  remark: Remark;
}

export async function remarksOnIssue(api: Api, number: number): Promise<Remark[]> {
  return oldestFirst(await commentsOn(api, number));
}

export async function remarksOnPullRequest(api: Api, number: number): Promise<Remark[]> {
  const path = `${api.repository}/pulls/${number}/reviews`;
  const [all, reviews] = await Promise.all([commentsOn(api, number), api.list(path, Review)]);
  for (const review of reviews.filter(({ state }) => VERDICTS.has(state))) {
    const verdict = review.dismissed ? undefined : VERDICTS.get(review.state);
    if (verdict !== undefined || review.body !== "") {
      const remark = { ...remarkOf("review", review), ...(verdict && { verdict }) };
      all.push({ at: review.submitted_at, remark });
    }
    if (review.comments_count > 0) all.push(...(await onLines(api, `${path}/${review.id}`)));
  }
  return oldestFirst(all);
}

async function commentsOn(api: Api, number: number): Promise<Dated[]> {
  const comments = await api.list(`${api.repository}/issues/${number}/comments`, Comment);
  return comments.map((each) => ({ at: each.created_at, remark: remarkOf("comment", each) }));
}

async function onLines(api: Api, review: string): Promise<Dated[]> {
  const comments = await api.get(`${review}/comments`, z.array(LineComment));
  // They come in no order.
  return comments
    .sort((one, other) => one.id - other.id)
    .map((each) => {
      const place = { path: each.path, line: each.position || null };
      return { at: each.created_at, remark: { ...remarkOf("comment", each), place } };
    });
}

function remarkOf(kind: string, { id, user, body }: z.infer<typeof Written>): Remark {
  return { id: `${kind}:${id}`, author: user.login, isBot: user.id === ACTIONS_ID, text: body };
}

function oldestFirst(all: Dated[]): Remark[] {
  return all
    .sort((one, other) => Date.parse(one.at) - Date.parse(other.at))
    .map(({ remark }) => remark);
}
