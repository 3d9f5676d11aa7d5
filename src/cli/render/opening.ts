import { oneLine, printable, printableJson } from "../../printable.ts";
import type { RunEvent } from "../../store/records/event.ts";
import type { Preview } from "../../views/api.ts";
import { duration } from "../../views/quantities.ts";
import type { RunView } from "../../views/views.ts";
import type { Page } from "../terminal/style.ts";
import { cut } from "../terminal/wrap.ts";
import { trailLine } from "./event.ts";
import { type Field, paragraphs, renderFields } from "./fields.ts";
import { commandFields, leftOutField } from "./origins.ts";
import { renderOutcome } from "./outcome.ts";
import { makerOf } from "./tries.ts";

const QUESTION: Field = ["Question", ["nothing is changed, checked or reviewed"]];

const GOALS = {
  done: "a pull request",
  green: "a pull request, followed until it is green",
  merged: "a pull request, followed until someone merges it",
};

function goalOf({ goal }: RunView): string[] {
  if (goal === null) return [];
  return [goal.merges ? "a pull request, merged by Muster once it is green" : GOALS[goal.until]];
}

function limitsOf({ limits: { budget, maxTokens, timeoutMs } }: RunView): string[] {
  const limits = [
    budget !== null && `$${budget}`,
    maxTokens !== null && `${maxTokens} tokens`,
    timeoutMs !== null && duration(timeoutMs),
  ].filter(Boolean);
  return limits.length > 0 ? [limits.join(", ")] : [];
}

function addressField(addresses: RunView["addresses"]): Field {
  return ["Address", Object.entries(addresses).map(([name, url]) => oneLine(`${url} for ${name}`))];
}

/** What a run is, and what it will be held to. */
export function renderOpening(run: RunView, page: Page): string[] {
  const name = `Run ${run.run}`;
  const fields: Field[] = [
    ["Model", run.model === null ? [] : [oneLine(run.model)]],
    ["Tries", run.tries.map((each) => `${each.task}  ${makerOf(each)}`)],
    addressField(run.addresses),
    [
      "Attached",
      run.attachments.length > 0
        ? [oneLine(run.attachments.map(({ name }) => name).join(", "))]
        : [],
    ],
    ...(run.readOnly
      ? [QUESTION]
      : [...commandFields(run.origins, page), leftOutField(run.origins.leftOut, page)]),
    ["Then", goalOf(run)],
    ["Limits", limitsOf(run)],
  ];
  return [
    `${page.style.bold(name)}  ${cut(oneLine(run.title), page.columns - name.length - 2)}`,
    ...renderFields(fields, page),
    "",
  ];
}

/** For a run that goes on. What of CI it leaves out is a long list, which its start has shown. */
export function renderReopening(run: RunView, page: Page): string[] {
  return renderOpening({ ...run, origins: { ...run.origins, leftOut: [] } }, page);
}

export function renderDetached(run: RunView, page: Page, notices: RunEvent[]): string[] {
  return [
    ...renderOpening(run, page),
    ...notices.map((notice) => trailLine(notice, page)),
    wordDetached(run),
  ];
}

/** After a `resume` or an `update` with `--detach`, which may have found nothing to do. */
export function renderDetachedAgain(run: RunView, page: Page): string[] {
  if (run.status !== "running") return renderOutcome(run, page);
  return [...renderReopening(run, page), wordDetached(run)];
}

function wordDetached({ run }: RunView): string {
  return `It goes on in the background. Follow it with \`muster wait ${run}\`.`;
}

export function renderPreview(
  { settings, addresses, origins, tasks, notices }: Preview,
  page: Page,
): string[] {
  const settingFields = Object.entries(settings)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]): Field => [key, [printableJson(value)]]);
  const taskFields = tasks.map(({ id, title, after }): Field => {
    const order = after.length > 0 ? ` (after ${after.join(", ")})` : "";
    return [oneLine(id), [oneLine(title + order)]];
  });
  const commands = [...commandFields(origins, page), leftOutField(origins.leftOut, page)];
  return paragraphs(
    [
      page.style.bold("Settings"),
      ...renderFields([...settingFields, addressField(addresses)], page),
    ],
    [page.style.bold("Commands"), ...renderFields(commands, page)],
    [page.style.bold("Tasks"), ...renderFields(taskFields, page)],
    notices.flatMap((notice) => printable(notice).split("\n")),
    ["Nothing was started."],
  );
}
