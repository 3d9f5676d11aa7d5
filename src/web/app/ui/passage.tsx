import type { VNode } from "preact";
import { Markdown } from "./markdown.tsx";

export function Passage({ title, text }: { title: string; text: string }): VNode {
  return (
    <section class="card padded stack">
      <h2>{title}</h2>
      <div class="passage">
        <Markdown text={text} />
      </div>
    </section>
  );
}

/** The last words of a run or a task, if it has any. */
export function Report({ status, text }: { status: string; text: string | null }): VNode | null {
  if (!text) return null;
  return <Passage title={status === "done" ? "Report" : "What happened"} text={text} />;
}
