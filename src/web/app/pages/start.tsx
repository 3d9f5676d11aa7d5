import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import type { Home, Routes, RunView } from "../../api.ts";
import { useAction } from "../data/actions.ts";
import { readDraft, setDraft, useDraft } from "../data/drafts.ts";
import { useLive } from "../data/live.ts";
import { api, post } from "../data/request.ts";
import { runLink } from "../data/route.ts";
import { SharedContext } from "../data/shared.ts";
import { Attachments, withUploads } from "../ui/attachments.tsx";
import { Choices } from "../ui/buttons.tsx";
import { Field, Form, TextBox, Tick, typedNumber, typedText } from "../ui/fields.tsx";
import { Empty, Missing, OutcomeNote } from "../ui/states.tsx";

type Kind = "change" | "issue" | "question";

const KINDS: Record<Kind, { word: string; label: string; button: string }> = {
  change: { word: "A change", label: "What should be done?", button: "Start the run" },
  issue: { word: "An issue", label: "Anything to add to the issue?", button: "Start the run" },
  question: { word: "A question", label: "What do you want to know?", button: "Ask" },
};

/** The repository, the model and the budget stay for the next run. */
const SPENT = ["kind", "ask", "issue", "check", "tries", "plan", "pr"];

export function StartPage(): VNode {
  const { isDemo } = useContext(SharedContext);
  const { data, error } = useLive<Home>(api`/home?limit=1`, "home");
  const paths = data?.checkouts.map(({ path }) => path);
  if (isDemo)
    return (
      <Empty isPage title="The demo takes no asks">
        Its model only follows a script. To start runs of your own, run <code>muster web</code> in
        your repository.
      </Empty>
    );
  if (paths === undefined) return <Missing what="the repositories" error={error} />;
  if (paths.length === 0)
    return (
      <Empty isPage title="Muster knows no repository yet">
        Run <code>muster init</code> in one first.
      </Empty>
    );
  return (
    <div class="narrow stack">
      <h1>New run</h1>
      <StartForm paths={paths} />
    </div>
  );
}

function StartForm({ paths }: { paths: string[] }): VNode {
  const [kind, setKind] = useDraft<Kind>("start kind", "change");
  const [picked, pick] = useDraft("start checkout", "");
  const checkout = paths.includes(picked) ? picked : (paths[0] as string);
  const action = useAction("start");
  const start = async (): Promise<string | undefined> => {
    const { run } = await withUploads("start files", (attach) =>
      post<RunView>(api`/runs`, { ...requestOf(kind, checkout), attach }),
    );
    for (const name of SPENT) setDraft(`start ${name}`);
    if (location.hash !== "#/new") return `Run ${run} has started.`;
    location.hash = runLink(run);
    return undefined;
  };
  const settled = "From your settings";
  return (
    <Form class="card padded stack" action={action} work={start}>
      <Choices
        label="Kind of run"
        choices={Object.entries(KINDS).map(([value, { word }]) => [word, value as Kind])}
        chosen={kind}
        onChoose={setKind}
      />
      {kind === "issue" && <Field draft="start issue" label="Its number or address" required />}
      <Attachments draft="start files">
        <label>
          {KINDS[kind].label}
          <TextBox
            draft="start ask"
            class="tall"
            required={kind !== "issue"}
            readOnly={action.isBusy}
          />
        </label>
      </Attachments>
      <label>
        Repository
        <select value={checkout} onChange={(event) => pick(event.currentTarget.value)}>
          {paths.map((path) => (
            <option key={path}>{path}</option>
          ))}
        </select>
      </label>
      <div class="stack fields">
        <Field draft="start model" label="Model" placeholder={settled} />
        <Field
          draft="start budget"
          label="Budget in dollars"
          min="0.01"
          step="0.01"
          placeholder={settled}
        />
        {kind !== "question" && (
          <>
            <Field draft="start check" label="Check" placeholder="From the project" />
            <Field draft="start tries" label="Tries" min="1" placeholder="1" />
            <Tick draft="start plan" label="Show me the plan first" />
            <Tick draft="start pr" label="Open a pull request, and follow it until green" />
          </>
        )}
      </div>
      <OutcomeNote outcome={action.outcome} />
      <div class="line">
        <button type="submit" class="primary" disabled={action.isBusy}>
          {action.isBusy ? "Starting…" : KINDS[kind].button}
        </button>
      </div>
    </Form>
  );
}

/** A field that was left blank leaves its setting as it is. */
function requestOf(kind: Kind, checkout: string): Routes["POST /api/runs"]["body"] {
  const check = typedText("start check");
  const forChange = {
    check: check === undefined ? undefined : [check],
    tries: typedNumber("start tries"),
    approve_plan: readDraft<boolean>("start plan"),
    ...(readDraft<boolean>("start pr") && { pr: true, until: "green" as const }),
  };
  return {
    checkout,
    ask: typedText("start ask"),
    issue: kind === "issue" ? typedText("start issue") : undefined,
    settings: {
      model: typedText("start model"),
      budget: typedNumber("start budget"),
      ...(kind === "question" ? { read_only: true } : forChange),
    },
  };
}
