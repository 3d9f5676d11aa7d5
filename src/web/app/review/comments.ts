// A person's comments on lines. Each is a draft, until all of them are sent as one message.

import type { FileLine } from "../../../store/records/receipt.ts";
import { counted, paragraphs } from "../../../text.ts";
import { readDraft, setDraft } from "../data/drafts.ts";

/** The task that is under review. `page` is the one in the address, which for a try may be `root`. */
export interface Subject {
  run: string;
  task: string;
  page: string;
}

export interface Comment {
  line: FileLine;
  text: string;
}

export interface Placed extends Comment {
  path: string;
}

/** The draft of one file's comments. With no path, what the names of all of them start with. */
export function draftOf({ run, task }: Subject, path = ""): string {
  return `comments ${run}/${task} ${path}`;
}

/** Tells one comment of a file from another. */
export function keyOf({ side, number, text }: FileLine): string {
  return `${side} ${number} ${text}`;
}

export function addComment(draft: string, line: FileLine): void {
  setDraft(draft, [...(readDraft<Comment[]>(draft) ?? []), { line, text: "" }]);
}

/** With no text, it is removed. */
export function changeComment(draft: string, old: Comment, text?: string): void {
  const others = readDraft<Comment[]>(draft)?.filter((each) => each !== old) ?? [];
  const next = text === undefined ? others : [...others, { ...old, text }];
  setDraft(draft, next.length > 0 ? next : undefined);
}

export function wordPlace({ path, line }: Omit<Placed, "text">): string {
  return line.side === "after" ? `${path}:${line.number}` : `${path}, removed line ${line.number}`;
}

export function messageOf(comments: readonly Placed[], words: string): string {
  return paragraphs(
    words.trim(),
    comments.length > 0 && `Deal with ${counted(comments.length, "comment")} on the change:`,
    ...comments.map(
      (comment) => `${wordPlace(comment)}\n> ${comment.line.text.trim()}\n${comment.text.trim()}`,
    ),
  );
}
