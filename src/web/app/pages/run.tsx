import type { VNode } from "preact";
import { describePullRequest } from "../../../views/pull-request.ts";
import { diffSize } from "../../../views/quantities.ts";
import type { RunView } from "../../../views/views.ts";
import { useLive } from "../data/live.ts";
import { api } from "../data/request.ts";
import { runLink } from "../data/route.ts";
import { Controls } from "../run/controls.tsx";
import { Costs } from "../run/costs.tsx";
import { PlanGraph } from "../run/graph.tsx";
import { RunNotices } from "../run/notices.tsx";
import { TaskList } from "../run/task-list.tsx";
import { RunTimeline } from "../run/timeline.tsx";
import { Totals } from "../run/totals.tsx";
import { TaskDiff } from "../task/diff.tsx";
import { Decisions } from "../ui/decision.tsx";
import { WebLink } from "../ui/markdown.tsx";
import { folderName } from "../ui/names.ts";
import { Report } from "../ui/passage.tsx";
import { Missing } from "../ui/states.tsx";
import { Badge } from "../ui/status.tsx";
import { Tabs } from "../ui/tabs.tsx";

export function RunPage({ id, tab }: { id: string; tab?: string }): VNode {
  const { data: run, error } = useLive<RunView>(api`/runs/${id}`, "run");
  if (run === null) return <Missing what="the run" error={error} />;
  return (
    <>
      <Controls run={run}>
        <p class="crumbs cut">
          <a href="#/">{folderName(run.checkout)}</a> / {run.run}
        </p>
        <h1>{run.title}</h1>
        <p class="line wrap muted small">
          <Badge status={run.status} />
          {factsOf(run).join(" · ")}
          {run.pr && (
            <span class="toned accent">
              <WebLink to={run.pr}>Pull request</WebLink>
            </span>
          )}
        </p>
      </Controls>
      <Decisions decisions={run.decisions} />
      <Report status={run.status} text={run.report} />
      <RunNotices run={id} />
      <Totals run={run} />
      <Tabs
        base={runLink(id)}
        current={tab}
        panels={{
          Plan: <PlanGraph run={run} />,
          Tasks: <TaskList run={run} />,
          Timeline: <RunTimeline run={run} />,
          Cost: <Costs run={run} />,
          Diff: <TaskDiff run={id} task="root" />,
        }}
      />
    </>
  );
}

function factsOf(run: RunView): string[] {
  const checks = run.checks.length === 0 ? "no checks" : `checks: ${run.checks.join(", ")}`;
  return [
    run.model,
    run.landedOn ? `landed on ${run.landedOn}` : run.branch,
    describePullRequest(run) || null,
    run.kept && `unchecked work kept at ${run.kept}`,
    run.size && diffSize(run.size),
    run.resumesAt && `resumes at ${new Date(run.resumesAt).toLocaleString()}`,
    run.attachments.length > 0 && `attached: ${run.attachments.map(({ name }) => name).join(", ")}`,
    run.readOnly ? "a question, which changes nothing" : checks,
  ].filter((fact) => typeof fact === "string");
}
