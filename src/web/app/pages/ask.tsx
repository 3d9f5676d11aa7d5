import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Question } from "../../api.ts";
import { useAlerts } from "../data/alerts.ts";
import { useLive } from "../data/live.ts";
import { api } from "../data/request.ts";
import { Answer, Uncounted } from "../ui/answer.tsx";
import { Frame } from "../ui/frame.tsx";
import { Empty, Missing } from "../ui/states.tsx";
import { Ago } from "../ui/time.tsx";

/** The product thinker's only page. */
export function AskPage(): VNode {
  const { data, error } = useLive<Question[]>(api`/inbox`, "inbox");
  const [sent, setSent] = useState<{ text: string; among: Question[] } | null>(null);
  const questions = data?.filter(({ to }) => to === "product-thinker") ?? null;
  useAlerts("Questions", questions);
  const isNew = ({ id }: Question): boolean => !sent?.among.some((known) => known.id === id);
  if (sent !== null && questions?.some(isNew)) setSent(null);
  return (
    <Frame>
      <div class="narrow asking stack">
        <h1>Questions for you</h1>
        <Uncounted open={questions} />
        {questions === null && <Missing what="your questions" error={error} />}
        {questions?.map((question) => (
          <article key={question.id} class="card padded stack decision">
            <Answer
              decision={question}
              onAnswered={(text) => setSent({ text, among: questions })}
            />
            <p class="muted small">
              Asked <Ago at={question.openedAt} />
            </p>
          </article>
        ))}
        {sent !== null && (
          <p class="note good plain" role="status">
            Thank you. The team has your answer: “{sent.text}”
          </p>
        )}
        {questions?.length === 0 && (
          <div class="card">
            <Empty title="No questions right now">
              Keep this page open, and the next one will appear here.
            </Empty>
          </div>
        )}
      </div>
    </Frame>
  );
}
