import type { ComponentChildren, VNode } from "preact";
import { useMemo, useRef } from "preact/hooks";
import type { AgentView, TaskView } from "../../api.ts";
import { useAction } from "../data/actions.ts";
import { api } from "../data/request.ts";
import { Fold } from "../ui/fold.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Output } from "../ui/output.tsx";
import { Empty, Missing, OutcomeNote } from "../ui/states.tsx";
import { Mark } from "../ui/status.tsx";
import { Windowed } from "../ui/windowed.tsx";
import { Following } from "./following.tsx";
import { usePages } from "./pages.ts";
import { type Row, rowsOf } from "./rows.ts";

/** A message longer than this, such as the brief, starts folded. */
const MOST_UNFOLDED = 400;

export function Transcript({
  run,
  task,
  agent,
}: {
  run: string;
  task: TaskView;
  agent: AgentView;
}): VNode {
  const { pages, hasEarlier, error, loadEarlier } = usePages(
    api`/runs/${run}/tasks/${task.id}/transcript?agent=${agent.id}`,
  );
  const earlier = useAction(`earlier ${run} ${agent.id}`);
  const isLive = agent.outcome === null && task.status !== "queued";
  const unanswered = !isLive ? "stopped" : task.status === "waiting" ? "waiting" : "running";
  const rows = useMemo(() => rowsOf(pages ?? []), [pages]);
  // Rows leave the document as they scroll away, so which are open is kept here.
  const opened = useRef(new Set<string>()).current;
  if (pages === null) return <Missing what="the transcript" error={error} />;
  if (rows.every((page) => page.length === 0))
    return <Empty title="Nothing yet">Its steps will appear here as it works.</Empty>;
  return (
    <Following pages={pages.length}>
      {hasEarlier && (
        <button
          type="button"
          disabled={earlier.isBusy}
          onClick={() => earlier.perform(loadEarlier)}
        >
          Show earlier steps
        </button>
      )}
      <OutcomeNote outcome={earlier.outcome} />
      {rows.map((page, index) => (
        <Windowed
          key={rows.length - index}
          items={page}
          rowHeight={48}
          row={(row) => <Step key={row.key} row={row} unanswered={unanswered} opened={opened} />}
        />
      ))}
    </Following>
  );
}

function Step({
  row: { key, part, result },
  unanswered,
  opened,
}: {
  row: Row;
  /** How a call with no result stands. */
  unanswered: "running" | "waiting" | "stopped";
  opened: Set<string>;
}): VNode {
  const folded = (
    label: ComponentChildren,
    line: string,
    texts: (string | null | undefined)[],
  ): VNode => (
    <Fold
      open={opened.has(key)}
      onToggle={(open) => (open ? opened.add(key) : opened.delete(key))}
      summary={
        <>
          {label}
          <span class="cut grow muted">{line.slice(0, 200)}</span>
        </>
      }
    >
      {texts.map((text) => text && <Output text={text} />)}
    </Fold>
  );
  const name = (word: string): VNode => <span class="strong">{word}</span>;
  switch (part.kind) {
    case "said":
      return (
        <div class="said">
          <Markdown text={part.text} />
        </div>
      );
    case "told":
      if (part.text.startsWith("# "))
        return folded(name("Brief"), part.text.slice(2).split("\n", 1).join(), [part.text]);
      if (part.text.length > MOST_UNFOLDED) return folded(name("Told"), part.text, [part.text]);
      return (
        <div class="said told">
          <p class="muted small">Told</p>
          <p class="plain">{part.text}</p>
        </div>
      );
    case "thought":
      return folded(name("Thought"), part.text, [part.text]);
    case "call": {
      const mark = <Mark status={result ? (result.isError ? "failed" : "done") : unanswered} />;
      return folded(
        <>
          {mark}
          {name(part.name)}
        </>,
        withoutName(part),
        [part.input ?? part.text, result?.text],
      );
    }
    case "result":
      return folded(name("Result"), part.text, [part.text]);
    case "compacted":
      return <p class="said muted small">The conversation was summarised here to make room.</p>;
  }
}

function withoutName({ name, text }: { name: string; text: string }): string {
  return text.startsWith(name) ? text.slice(name.length).replace(/^:? /, "") : text;
}
