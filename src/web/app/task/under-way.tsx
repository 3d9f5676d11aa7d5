import type { VNode } from "preact";
import { headlineOf } from "../../../views/under-way.ts";
import type { TaskView } from "../../api.ts";
import { Mark } from "../ui/status.tsx";
import { useNow } from "../ui/time.tsx";

const MOST_SHOWN = 4;

/** The setups and checks that are running, with the last that each has printed. */
export function UnderWay({ tasks }: { tasks: TaskView[] }): VNode | null {
  const now = useNow(1000);
  const all = tasks.flatMap(({ id, underWay }) => underWay.map((doing) => ({ id, doing })));
  if (all.length === 0) return null;
  return (
    <section class="card padded stack" aria-label="Under way">
      {all.slice(0, MOST_SHOWN).map(({ id, doing }) => (
        <>
          <p class="line">
            <Mark status="running" />
            <span class="cut grow">
              {tasks.length > 1 && `${id}: `}
              {headlineOf(doing, now)}
            </span>
          </p>
          {doing.lines.length > 0 && <pre>{doing.lines.join("\n")}</pre>}
        </>
      ))}
      {all.length > MOST_SHOWN && <p class="muted small">and {all.length - MOST_SHOWN} more</p>}
    </section>
  );
}
