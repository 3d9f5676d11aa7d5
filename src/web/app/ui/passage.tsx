import type { ComponentChildren, VNode } from "preact";
import { Markdown } from "./markdown.tsx";

export function Passage({
  title,
  children,
}: {
  title: string;
  children: ComponentChildren;
}): VNode {
  return (
    <section class="card padded stack">
      <h2>{title}</h2>
      <div class="passage" tabIndex={0}>
        {children}
      </div>
    </section>
  );
}

interface ReportProps {
  status: string;
  text: string | null;
  isAnswer?: boolean;
}

/** The last words of a run or a task, if it has any. */
export function Report({ status, text, isAnswer }: ReportProps): VNode | null {
  if (!text) return null;
  if (status === "done" && isAnswer)
    return (
      <section class="card padded stack">
        <h2>Answer</h2>
        <Markdown text={text} />
      </section>
    );
  return (
    <Passage title={status === "done" ? "Report" : "What happened"}>
      <Markdown text={text} />
    </Passage>
  );
}
