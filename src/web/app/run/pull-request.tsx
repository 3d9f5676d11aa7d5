import type { VNode } from "preact";
import { describePullRequest } from "../../../views/pull-request.ts";
import type { PullRequestDetail, RunView } from "../../api.ts";
import { useAction } from "../data/actions.ts";
import { useLive } from "../data/live.ts";
import { api, post } from "../data/request.ts";
import { ActionButton } from "../ui/buttons.tsx";
import { WebLink } from "../ui/markdown.tsx";
import { OutcomeNote } from "../ui/states.tsx";
import { Mark } from "../ui/status.tsx";
import { Ago } from "../ui/time.tsx";

const MARKS = { green: "done", red: "failed", pending: "pending" } as const;

export function PullRequest({ run }: { run: RunView }): VNode | null {
  const path = api`/runs/${run.run}`;
  const { data } = useLive<PullRequestDetail>(run.pr && `${path}/pull-request`, "run");
  const action = useAction(`follow ${run.run}`);
  if (run.pr === null) return null;
  const isLeft = run.pullRequest?.state === "open" && run.status !== "running";
  const follow = (): Promise<unknown> => post(`${path}/resume`, { settings: { until: "merged" } });
  return (
    <section class="card padded stack" aria-label="Pull request">
      <header class="line wrap">
        <h2 class="toned accent">
          <WebLink to={run.pr}>Pull request</WebLink>
        </h2>
        <p class="grow muted">{describePullRequest(run)}</p>
        {isLeft && run.status === "done" && !run.onFleet && (
          <ActionButton action={action} work={follow} meaning="follow">
            Follow it until it is merged
          </ActionButton>
        )}
      </header>
      {isLeft && (
        <p class="muted small">Muster is not following it, so it may have moved on since.</p>
      )}
      {data && <Details detail={data} />}
      <OutcomeNote outcome={action.outcome} />
    </section>
  );
}

function Details({ detail }: { detail: PullRequestDetail }): VNode {
  const { results, reviews, pastRounds } = detail;
  return (
    <div class="thirds">
      <Listed title="CI" none="No result has been seen for its head.">
        {results.map(({ name, state, url }) => (
          <li class="line">
            <Mark status={MARKS[state]} word={state} />
            <WebLink to={url ?? ""}>{name}</WebLink>
          </li>
        ))}
      </Listed>
      <Listed title="Reviews" none="None has been seen.">
        {reviews.map(({ author, verdict }) => (
          <li class="line">
            <Mark status={verdict === "approved" ? "done" : "failed"} word={verdict} />
            {author} {verdict === "approved" ? "approved" : "asked for changes"}
          </li>
        ))}
      </Listed>
      <Listed title="Rounds" none="No feedback has gone to the agent.">
        {pastRounds.toReversed().map(({ number, at, asked }) => (
          <li>
            <p class="muted small">
              Round {number}, <Ago at={at} />
            </p>
            <p class="plain">{asked.join("\n")}</p>
          </li>
        ))}
      </Listed>
    </div>
  );
}

function Listed({
  title,
  none,
  children,
}: {
  title: string;
  none: string;
  children: VNode[];
}): VNode {
  return (
    <div class="stack">
      <h3>{title}</h3>
      {children.length === 0 ? <p class="muted">{none}</p> : <ul class="bare">{children}</ul>}
    </div>
  );
}
