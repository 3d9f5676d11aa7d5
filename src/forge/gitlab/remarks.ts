// What people say on GitLab. It has no reviews: only notes, and how each reviewer stands now.
import type { DiscussionSchema, MergeRequestDiscussionNoteSchema } from "@gitbeaker/core";
import { remembered } from "../../remembered.ts";
import type { Remark } from "../forge.ts";
import { type Projects, unlessMissing, WHOLE } from "./api.ts";

type Note = MergeRequestDiscussionNoteSchema;
type Verdict = NonNullable<Remark["verdict"]>;
type User = { id: number; username: string };

/** What GitLab itself writes when a verdict is given, in English whatever the user's language. */
const VERDICT_NOTES: Record<Verdict, string> = {
  approved: "approved this merge request",
  "changes-requested": "requested changes",
};

/** It outlives a `Forge`, since GitLab answers only 300 questions about accounts in ten minutes. */
const bots = new Map<string, Promise<boolean>>();

/** A remark, and the id of the note that gives its place among the others. */
interface Said extends Omit<Remark, "author" | "isBot"> {
  order: number;
  user: User;
}

export async function remarksOnIssue(projects: Projects, issue: number): Promise<Remark[]> {
  const notes = notesIn(await projects.api.IssueDiscussions.all(projects.target.id, issue, WHOLE));
  return remarksOf(projects, commentsAmong(notes));
}

export async function remarksOnMergeRequest(
  projects: Projects,
  request: number,
): Promise<Remark[]> {
  const { api, target } = projects;
  // The verdicts are read first, so that the comments which were sent with one are not missed.
  const [reviewers, { approved_by = [] }] = await Promise.all([
    api.MergeRequests.showReviewers(target.id, request),
    api.MergeRequestApprovals.showConfiguration(target.id, { mergerequestIId: request }),
  ]);
  const notes = notesIn(await api.MergeRequestDiscussions.all(target.id, request, WHOLE));
  const objectors = reviewers.filter(({ state }) => state === "requested_changes");
  return remarksOf(projects, [
    ...commentsAmong(notes),
    ...approved_by.map(({ user }) => verdictOf(user, "approved", notes)),
    ...objectors.map(({ user }) => verdictOf(user, "changes-requested", notes)),
  ]);
}

function notesIn(discussions: DiscussionSchema[]): Note[] {
  const notes = discussions.flatMap((discussion) => (discussion.notes ?? []) as Note[]);
  return notes.sort((one, other) => one.id - other.id);
}

/** An internal note is kept from the public, where an agent's reply might repeat it. */
function commentsAmong(notes: Note[]): Said[] {
  return notes
    .filter((note) => !note.system && !note.internal)
    .map(({ id, author, body, position }) => ({
      id: `note-${id}`,
      order: id,
      user: author,
      text: body,
      ...(position && { place: placeOf(position) }),
    }));
}

/** A line that the change removed has no number in the new file. */
function placeOf(position: NonNullable<Note["position"]>): Remark["place"] {
  const line = position.position_type === "text" ? position.new_line : undefined;
  return { path: position.new_path ?? position.old_path ?? "", line: line ? Number(line) : null };
}

/** GitLab's own note of a verdict gives it an id, so a second request for changes is a new one. */
function verdictOf(user: User, verdict: Verdict, notes: Note[]): Said {
  const note = notes.findLast(
    ({ system, author, body }) =>
      system && author.id === user.id && body === VERDICT_NOTES[verdict],
  );
  const id = note === undefined ? `${verdict}-${user.id}` : `note-${note.id}`;
  return { id, order: note?.id ?? Number.MAX_SAFE_INTEGER, user, text: "", verdict };
}

async function remarksOf(projects: Projects, said: Said[]): Promise<Remark[]> {
  const remarks: Remark[] = [];
  for (const { order: _, user, ...rest } of said.sort((one, other) => one.order - other.order)) {
    remarks.push({ ...rest, author: user.username, isBot: await isBot(projects, user) });
  }
  return remarks;
}

/** A note does not say so of its author. */
function isBot({ site, api }: Projects, { id }: User): Promise<boolean> {
  return remembered(bots, `${site.address} ${id}`, async () => {
    const account = await unlessMissing(api.Users.show(id));
    return account?.bot === true;
  });
}
