import type { VNode } from "preact";
import { useContext, useState } from "preact/hooks";
import type { CheckoutView } from "../../../views/board-views.ts";
import { describePullRequest } from "../../../views/pull-request.ts";
import { cost, duration, tokens } from "../../../views/quantities.ts";
import type { RunSummary, WorkerView } from "../../../views/views.ts";
import type { Home } from "../../api.ts";
import { useLive } from "../data/live.ts";
import { api } from "../data/request.ts";
import { reviewLink, runLink } from "../data/route.ts";
import { SharedContext } from "../data/shared.ts";
import { Decisions } from "../ui/decision.tsx";
import { folderName, wordUnfinished } from "../ui/names.ts";
import { Empty, Missing } from "../ui/states.tsx";
import { Badge, Meter, statusOfRun, type Tone, toneOf } from "../ui/status.tsx";
import { Ago } from "../ui/time.tsx";

const PAGE_RUNS = 50;

export function HomePage(): VNode {
  const [limit, setLimit] = useState(PAGE_RUNS);
  const { inbox } = useContext(SharedContext);
  const { data, error } = useLive<Home>(api`/home?limit=${limit}`, "home");
  if (data === null) return <Missing what="the runs" error={error} />;
  const { runs, checkouts, workers } = data;
  const paths = [...new Set(runs.map(({ checkout }) => checkout))];
  return (
    <>
      {inbox.length > 0 && (
        <section class="stack">
          <h1>Needs you</h1>
          <Decisions />
        </section>
      )}
      <section class="stack">
        <header class="line">
          <h1 class="grow">Runs</h1>
          <a class="button" href={data.productThinkerUrl} target="_blank" rel="noreferrer">
            Product thinker’s page
          </a>
          <a class="button primary" href="#/new">
            New run
          </a>
        </header>
        {runs.length === 0 && (
          <div class="card">
            <Empty title="No runs yet">
              Choose New run and say what you want done. It comes back as a checked branch.
            </Empty>
          </div>
        )}
        {paths.map((path) => (
          <Repository
            key={path}
            path={path}
            mode={checkouts.find((checkout) => checkout.path === path)}
            runs={runs.filter(({ checkout }) => checkout === path)}
          />
        ))}
        {runs.length >= limit && (
          <button type="button" onClick={() => setLimit(limit + PAGE_RUNS)}>
            Show older runs
          </button>
        )}
      </section>
      {workers.length > 0 && <Machines machines={workers} />}
    </>
  );
}

function Repository({
  path,
  mode,
  runs,
}: {
  path: string;
  mode?: CheckoutView;
  runs: RunSummary[];
}): VNode {
  return (
    <div class="card">
      <header class="tools line repository">
        <h2 class="cut">{folderName(path)}</h2>
        <span class="cut grow muted small wide-only">{path}</span>
        {mode && (
          <span class={mode.waitingOn ? "badge warn" : "badge idle"}>
            {mode.waitingOn ?? mode.mode}
          </span>
        )}
      </header>
      {runs.map((run) => (
        <RunRow key={run.run} run={run} />
      ))}
    </div>
  );
}

function RunRow({ run }: { run: RunSummary }): VNode {
  const { done, total } = run.progress;
  return (
    <a class="row run-row" href={(run.branch ? reviewLink : runLink)(run.run)}>
      <Badge status={statusOfRun(run)} />
      <div class="about">
        <p class="cut strong">{run.title}</p>
        <p class="cut muted small">
          {run.run} · <Ago at={run.startedAt} />
          {run.unfinished > 0 && (
            <span class="toned warn"> · {wordUnfinished(run.unfinished)}</span>
          )}
          {standingOf(run) && ` · ${standingOf(run)}`}
        </p>
      </div>
      <Share part={done} whole={total} tone={toneOf(statusOfRun(run))} />
      <span class="figure small">{cost(run.usage) || `${tokens(run.usage)} tokens`}</span>
      <span class="figure small muted wide-only">{duration(run.elapsedMs)}</span>
    </a>
  );
}

function standingOf(run: RunSummary): string {
  const { readOnly, landedOn, branch, earlierBranch } = run;
  if (readOnly) return "question";
  if (landedOn !== null) return `${earlierBranch ? "earlier work " : ""}landed on ${landedOn}`;
  if (run.pullRequest !== null) return describePullRequest(run);
  if (earlierBranch !== null) return "earlier work is not landed";
  return branch === null ? "" : "not landed";
}

function Share(share: { part: number; whole: number; tone: Tone }): VNode {
  return (
    <div class="line small muted">
      <span class="grow">
        <Meter {...share} />
      </span>
      <span class="figure">
        {share.part} of {share.whole}
      </span>
    </div>
  );
}

function Machines({ machines }: { machines: WorkerView[] }): VNode {
  return (
    <section class="stack">
      <h1>Machines</h1>
      <div class="card">
        {machines.map(({ name, slots, tasks }) => (
          <div key={name} class="row worker-row">
            <span class="cut strong">{name}</span>
            <span class="cut muted small">{tasks.join(", ") || "Idle"}</span>
            <Share part={tasks.length} whole={slots} tone="accent" />
          </div>
        ))}
      </div>
    </section>
  );
}
