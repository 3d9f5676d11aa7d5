import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { NO_USAGE, tokensOf } from "../../../model/usage.ts";
import { cost, diffSize, duration, tokens } from "../../../views/quantities.ts";
import type { RunView } from "../../api.ts";
import { useLive } from "../data/live.ts";
import { api } from "../data/request.ts";
import { runLink } from "../data/route.ts";
import { Controls } from "../run/controls.tsx";
import { Costs } from "../run/costs.tsx";
import { PlanGraph } from "../run/graph.tsx";
import { TaskList } from "../run/task-list.tsx";
import { RunTimeline } from "../run/timeline.tsx";
import { TaskDiff } from "../task/diff.tsx";
import { Decisions } from "../ui/decision.tsx";
import { Markdown, WebLink } from "../ui/markdown.tsx";
import { folderName } from "../ui/names.ts";
import { Missing } from "../ui/states.tsx";
import { Badge, Meter, toneOf } from "../ui/status.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { useNow } from "../ui/time.tsx";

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
      {run.report && (
        <section class="card padded stack">
          <h2>{run.status === "done" ? "Report" : "What happened"}</h2>
          <div class="brief">
            <Markdown text={run.report} />
          </div>
        </section>
      )}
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
  return [
    run.model,
    run.landedOn ? `landed on ${run.landedOn}` : run.branch,
    run.kept && `unchecked work kept at ${run.kept}`,
    run.size && diffSize(run.size),
    run.resumesAt && `resumes at ${new Date(run.resumesAt).toLocaleString()}`,
    run.checks.length === 0 ? "no checks" : `checks: ${run.checks.join(", ")}`,
  ].filter((fact) => typeof fact === "string");
}

function Totals({ run }: { run: RunView }): VNode {
  const { progress, usage, limits } = run;
  const now = useNow(1000);
  const receivedAt = useMemo(Date.now, [run]);
  const elapsedMs = run.elapsedMs + (run.status === "running" ? Math.max(0, now - receivedAt) : 0);
  return (
    <dl class="card facts">
      <div>
        <dt>Tasks done</dt>
        <dd>
          <p>
            <b>{progress.done}</b> <span class="muted">of {progress.total}</span>
          </p>
          <Meter part={progress.done} whole={progress.total} tone={toneOf(run.status)} />
        </dd>
      </div>
      <Spent
        name="Cost"
        shown={cost(usage)}
        used={usage.usd ?? 0}
        limit={limits.budget}
        word={(usd) => `$${usd.toFixed(2)}`}
      />
      <Spent
        name="Tokens"
        shown={tokens(usage)}
        used={tokensOf(usage)}
        limit={limits.maxTokens}
        word={(count) => tokens({ ...NO_USAGE, input: count })}
      />
      <Spent
        name="Time"
        shown={duration(elapsedMs)}
        used={elapsedMs}
        limit={limits.timeoutMs}
        word={duration}
      />
    </dl>
  );
}

interface SpentProps {
  name: string;
  shown: string;
  used: number;
  limit: number | null;
  word: (limit: number) => string;
}

function Spent({ name, shown, used, limit, word }: SpentProps): VNode {
  return (
    <div>
      <dt>{name}</dt>
      <dd>
        <p>
          {shown ? <b>{shown}</b> : <span class="muted">No price is known</span>}{" "}
          <span class="muted">{limit === null ? "" : `of ${word(limit)}`}</span>
        </p>
        {limit !== null && (
          <Meter part={used} whole={limit} tone={used >= 0.9 * limit ? "warn" : "accent"} />
        )}
      </dd>
    </div>
  );
}
