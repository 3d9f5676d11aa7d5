// Answering a decision, for either person.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { DecisionKind } from "../../../store/records/decision.ts";
import { clip } from "../../../text.ts";
import type { Question } from "../../api.ts";
import { useAction } from "../data/actions.ts";
import { setDraft, useDraft, useDrafts } from "../data/drafts.ts";
import { api, post, type RequestError } from "../data/request.ts";
import { ActionButton } from "./buttons.tsx";
import { Form } from "./fields.tsx";
import { Markdown } from "./markdown.tsx";
import { exactly, Output } from "./output.tsx";
import { OutcomeNote } from "./states.tsx";

const HINTS: Record<DecisionKind, string> = {
  question: "Answer in your own words",
  plan: "Say what to change",
  permission: "A reason or a message, to go with allow or deny",
  auth: "Any text, once it is put right",
  model: "PROVIDER/NAME",
  check: "replace COMMAND, or words to go with an option",
  setup: "replace COMMAND",
  "pull-request": "Advice for the agent, to go with retry",
  pane: "Any text, once you have seen to it",
};

/** It lasts until the server has taken the answer, and so tells of one that never counted. */
interface Unsent {
  question: string;
  words: string;
  option?: string;
  /** It was sent, and no reply came. */
  isInDoubt?: boolean;
}

const DRAFTS = "answer ";

/** Another store, served at the same address, has decisions with the same ids. */
function nameOf({ id, openedAt }: Question): string {
  return `${DRAFTS}${id} ${openedAt}`;
}

function wordsOf({ option, words }: Unsent): string {
  return [option, words.trim()].filter(Boolean).join(", ");
}

interface Props {
  decision: Question;
  onAnswered?: (text: string) => void;
}

export function Answer({ decision, onAnswered }: Props): VNode {
  const { id, kind, text, options, recommended } = decision;
  const name = nameOf(decision);
  const question = clip(text, 300);
  const [{ words }, save] = useDraft<Unsent>(name, { question, words: "" });
  const [isAnswered, setAnswered] = useState(false);
  const sending = useAction(name);
  const action = { ...sending, isBusy: sending.isBusy || isAnswered };
  const send = async (option?: string): Promise<void> => {
    if (isAnswered) return;
    const unsent = { question, words, option };
    const note = (option && words.trim()) || undefined;
    save({ ...unsent, isInDoubt: true });
    await post(api`/decisions/${id}/answer`, { text: option ?? words, note }).catch(
      (error: RequestError) => {
        if (error.isRefusal) save(unsent);
        throw error;
      },
    );
    setAnswered(true);
    save();
    onAnswered?.(wordsOf(unsent));
  };
  const choices = [...new Set(recommended === null ? options : [...options, recommended])];
  const hasWords = words.trim() !== "";
  return (
    <>
      <Asked decision={decision} />
      <Form class="stack" action={action} work={() => send()}>
        {choices.length > 0 && (
          <div class="line wrap">
            {choices.map((choice) => (
              <ActionButton
                action={action}
                work={() => send(choice)}
                meaning={`${id} ${choice}`}
                look={choice === recommended ? "option recommended" : "option"}
              >
                {choice}
                {choice === recommended && <span class="badge accent">Recommended</span>}
              </ActionButton>
            ))}
          </div>
        )}
        <div class="line writing">
          <textarea
            aria-label="Your answer"
            placeholder={HINTS[kind]}
            value={words}
            readOnly={action.isBusy}
            onInput={({ currentTarget: { value } }) =>
              save(value === "" ? undefined : { question, words: value })
            }
          />
          <button
            type="submit"
            class={hasWords ? "primary" : ""}
            disabled={action.isBusy || !hasWords}
          >
            Answer
          </button>
        </div>
        {hasWords && choices.length > 0 && (
          <p class="muted small">If you press an option, these words go with it.</p>
        )}
      </Form>
      <OutcomeNote outcome={action.outcome} />
    </>
  );
}

/** No fence can occur within the text that it holds. */
const FENCED = /^(.*?)\n(`{3,})\n(.*?)\n\2(?:\n|$)(.*)$/s;

/** Only prose is read as Markdown, and a held command is shown exactly as it would run. */
function Asked({ decision: { kind, text } }: { decision: Question }): VNode {
  if (kind === "question" || kind === "plan") return <Markdown text={text} />;
  if (kind !== "permission") return <Output text={text} hasFailed={kind === "setup"} />;
  const [, before = "", , command = text, after = ""] = FENCED.exec(text) ?? [];
  return (
    <>
      <p>{before}</p>
      <pre class="command">{exactly(command)}</pre>
      <p class="plain muted">{after.trim()}</p>
    </>
  );
}

/** What was typed or sent for decisions that closed without it. `open` is null until it is known. */
export function Uncounted({ open }: { open: Question[] | null }): VNode {
  const names = open?.map(nameOf);
  const late = useDrafts<Unsent>(DRAFTS).filter(([name]) => names && !names.includes(name));
  return (
    <>
      {late.map(([name, unsent]) => (
        <UncountedAnswer key={name} name={name} unsent={unsent} />
      ))}
    </>
  );
}

function UncountedAnswer({ name, unsent }: { name: string; unsent: Unsent }): VNode | null {
  if (useAction(name).isBusy) return null;
  return (
    <div class="note warn line top" role="alert">
      <div class="stack grow">
        <p class="strong">
          {unsent.isInDoubt
            ? "Your answer may not have counted. The connection broke while it was sent, and this has been closed since."
            : "Your answer did not count. Someone else answered first, or it was no longer needed."}
        </p>
        <p class="plain">The question: {unsent.question}</p>
        <p class="plain">Your answer: {wordsOf(unsent)}</p>
      </div>
      <button type="button" onClick={() => setDraft(name)}>
        Dismiss
      </button>
    </div>
  );
}
