import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Question } from "../../api.ts";
import { useAlerts } from "../data/alerts.ts";
import { useLive } from "../data/live.ts";
import { api } from "../data/request.ts";
import { Answer } from "../ui/decision.tsx";
import { Frame } from "../ui/frame.tsx";
import { NotifyButton } from "../ui/notify-button.tsx";
import { Empty, Missing } from "../ui/states.tsx";
import { Ago } from "../ui/time.tsx";

/** The product thinker's only page. */
export function AskPage({ isDropped }: { isDropped: boolean }): VNode {
  const { data, error } = useLive<Question[]>(api`/inbox`, "inbox");
  const [sent, setSent] = useState<string | null>(null);
  const questions = data?.filter(({ to }) => to === "product-thinker") ?? null;
  useAlerts("Questions", questions);
  return (
    <Frame
      isDropped={isDropped}
      bar={
        <>
          <span class="grow" />
          <NotifyButton />
        </>
      }
    >
      <div class="narrow asking stack">
        <h1>Questions for you</h1>
        {sent !== null && (
          <p class="note good" role="status">
            Thank you. The team has your answer: “{sent}”
          </p>
        )}
        {questions === null && <Missing what="your questions" error={error} />}
        {questions?.length === 0 && (
          <div class="card">
            <Empty title="No questions right now">
              Keep this page open, and the next one will appear here.
            </Empty>
          </div>
        )}
        {questions?.map((question) => (
          <article key={question.id} class="card padded stack decision">
            {question.ask && (
              <div class="serves">
                <p class="muted small">The team is working on</p>
                <p class="plain">{question.ask}</p>
              </div>
            )}
            <Answer decision={question} onAnswered={setSent} />
            <p class="muted small">
              Asked <Ago at={question.openedAt} />
            </p>
          </article>
        ))}
      </div>
    </Frame>
  );
}
