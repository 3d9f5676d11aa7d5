import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { DecisionKind } from "../../../store/records/decision.ts";
import type { DecisionView } from "../../../views/views.ts";
import type { Question } from "../../api.ts";
import { api, post } from "../data/request.ts";
import { taskLink } from "../data/route.ts";
import { submitting, useAction } from "./action.ts";
import { Markdown } from "./markdown.tsx";
import { folderName } from "./names.ts";
import { Failure } from "./states.tsx";
import { Ago } from "./time.tsx";

/** Only prose is read as Markdown: a command must be shown exactly as it would run. */
const KINDS: Record<DecisionKind, { word: string; hint: string; isProse?: true }> = {
  question: { word: "Question", hint: "Answer in your own words", isProse: true },
  plan: { word: "Plan", hint: "Say what to change", isProse: true },
  permission: { word: "Permission", hint: "deny, and the reason" },
  auth: { word: "Key, login or bill", hint: "Any text, once it is put right" },
  model: { word: "Model", hint: "PROVIDER/NAME" },
  check: { word: "Check", hint: "replace COMMAND, or deny and the reason" },
  setup: { word: "Setup", hint: "replace COMMAND" },
  "pull-request": { word: "Pull request", hint: "retry, and your advice for the agent" },
  pane: { word: "Pane", hint: "Any text, once you have seen to it" },
};

interface AnswerProps {
  decision: Omit<Question, "ask">;
  onAnswered?: (text: string) => void;
}

export function Answer({ decision, onAnswered }: AnswerProps): VNode {
  const { id, kind, options, recommended } = decision;
  const [typed, setTyped] = useState("");
  const { busy, error, perform } = useAction();
  const answer = (text: string): Promise<void> =>
    perform(async () => {
      await post(api`/decisions/${id}/answer`, { text });
      onAnswered?.(text);
    });
  const choices = [...new Set(recommended === null ? options : [...options, recommended])];
  return (
    <>
      {KINDS[kind].isProse ? <Markdown text={decision.text} /> : <pre>{decision.text}</pre>}
      {choices.length > 0 && (
        <div class="line wrap">
          {choices.map((choice) => (
            <button
              type="button"
              class={choice === recommended ? "option recommended" : "option"}
              disabled={busy}
              onClick={() => answer(choice)}
            >
              {choice}
              {choice === recommended && <span class="badge accent">Recommended</span>}
            </button>
          ))}
        </div>
      )}
      <form class="line" onSubmit={submitting(() => answer(typed))}>
        <input
          aria-label="Your answer"
          placeholder={KINDS[kind].hint}
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
        <button
          type="submit"
          class={typed.trim() ? "primary" : ""}
          disabled={busy || !typed.trim()}
        >
          Answer
        </button>
      </form>
      <Failure error={error} />
    </>
  );
}

function Decision({ decision }: { decision: DecisionView & { ask?: string | null } }): VNode {
  const { kind, to, run, task, checkout, ask } = decision;
  return (
    <article class="card padded stack decision">
      <header class="line wrap small muted">
        <span class="badge warn">{KINDS[kind].word}</span>
        {to === "product-thinker" && <span class="badge idle">For the product thinker</span>}
        <span title={checkout}>{folderName(checkout)}</span>
        {run && task && (
          <a class="toned accent" href={taskLink(run, task)}>
            {run}/{task}
          </a>
        )}
        <span class="grow" />
        <Ago at={decision.openedAt} />
      </header>
      {ask && <p class="cut muted small">{ask.split("\n", 1)}</p>}
      <Answer decision={decision} />
    </article>
  );
}

export function Decisions({ decisions }: { decisions: DecisionView[] }): VNode {
  return (
    <>
      {decisions.map((decision) => (
        <Decision key={decision.id} decision={decision} />
      ))}
    </>
  );
}
