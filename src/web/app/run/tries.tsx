import type { ComponentChildren, VNode } from "preact";
import { cost, diffSize, duration, tokens } from "../../../views/quantities.ts";
import type { RunView, TryView } from "../../api.ts";
import { type Action, useAction } from "../data/actions.ts";
import { api, post } from "../data/request.ts";
import { reviewLink } from "../data/route.ts";
import { ActionButton } from "../ui/buttons.tsx";
import { OutcomeNote } from "../ui/states.tsx";
import { Badge, hasEnded, statusIn } from "../ui/status.tsx";

/** `shown` is the one whose changes are below. */
export function Tries({ run, shown }: { run: RunView; shown?: string }): VNode | null {
  const action = useAction(`choose ${run.run}`);
  if (run.tries.length === 0) return null;
  const chosen = run.tries.find((each) => each.chosen);
  return (
    <section class="stack">
      <h2>
        Tries{" "}
        <span class="muted small">
          {chosen ? `${chosen.task} is chosen, since ${chosen.reason}.` : "None is chosen yet."}
        </span>
      </h2>
      <div class="tries">
        {run.tries.map((each) => (
          <Try
            key={each.task}
            run={run}
            view={each}
            action={action}
            isShown={each.task === shown}
          />
        ))}
      </div>
      <OutcomeNote outcome={action.outcome} />
    </section>
  );
}

function Try(props: { run: RunView; view: TryView; action: Action; isShown: boolean }): VNode {
  const { run, view, action, isShown } = props;
  const { task, agent, model, size, usage, elapsedMs } = view;
  const receipt = run.tasks.find(({ id }) => id === task)?.receipt;
  const tests = receipt?.tests;
  const pairs: Record<string, ComponentChildren> = {
    By: [agent, model].filter(Boolean).join(", "),
    "Tests that pass": tests?.passed,
    "New, and failing before": tests?.failOnBase,
    Findings: receipt?.findings.length,
    Diff: size && diffSize(size),
    Cost: cost(usage) || `${tokens(usage)} tokens`,
    Time: duration(elapsedMs),
  };
  const choose = (): Promise<unknown> =>
    post(api`/runs/${run.run}/choose`, { try: run.tries.indexOf(view) + 1 });
  const stopsOthers = run.tries.some(({ status }) => !hasEnded(status));
  return (
    <article class={`card padded stack ${isShown ? "shown" : ""}`} aria-label={task}>
      <header class="line">
        <h3 class="grow">{task}</h3>
        {view.chosen && <span class="badge accent">Chosen</span>}
        <Badge status={statusIn(run, view)} />
      </header>
      <dl class="pairs">
        {Object.entries(pairs).map(([name, value]) => (
          <>
            <dt>{name}</dt>
            <dd>{value ?? "–"}</dd>
          </>
        ))}
      </dl>
      <div class="line wrap">
        <a class="button" href={reviewLink(run.run, view.chosen ? "root" : task)}>
          Review {task}
        </a>
        {view.branch !== null && !view.chosen && run.landedOn === null && (
          <ActionButton action={action} work={choose} meaning={`${task} ${stopsOthers}`}>
            Choose {task}
            {stopsOthers && ", and stop the others"}
          </ActionButton>
        )}
      </div>
    </article>
  );
}
