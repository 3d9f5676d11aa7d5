import type { VNode } from "preact";
import type { RunView, TaskDetail } from "../../api.ts";
import { useLive } from "../data/live.ts";
import { api } from "../data/request.ts";
import { runLink } from "../data/route.ts";
import { Costs } from "../run/costs.tsx";
import { PlanGraph } from "../run/graph.tsx";
import { Heading } from "../run/heading.tsx";
import { RunNotices } from "../run/notices.tsx";
import { PullRequest } from "../run/pull-request.tsx";
import { TaskList } from "../run/task-list.tsx";
import { TimeBar } from "../run/time-bar.tsx";
import { RunTimeline } from "../run/timeline.tsx";
import { Totals } from "../run/totals.tsx";
import { Tries } from "../run/tries.tsx";
import { Messages } from "../task/messages.tsx";
import { UnderWay } from "../task/under-way.tsx";
import { Decisions } from "../ui/decision.tsx";
import { Report } from "../ui/passage.tsx";
import { Missing } from "../ui/states.tsx";
import { Tabs } from "../ui/tabs.tsx";

export function RunPage({ id, tab }: { id: string; tab?: string }): VNode {
  const { data: run, error } = useLive<RunView>(api`/runs/${id}`, "run");
  const root = useLive<TaskDetail>(api`/runs/${id}/tasks/root`, "run");
  if (run === null) return <Missing what="the run" error={error} />;
  return (
    <>
      <Heading run={run} view="Overview" />
      <Decisions run={run.run} />
      <Report status={run.status} text={run.report} isAnswer={run.readOnly} />
      <Tries run={run} />
      <PullRequest run={run} />
      <UnderWay tasks={run.tasks} />
      <RunNotices run={id} />
      <div class="card">
        <Messages run={run} task="root" said={root.data?.said ?? []} />
      </div>
      <Totals run={run} />
      <TimeBar time={run.time} />
      <Tabs
        base={runLink(id)}
        current={tab}
        panels={{
          Plan: <PlanGraph run={run} />,
          Tasks: <TaskList run={run} />,
          Timeline: <RunTimeline run={run} />,
          Cost: <Costs run={run} />,
        }}
      />
    </>
  );
}
