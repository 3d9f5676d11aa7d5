import type { ComponentChildren, VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { RunView, TaskView } from "../../../views/views.ts";
import { api, post } from "../data/request.ts";
import { submitting, useAction } from "../ui/action.ts";
import { Failure } from "../ui/states.tsx";
import { hasEnded } from "../ui/status.tsx";
import { typedSettings } from "./typed-settings.ts";

const CARRY_ON = "Carry on from where you stopped.";

interface Props {
  run: RunView;
  /** Stop and Resume are for this task. Landing is always for the whole run. */
  task?: TaskView;
  children: ComponentChildren;
}

/** A page's heading, with the buttons that the state of its run or task allows. */
export function Controls({ run, task, children }: Props): VNode {
  const { busy, error, perform } = useAction();
  const [isResuming, setResuming] = useState(false);
  const child = task?.parent ? task : undefined;
  const { status } = child ?? run;
  const path = child ? api`/runs/${run.run}/tasks/${child.id}` : api`/runs/${run.run}`;
  const canResume = ["stopped", "failed", "limited", "interrupted"].includes(status);
  const canLand =
    run.branch !== null && run.landedOn === null && run.pullRequest?.state !== "merged";
  const button = (word: string, look: string, action: string, body?: object): VNode => (
    <button
      type="button"
      class={look}
      disabled={busy}
      onClick={() => perform(() => post(action, body))}
    >
      {word}
    </button>
  );
  const land = api`/runs/${run.run}/land`;
  return (
    <>
      <header class="heading">
        <div class="stack">{children}</div>
        <div class="line wrap">
          {busy && (
            <span class="muted small" role="status">
              Working…
            </span>
          )}
          {!hasEnded(status) && button("Stop", "danger", `${path}/stop`)}
          {canResume && child && button("Resume", "primary", `${path}/send`, { text: CARRY_ON })}
          {canResume && !child && (
            <>
              <button
                type="button"
                aria-expanded={isResuming}
                onClick={() => setResuming(!isResuming)}
              >
                New limits
              </button>
              {button("Resume", "primary", `${path}/resume`)}
            </>
          )}
          {canLand && run.pr === null && button("Open a pull request", "", land, { pr: true })}
          {canLand && button(task ? "Land the run" : "Land", "primary", land)}
        </div>
      </header>
      {canResume && isResuming && (
        <Limits
          busy={busy}
          onResume={(settings) => perform(() => post(`${path}/resume`, { settings }))}
        />
      )}
      <Failure error={error} />
    </>
  );
}

function Limits({
  busy,
  onResume,
}: {
  busy: boolean;
  onResume: (settings: object) => void;
}): VNode {
  const form = useRef<HTMLFormElement>(null);
  return (
    <form
      ref={form}
      class="card padded stack"
      onSubmit={submitting(() => onResume(typedSettings(form.current)))}
    >
      <div class="stack start">
        <label>
          Budget in dollars
          <input name="budget" type="number" min="0.01" step="0.01" placeholder="Unchanged" />
        </label>
        <label>
          Most tokens
          <input name="max_tokens" type="number" min="1" placeholder="Unchanged" />
        </label>
        <label>
          Time, such as 2h
          <input name="timeout" placeholder="Unchanged" />
        </label>
      </div>
      <div class="line">
        <button type="submit" class="primary" disabled={busy}>
          Resume with these limits
        </button>
      </div>
    </form>
  );
}
