// The fields of forms. Each shows a draft, so what is typed in it is never lost.

import type { ComponentChildren, InputHTMLAttributes, TextareaHTMLAttributes, VNode } from "preact";
import type { Action } from "../data/actions.ts";
import { readDraft, useDraft } from "../data/drafts.ts";

interface FormProps {
  action: Action;
  work: () => Promise<unknown>;
  class: string;
  children: ComponentChildren;
}

/** Its submit button, and Ctrl-Enter in any of its fields, perform the action. */
export function Form({ action, work, ...shown }: FormProps): VNode {
  const submit = (event: Event): void => {
    event.preventDefault();
    void action.perform(work);
  };
  const submitOnKey = (event: KeyboardEvent): void => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    (event.currentTarget as HTMLFormElement).querySelector<HTMLElement>("[type=submit]")?.click();
  };
  return <form {...shown} onSubmit={submit} onKeyDown={submitOnKey} />;
}

export function TextBox({ draft, ...more }: { draft: string } & TextareaHTMLAttributes): VNode {
  const [text, setText] = useDraft(draft, "");
  return (
    <textarea
      {...more}
      value={text}
      onInput={({ currentTarget }) => setText(currentTarget.value || undefined)}
    />
  );
}

type FieldProps = { draft: string; label: string } & Pick<
  InputHTMLAttributes,
  "placeholder" | "min" | "max" | "step" | "required"
>;

/** With a `min`, it takes a number. */
export function Field({ draft, label, ...more }: FieldProps): VNode {
  const [text, setText] = useDraft(draft, "");
  const onInput = (event: Event): void =>
    setText((event.currentTarget as HTMLInputElement).value || undefined);
  const kind: object = more.min === undefined ? {} : { type: "number" };
  return (
    <label>
      {label}
      <input {...more} {...kind} value={text} onInput={onInput} />
    </label>
  );
}

export function Tick({ draft, label }: { draft: string; label: string }): VNode {
  const [isOn, setOn] = useDraft(draft, false);
  return (
    <label class="line tick">
      <input type="checkbox" checked={isOn} onChange={() => setOn(!isOn || undefined)} />
      {label}
    </label>
  );
}

/** Undefined for a field that was left blank. */
export function typedText(draft: string): string | undefined {
  return readDraft<string>(draft)?.trim() || undefined;
}

export function typedNumber(draft: string): number | undefined {
  const text = typedText(draft);
  return text === undefined ? undefined : Number(text);
}
