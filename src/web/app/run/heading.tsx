import type { VNode } from "preact";
import { describePullRequest } from "../../../views/pull-request.ts";
import { diffSize } from "../../../views/quantities.ts";
import type { RunView, TaskView } from "../../api.ts";
import { reviewLink, runLink, taskLink } from "../data/route.ts";
import { folderName, wordUnfinished } from "../ui/names.ts";
import { Badge, statusIn, statusOfRun } from "../ui/status.tsx";
import { ViewLinks } from "../ui/tabs.tsx";
import { RunControls, TaskControls } from "./controls.tsx";

interface Props {
  run: RunView;
  /** For `root`, or with none, the heading is the run's. */
  task?: TaskView;
  view: "Overview" | "Review" | "Transcript";
}

export function Heading({ run, task, view }: Props): VNode {
  const child = task?.parent ? task : undefined;
  const id = child?.id ?? "root";
  const views = [
    ...(child ? [] : [{ title: "Overview", link: runLink(run.run) }]),
    ...(run.readOnly ? [] : [{ title: "Review", link: reviewLink(run.run, id) }]),
    { title: "Transcript", link: taskLink(run.run, id) },
  ];
  const about = (
    <div class="stack">
      <p class="crumbs cut">
        <a href="#/">{folderName(run.checkout)}</a> /{" "}
        {child ? <a href={runLink(run.run)}>{run.run}</a> : run.run}
        {child && ` / ${child.id}`}
      </p>
      <h1>{(child ?? run).title}</h1>
      <p class="line top muted small">
        <Badge status={child ? statusIn(run, child) : statusOfRun(run)} />
        <span class="plain facts-line">{child ? child.activity : factsOf(run).join(" · ")}</span>
      </p>
    </div>
  );
  return (
    <div class="stack">
      {child ? (
        <TaskControls run={run} task={child} about={about} />
      ) : (
        <RunControls run={run} about={about} />
      )}
      {!child && run.unfinished > 0 && <Unfinished run={run} />}
      <ViewLinks label="Pages of this run" views={views} current={view} />
    </div>
  );
}

function factsOf(run: RunView): string[] {
  const earlier = run.earlierBranch === null ? "" : "earlier work ";
  const branch = run.branch ?? (run.earlierBranch && `earlier work on ${run.earlierBranch}`);
  return [
    run.tasks[0]?.activity,
    run.landedOn ? `${earlier}landed on ${run.landedOn}` : branch,
    describePullRequest(run) || null,
    run.kept && `unchecked work kept at ${run.kept}`,
    run.size && diffSize(run.size),
    run.resumesAt && `resumes at ${new Date(run.resumesAt).toLocaleString()}`,
    run.attachments.length > 0 && `attached: ${run.attachments.map(({ name }) => name).join(", ")}`,
    run.readOnly ? "a question, which changes nothing" : run.checks.length === 0 && "no checks",
    run.model,
  ].filter((fact) => typeof fact === "string");
}

const MOST_NAMED = 10;

function Unfinished({ run }: { run: RunView }): VNode {
  const parents = new Map(run.tasks.map(({ id, parent }) => [id, parent]));
  const top = run.tries.find(({ chosen }) => chosen)?.task ?? "root";
  const isBelow = (id: string | null = null): boolean =>
    id !== null && (id === top || isBelow(parents.get(id)));
  const left = run.tasks.filter(({ id, status }) => status !== "done" && isBelow(id));
  return (
    <p class="note warn">
      The run is done, but {wordUnfinished(run.unfinished)}. See whether its work makes up for{" "}
      {left.slice(0, MOST_NAMED).map(({ id, status }, at) => (
        <>
          {at > 0 && ", "}
          <a href={taskLink(run.run, id)}>{id}</a> ({status})
        </>
      ))}
      {left.length > MOST_NAMED && ` and ${left.length - MOST_NAMED} more`}.
    </p>
  );
}
