import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { tokens } from "../../../views/quantities.ts";
import type { RunView } from "../../../views/views.ts";
import { taskLink } from "../data/route.ts";
import { Empty } from "../ui/states.tsx";
import { Badge, statusIn } from "../ui/status.tsx";
import { Windowed } from "../ui/windowed.tsx";
import { taskLine } from "./task-line.ts";

export function TaskList({ run }: { run: RunView }): VNode {
  const [filter, setFilter] = useState("");
  const wanted = filter.trim().toLowerCase();
  const tasks = run.tasks.filter(({ id, title, status }) =>
    `${id} ${title} ${status}`.toLowerCase().includes(wanted),
  );
  return (
    <>
      <div class="tools">
        <input
          type="search"
          aria-label="Filter the tasks"
          placeholder="Filter by name or status"
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
      </div>
      {tasks.length === 0 && <Empty title="No task matches" />}
      <div class="scroll">
        <Windowed
          items={tasks}
          rowHeight={42}
          row={(task) => (
            <a key={task.id} class="row task-row" href={taskLink(run.run, task.id)}>
              <Badge status={statusIn(run, task)} />
              <span class="cut">
                {task.title} <span class="muted small">{task.id}</span>
              </span>
              <span class="cut muted small wide-only">{taskLine(task)}</span>
              <span class="figure muted small wide-only">{tokens(task.usage)}</span>
            </a>
          )}
        />
      </div>
    </>
  );
}
