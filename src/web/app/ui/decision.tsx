import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import type { DecisionKind } from "../../../store/records/decision.ts";
import type { AskedDecision } from "../../api.ts";
import { taskLink } from "../data/route.ts";
import { SharedContext } from "../data/shared.ts";
import { Answer } from "./answer.tsx";
import { folderName } from "./names.ts";
import { Ago } from "./time.tsx";

const KINDS: Record<DecisionKind, string> = {
  question: "Question",
  plan: "Plan",
  permission: "Permission",
  auth: "Key, login or bill",
  model: "Model",
  check: "Check",
  setup: "Setup",
  "pull-request": "Pull request",
  pane: "Pane",
};

/** The open ones: all, or those of a run or of one of its tasks. */
export function Decisions({ run, task }: { run?: string; task?: string }): VNode {
  const shown = useContext(SharedContext).inbox.filter(
    (each) => each.run === (run ?? each.run) && each.task === (task ?? each.task),
  );
  return (
    <>
      {shown.map((decision) => (
        <Decision key={decision.id} decision={decision} />
      ))}
    </>
  );
}

function Decision({ decision }: { decision: AskedDecision }): VNode {
  const { kind, to, run, task, checkout, ask } = decision;
  return (
    <article class="card padded stack decision">
      <header class="line wrap small muted">
        <span class="badge warn">{KINDS[kind]}</span>
        {to === "product-thinker" && <span class="badge idle">For the product thinker</span>}
        <span title={checkout}>{folderName(checkout)}</span>
        {run && task && (
          <a class="toned accent" href={taskLink(run, task)}>
            {run}/{task}
          </a>
        )}
        <span class="grow" />
        <Ago at={decision.openedAt} />
      </header>
      {ask && <p class="cut muted small">{ask.split("\n", 1)}</p>}
      <Answer decision={decision} />
    </article>
  );
}
