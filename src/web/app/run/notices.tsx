import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Notice, Notices } from "../../../views/board-views.ts";
import { keepFresh } from "../data/changes.ts";
import { api, get } from "../data/request.ts";
import { taskLink } from "../data/route.ts";
import { Ago } from "../ui/time.tsx";

/** Newest first. */
function useNotices(run: string): Notice[] {
  const [all, setAll] = useState<Notice[]>([]);
  useEffect(() => {
    let after = 0;
    const load = async (): Promise<void> => {
      const { notices, seq } = await get<Notices>(api`/runs/${run}/notices?after=${after}`);
      after = seq;
      if (notices.length > 0) setAll((older) => [...notices.toReversed(), ...older]);
    };
    return keepFresh("run", { load });
  }, [run]);
  return all;
}

export function RunNotices({ run }: { run: string }): VNode | null {
  const notices = useNotices(run);
  if (notices.length === 0) return null;
  return (
    <ul class="note warn stack notices" aria-label="Notices" tabIndex={0}>
      {notices.map(({ seq, at, task, text }) => (
        <li key={seq} class="line">
          <p class="grow plain">
            {task !== null && (
              <a class="strong" href={taskLink(run, task)}>
                {task}:{" "}
              </a>
            )}
            {text}
          </p>
          <span class="figure small wide-only">
            <Ago at={at} />
          </span>
        </li>
      ))}
    </ul>
  );
}
