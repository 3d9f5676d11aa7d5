import type { VNode } from "preact";
import { cost, duration, tokens } from "../../../views/quantities.ts";
import type { RunView, TaskDetail, TaskView } from "../../api.ts";
import { useLive } from "../data/live.ts";
import { api } from "../data/request.ts";
import { taskLink } from "../data/route.ts";
import { Heading } from "../run/heading.tsx";
import { Conversation } from "../task/conversation.tsx";
import { Messages } from "../task/messages.tsx";
import { UnderWay } from "../task/under-way.tsx";
import { Decisions } from "../ui/decision.tsx";
import { Passage, Report } from "../ui/passage.tsx";
import { Missing } from "../ui/states.tsx";

export function TaskPage({ run, id }: { run: string; id: string }): VNode {
  const whole = useLive<RunView>(api`/runs/${run}`, "run");
  const { data: detail, error } = useLive<TaskDetail>(api`/runs/${run}/tasks/${id}`, "run");
  if (detail === null || whole.data === null)
    return <Missing what="the task" error={error ?? whole.error} />;
  const { task, description, said } = detail;
  return (
    <>
      <Heading run={whole.data} task={task} view="Transcript" />
      <Decisions run={run} task={id} />
      <UnderWay tasks={[task]} />
      <div class="columns">
        <section class="card" aria-label="Transcript">
          <Conversation run={run} detail={detail} />
          <Messages run={whole.data} task={id} said={said.filter(({ isUnread }) => isUnread)} />
        </section>
        <div class="stack">
          <Passage title="Brief">
            <p class="plain">{description || task.title}</p>
          </Passage>
          <Report status={task.status} text={task.result} />
          <Details run={run} task={task} />
        </div>
      </div>
    </>
  );
}

function Details({ run, task }: { run: string; task: TaskView }): VNode {
  const link = (id: string): VNode => (
    <a class="toned accent" href={taskLink(run, id)}>
      {id}{" "}
    </a>
  );
  const pairs = {
    Parent: task.parent && link(task.parent),
    After: task.after.length > 0 && task.after.map(link),
    Steps: `${task.steps}`,
    "Tool calls": `${task.toolCalls}`,
    "Times summarised": task.compactions,
    "Times sent back": task.fixes,
    Tokens: tokens(task.usage),
    Cost: cost(task.usage),
    Took: task.startedAt && task.endedAt && duration(task.endedAt - task.startedAt),
    "Work kept at": task.kept,
  };
  return (
    <dl class="card padded pairs">
      {Object.entries(pairs)
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </>
        ))}
    </dl>
  );
}
