import type { VNode } from "preact";
import { useContext, useState } from "preact/hooks";
import { counted } from "../../../text.ts";
import type { Changes, Said } from "../../api.ts";
import { useAction } from "../data/actions.ts";
import { setDraft, useDraft, useDrafts } from "../data/drafts.ts";
import { api, post } from "../data/request.ts";
import { reviewLink } from "../data/route.ts";
import { SharedContext } from "../data/shared.ts";
import { NO_MESSAGES, SaidList } from "../task/messages.tsx";
import { Attachments, withUploads } from "../ui/attachments.tsx";
import { Form, TextBox } from "../ui/fields.tsx";
import { OutcomeNote } from "../ui/states.tsx";
import {
  type Comment,
  changeComment,
  draftOf,
  keyOf,
  messageOf,
  type Subject,
} from "./comments.ts";
import { CommentBox } from "./notes.tsx";
import { forgetTarget } from "./target.ts";

interface Props {
  subject: Subject;
  whole: Changes["whole"];
  said: Said[];
}

/** It stays at the foot of the screen once there is something to send. */
export function SendComments({ subject, whole, said }: Props): VNode {
  const { run, task, page } = subject;
  const { isDemo } = useContext(SharedContext);
  const [name, files] = [`review ${run}/${task}`, `review files ${run}/${task}`];
  const [words] = useDraft(name, "");
  const [isListed, setListed] = useState(false);
  const action = useAction(name);
  const drafts = useDrafts<Comment[]>(draftOf(subject));
  const all = drafts
    .flatMap(([draft, comments]) =>
      comments.map((comment) => ({ draft, comment, path: draft.slice(draftOf(subject).length) })),
    )
    .sort((a, b) => a.path.localeCompare(b.path) || a.comment.line.number - b.comment.line.number);
  const written = all.filter(({ comment }) => comment.text.trim() !== "");
  const send = async (): Promise<void> => {
    const text = messageOf(
      written.map(({ comment, path }) => ({ ...comment, path })),
      words,
    );
    const sentFrom = location.hash;
    await withUploads(files, (attach) =>
      post(api`/runs/${run}/tasks/${task}/send`, { text, attach, commentsOn: whole }),
    );
    // One that was written or changed meanwhile stays.
    for (const { draft, comment } of all) changeComment(draft, comment);
    setDraft(name);
    setListed(false);
    if (location.hash !== sentFrom) return;
    forgetTarget();
    location.hash = `${reviewLink(run, page)}/since-comments`;
  };
  const canSend = !isDemo && !action.isBusy && (written.length > 0 || words.trim() !== "");
  const buttons = (
    <>
      {all.length > 0 && (
        <button type="button" aria-expanded={isListed} onClick={() => setListed(!isListed)}>
          {isListed ? "Hide them" : "List them"}
        </button>
      )}
      <button type="submit" class={canSend ? "primary" : ""} disabled={!canSend}>
        {written.length === 0 ? "Send" : `Send ${counted(written.length, "comment")}`}
      </button>
    </>
  );
  return (
    <Form
      class={`card composer stack ${all.length > 0 ? "pinned" : ""}`}
      action={action}
      work={send}
    >
      {isListed && (
        <div class="listed">
          {all.map(({ draft, comment, path }) => (
            <CommentBox
              key={`${path} ${keyOf(comment.line)}`}
              draft={draft}
              path={path}
              line={comment.line}
              isAdrift
            />
          ))}
        </div>
      )}
      {all.length === 0 && <SaidList said={said} task={task} />}
      <Attachments draft={files} beside={buttons}>
        <TextBox
          draft={name}
          aria-label="Message to the worker"
          placeholder={
            all.length > 0
              ? "Words to go with your comments"
              : "Ask for changes, or press a line’s number to comment on it"
          }
          readOnly={action.isBusy}
        />
      </Attachments>
      {isDemo && <p class="muted small">{NO_MESSAGES}</p>}
      <OutcomeNote outcome={action.outcome} />
    </Form>
  );
}
