// The buttons that the state of a run or a task allows, beside what the heading says of it.

import type { ComponentChildren, VNode } from "preact";
import { shortCommit } from "../../../views/quantities.ts";
import type { Prospect, Routes, RunView, TaskView } from "../../api.ts";
import { type Action, showLate, useAction } from "../data/actions.ts";
import { setDraft, useDraft } from "../data/drafts.ts";
import { useLive } from "../data/live.ts";
import { api, post } from "../data/request.ts";
import { ActionButton } from "../ui/buttons.tsx";
import { Field, Form, TextBox, typedNumber, typedText } from "../ui/fields.tsx";
import { OutcomeNote } from "../ui/states.tsx";
import { hasEnded } from "../ui/status.tsx";

type Reply<Name extends string> = Routes[`POST /api/runs/:run/${Name}` & keyof Routes]["response"];
type Landing = Routes["POST /api/runs/:run/land"]["body"];
type Panel = "limits" | "squash" | "discard";

export function TaskControls(props: { run: RunView; task: TaskView; about: VNode }): VNode {
  const { run, task, about } = props;
  const path = api`/runs/${run.run}/tasks/${task.id}`;
  const action = useAction(`${run.run}/${task.id}`);
  const button = buttonFor(action);
  return (
    <>
      <Bar about={about} action={action}>
        {!hasEnded(task.status) && button("Stop", () => post(`${path}/stop`), "danger")}
        {(task.status === "stopped" || task.status === "failed") &&
          button("Resume", () => post(`${path}/resume`), "primary")}
      </Bar>
      <OutcomeNote outcome={action.outcome} />
    </>
  );
}

export function RunControls({ run, about }: { run: RunView; about: VNode }): VNode {
  const { status, pullRequest } = run;
  const path = api`/runs/${run.run}`;
  const action = useAction(run.run);
  const [panel, setPanel] = useDraft<Panel | null>(`panel ${run.run}`, null);
  const mayLand = status !== "running" && !run.readOnly && pullRequest?.state !== "merged";
  const { data: prospect, error } = useLive<Prospect>(mayLand ? `${path}/prospect` : null, "run");
  const fault = prospect === null ? error : null;
  const onto = prospect?.state === "ready" ? prospect.onto : null;
  const isOpen = run.branch !== null && run.landedOn === null && prospect?.state !== "landed";
  const canResume = ["stopped", "failed", "limited", "interrupted"].includes(status);
  const landing = { onto: onto ?? undefined, earlier: run.earlierBranch !== null };
  const what = landing.earlier ? "the earlier work " : "";
  const button = buttonFor(action);
  const opener = (word: string, name: Panel): VNode => (
    <button
      type="button"
      aria-expanded={panel === name}
      onClick={() => setPanel(panel === name ? undefined : name)}
    >
      {word}
    </button>
  );
  const panelProps = { run: run.run, action, close: () => setPanel() };
  return (
    <>
      <Bar about={about} action={action}>
        {status !== "running" && opener("Discard…", "discard")}
        {!hasEnded(status) && button("Stop", () => post(`${path}/stop`), "danger")}
        {prospect?.behind && button(`Update from ${prospect.behind}`, () => update(path))}
        {canResume && opener("New limits…", "limits")}
        {canResume && button("Resume", () => post(`${path}/resume`), "primary")}
        {isOpen &&
          run.pr === null &&
          !fault &&
          button("Open a pull request", () => land(path, { pr: true }))}
        {onto && opener("Squash…", "squash")}
        {onto &&
          button(
            `Land ${what}on ${onto}`,
            () => land(path, { ...landing, squash: false }),
            isOpen && run.pr === null ? "primary" : "",
          )}
      </Bar>
      {panel === "limits" && canResume && <Limits {...panelProps} />}
      {panel === "squash" && onto && <Squash {...panelProps} landing={landing} />}
      {panel === "discard" && status !== "running" && <Discard {...panelProps} />}
      {prospect && run.landedOn === null && <ProspectNote prospect={prospect} />}
      {isOpen && fault && <p class="note warn plain">{fault}</p>}
      <OutcomeNote outcome={action.outcome} />
    </>
  );
}

function Bar(props: { about: VNode; action: Action; children: ComponentChildren }): VNode {
  return (
    <header class="heading">
      {props.about}
      <div class="line wrap">
        {props.action.isBusy && (
          <span class="muted small" role="status">
            Working…
          </span>
        )}
        {props.children}
      </div>
    </header>
  );
}

function buttonFor(
  action: Action,
): (word: string, work: () => Promise<unknown>, look?: string) => VNode {
  return (word, work, look) => (
    <ActionButton key={word} action={action} work={work} look={look} meaning={word}>
      {word}
    </ActionButton>
  );
}

async function land(path: string, landing: Landing): Promise<string> {
  const {
    run,
    commit,
    onto,
    pr,
    rechecked,
    message,
    notices = [],
  } = await post<Reply<"land">>(`${path}/land`, landing);
  const landed = commit && `Landed run ${run} on ${onto} as ${shortCommit(commit)}.`;
  const proposed = landing.pr && pr && `The pull request of run ${run} is open.`;
  return [
    landed || proposed || `Run ${run} has nothing left to land.`,
    rechecked && "Its files were not those that the run checked, so the checks ran again.",
    message,
    ...notices,
  ]
    .filter(Boolean)
    .join("\n");
}

async function update(path: string): Promise<string | undefined> {
  return (await post<Reply<"update">>(`${path}/update`)).unchanged;
}

function ProspectNote({
  prospect: { state, onto, notices },
}: {
  prospect: Prospect;
}): VNode | null {
  const words = state === "landed" ? [`${onto} already has this work.`] : notices;
  if (words.length === 0) return null;
  return (
    <p class="note warn plain">
      {state === "refused" && <b>It cannot land as things stand. </b>}
      {words.join("\n")}
    </p>
  );
}

interface PanelProps {
  run: string;
  action: Action;
  close: () => void;
}

function Limits({ run, action, close }: PanelProps): VNode {
  const [budget, tokens, timeout] = [`budget ${run}`, `tokens ${run}`, `timeout ${run}`];
  const resume = async (): Promise<void> => {
    const settings = {
      budget: typedNumber(budget),
      max_tokens: typedNumber(tokens),
      timeout: typedText(timeout),
    };
    await post(api`/runs/${run}/resume`, { settings });
    for (const name of [budget, tokens, timeout]) setDraft(name);
    close();
  };
  return (
    <Form class="card padded stack" action={action} work={resume}>
      <div class="stack fields">
        <Field
          draft={budget}
          label="Budget in dollars"
          min="0.01"
          step="0.01"
          placeholder="Unchanged"
        />
        <Field draft={tokens} label="Most tokens" min="1" placeholder="Unchanged" />
        <Field draft={timeout} label="Time, such as 2h" placeholder="Unchanged" />
      </div>
      <div class="line">
        <button type="submit" class="primary" disabled={action.isBusy}>
          Resume with these limits
        </button>
      </div>
    </Form>
  );
}

function Squash({ run, action, close, landing }: PanelProps & { landing: Landing }): VNode {
  const draft = `squash ${run}`;
  const commit = async (): Promise<string> => {
    const message = typedText(draft);
    const words = await land(api`/runs/${run}`, { ...landing, squash: true, message });
    setDraft(draft);
    close();
    return words;
  };
  return (
    <div class="card padded stack">
      <label>
        The message of one commit of your own, made through your hooks and signing
        <TextBox
          draft={draft}
          class="tall"
          readOnly={action.isBusy}
          placeholder="Leave it blank to have one written in the style of your log"
        />
      </label>
      <div class="line">{buttonFor(action)(`Commit on ${landing.onto}`, commit, "primary")}</div>
    </div>
  );
}

function Discard({ run, action, close }: PanelProps): VNode {
  const discard = async (): Promise<void> => {
    const { commit, ref, notices } = await post<Reply<"discard">>(api`/runs/${run}/discard`);
    const kept = commit ? `Its work is the commit ${commit}, kept at ${ref}.` : "It had no work.";
    close();
    showLate({
      isFailure: false,
      text: [`Run ${run} is discarded. ${kept}`, ...notices].join("\n"),
    });
    location.hash = "/";
  };
  return (
    <div class="card padded stack">
      <p>
        This takes the run off the board, and deletes its branch and its workspaces. Its work stays
        on a ref.
      </p>
      <div class="line">{buttonFor(action)(`Discard ${run}`, discard, "danger")}</div>
    </div>
  );
}
