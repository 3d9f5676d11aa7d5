import { MusterError } from "../../errors.ts";
import { grouped } from "../../grouped.ts";
import { oneLine } from "../../printable.ts";
import { count, dollars, type Kind } from "../../settings/kinds.ts";
import { settingsFromFlags } from "../../settings/layers.ts";
import type { RunIssue } from "../../store/records/run.ts";
import { counted } from "../../text.ts";
import type { BacklogNews } from "../../views/api.ts";
import { clock } from "../../views/quantities.ts";
import type { RunView } from "../../views/views.ts";
import { EXIT } from "../exit.ts";
import { type Invocation, screenOf, show } from "../invocation.ts";
import { INTERRUPTED, perform, withMuster } from "../open.ts";
import type { GivenFlags } from "../setting-options.ts";

interface Options {
  flags: GivenFlags;
  label?: string;
  once?: boolean;
  maxRuns?: string;
  totalBudget?: string;
  attach?: string[];
  dryRun?: boolean;
}

export default async function backlog(invocation: Invocation, options: Options): Promise<number> {
  const { flags, label, once, attach } = options;
  if (!label?.trim())
    throw new MusterError("input", "Say which issues to take, as in --label muster.");
  const input = {
    label,
    once,
    attach,
    maxRuns: numberIn("--max-runs", options.maxRuns, count(1)),
    totalBudget: numberIn("--total-budget", options.totalBudget, dollars),
    settings: settingsFromFlags(flags, invocation.cwd),
  };
  if (options.dryRun)
    return perform(invocation, (muster) => muster.previewBacklog(input), renderIssues);
  let hasFault = false;
  const onNews = ({ issue, text, isFault }: BacklogNews): void => {
    hasFault ||= isFault;
    const subject = issue === null ? "" : `#${issue}  `;
    screenOf(invocation).lines([`${clock(Date.now())}  ${subject}${oneLine(text)}`]);
  };
  const runs = await withMuster(invocation, (muster) => muster.backlog(input, { onNews }));
  if (runs === INTERRUPTED) return EXIT.interrupted;
  show(invocation, runs, renderTally);
  return hasFault ? EXIT.failed : EXIT.ok;
}

function numberIn(flag: string, text: string | undefined, kind: Kind<number>): number | undefined {
  if (text === undefined) return undefined;
  const { data } = kind.schema.safeParse(kind.fromText?.(text));
  if (data !== undefined) return data;
  throw new MusterError(
    "input",
    `${flag} cannot be ${JSON.stringify(text)}. It takes ${kind.accepts}.`,
  );
}

function renderIssues(issues: RunIssue[]): string[] {
  return [
    ...issues.map(({ number, title }) => `#${number}  ${oneLine(title)}`),
    `${counted(issues.length, "issue")} would get a run. Nothing was started.`,
  ];
}

function renderTally(runs: RunView[]): string[] {
  if (runs.length === 0) return ["No run was started."];
  const tally = [...grouped(runs, ({ status }) => status)].map(
    ([status, alike]) => `${alike.length} ${status}`,
  );
  return [`${counted(runs.length, "run")}: ${tally.join(", ")}.`];
}
