// What a person has said to a task, and the box for saying more.

import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import type { RunView, Said } from "../../api.ts";
import { useAction } from "../data/actions.ts";
import { setDraft, useDraft } from "../data/drafts.ts";
import { api, post } from "../data/request.ts";
import { SharedContext } from "../data/shared.ts";
import { Attachments, withUploads } from "../ui/attachments.tsx";
import { Form, TextBox } from "../ui/fields.tsx";
import { OutcomeNote } from "../ui/states.tsx";

export const NO_MESSAGES = "The demo's model only follows its script, so it takes no messages.";

export function Messages({ run, task, said }: { run: RunView; task: string; said: Said[] }): VNode {
  const { isDemo } = useContext(SharedContext);
  return (
    <div class="composer stack">
      <SaidList said={said} task={task} />
      {isDemo ? <p class="muted small">{NO_MESSAGES}</p> : <Composer run={run} task={task} />}
    </div>
  );
}

export function SaidList({ said, task }: { said: Said[]; task: string }): VNode | null {
  if (said.length === 0) return null;
  return (
    <ul class="bare sent" aria-label="Your messages" tabIndex={0}>
      {said.toReversed().map((each) => (
        <li class="said told">
          <p class="muted small">
            {each.task === task ? "You" : `You, to ${each.task}`} ·{" "}
            {each.isUnread ? <span class="toned warn">sent, and not read yet</span> : "read"}
          </p>
          <p class="plain">{each.text}</p>
        </li>
      ))}
    </ul>
  );
}

function Composer({ run, task }: { run: RunView; task: string }): VNode {
  const name = `message ${run.run}/${task}`;
  const files = `files ${run.run}/${task}`;
  const [text] = useDraft(name, "");
  const action = useAction(name);
  const canSend = !action.isBusy && text.trim() !== "";
  const send = async (): Promise<void> => {
    const path = api`/runs/${run.run}/tasks/${task}/send`;
    await withUploads(files, (attach) => post(path, { text, attach }));
    setDraft(name);
  };
  const button = (
    <button type="submit" class={canSend ? "primary" : ""} disabled={!canSend}>
      Send
    </button>
  );
  return (
    <Form class="stack" action={action} work={send}>
      <Attachments draft={files} beside={button}>
        <TextBox
          draft={name}
          aria-label="Message to the worker"
          placeholder={hintFor(run, task)}
          readOnly={action.isBusy}
        />
      </Attachments>
      <OutcomeNote outcome={action.outcome} />
    </Form>
  );
}

function hintFor({ readOnly, tasks }: RunView, task: string): string {
  const { status } = tasks.find(({ id }) => id === task) ?? {};
  if (status === "done") return readOnly ? "Ask a follow-up" : "Ask for changes";
  if (status === "stopped" || status === "failed") return "A message sets it to work again";
  return "Message the worker, who reads it before its next step";
}
