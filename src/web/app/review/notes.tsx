// What stands under a line of the diff: a finding of Muster's, or a comment of the person's.

import type { RefObject, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { wordAccepter } from "../../../evidence/summary.ts";
import type { FileLine, Finding } from "../../../store/records/receipt.ts";
import { useDraft } from "../data/drafts.ts";
import { type Comment, changeComment, keyOf, wordPlace } from "./comments.ts";

export function FindingNote({ finding }: { finding: Finding }): VNode {
  return (
    <p class={`note at-line plain ${finding.acceptedBy === null ? "bad" : "warn"}`}>
      <b>Finding, {wordAccepter(finding)}.</b> {finding.text}
    </p>
  );
}

interface Props {
  /** That of the file's comments. */
  draft: string;
  path: string;
  line: FileLine;
  /** It is not under its line, so it quotes that. */
  isAdrift: boolean;
  takesFocus?: boolean;
  onFocus?: () => void;
}

export function CommentBox({ draft, path, line, isAdrift, takesFocus, onFocus }: Props): VNode {
  const [comments] = useDraft<Comment[]>(draft, []);
  const comment = comments.find((each) => keyOf(each.line) === keyOf(line)) ?? { line, text: "" };
  const onChange = (text?: string): void => changeComment(draft, comment, text);
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (takesFocus) box.current?.focus();
  }, [takesFocus]);
  const place = wordPlace({ path, line });
  useKeptFocus(box, place);
  return (
    <div class="at-line comment stack">
      {isAdrift && (
        <p class="cut muted small">
          {place} <code>{line.text}</code>
        </p>
      )}
      <div class="line writing">
        <textarea
          ref={box}
          aria-label={`Your comment on ${place}`}
          placeholder="Your comment. It is kept until you send them all."
          value={comment.text}
          onFocus={onFocus}
          onInput={(event) => onChange(event.currentTarget.value)}
          onKeyDown={({ key }) => key === "Escape" && comment.text === "" && onChange()}
        />
        <button
          type="button"
          class="choice"
          aria-label={`Remove your comment on ${place}`}
          onClick={() => onChange()}
        >
          Remove
        </button>
      </div>
    </div>
  );
}

let displaced: { place: string; start: number; end: number } | undefined;

/** When the worker changes the file, a box that is being typed in is drawn anew, in another row. */
function useKeptFocus(box: RefObject<HTMLTextAreaElement | null>, place: string): void {
  useLayoutEffect(() => {
    const field = box.current as HTMLTextAreaElement;
    if (displaced?.place === place) {
      field.focus();
      field.setSelectionRange(displaced.start, displaced.end);
    }
    return () => {
      if (document.activeElement !== field) return;
      displaced = { place, start: field.selectionStart, end: field.selectionEnd };
      queueMicrotask(() => {
        displaced = undefined;
      });
    };
  }, [place]);
}
