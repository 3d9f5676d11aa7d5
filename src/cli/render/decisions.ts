import { grouped } from "../../grouped.ts";
import { linesOf, oneLine, revealed } from "../../printable.ts";
import type { DecisionView } from "../../views/views.ts";
import type { Page } from "../terminal/style.ts";
import { wrap } from "../terminal/wrap.ts";
import { paragraphs } from "./fields.ts";

type Linked = DecisionView & { link?: string };

/** `bullet` marks each option, and `footer` says how to answer. */
function renderDecision(
  decision: DecisionView,
  page: Page,
  bullet: (index: number) => string,
  ...footer: string[]
): string[] {
  const { id, kind, run, task, to, text, options, recommended } = decision;
  const source = oneLine([run, task].filter(Boolean).join("/") || decision.checkout);
  const addressee = to === "product-thinker" ? ", for the product thinker" : "";
  const choices = options.map(
    (option, index) =>
      `${bullet(index)} ${oneLine(option)}${option === recommended ? " (recommended)" : ""}`,
  );
  if (recommended !== null && !options.includes(recommended)) {
    choices.push(`Recommended: ${oneLine(recommended)}`);
  }
  // A person may allow a command on the strength of this text, so none of it is dropped.
  const body = [...linesOf(revealed(text.replaceAll("\r\n", "\n"))), ...choices];
  // A line break in a command would read as the start of another.
  const rowsOf = (line: string): string[] =>
    kind === "permission" ? [`  ${line}`] : wrap("  ", line, page);
  return [
    `${page.style.yellow(`? ${id}`)}  ${kind} from ${source}${addressee}`,
    ...[...body, ...footer].flatMap((line) => line && rowsOf(line)),
  ];
}

export function renderDecisions(decisions: Linked[], page: Page): string[] {
  const rendered = decisions.map((decision) => {
    const command = page.style.cyan(`muster answer ${decision.id} "..."`);
    const link = decision.link ? [`or on the web: ${oneLine(decision.link)}`] : [];
    return renderDecision(decision, page, () => "-", command, ...link);
  });
  return paragraphs(...rendered);
}

/** Each checkout's decisions under its path. */
export function renderDecisionsByCheckout(decisions: Linked[], page: Page): string[] {
  const lists = [...grouped(decisions, ({ checkout }) => checkout)].map(([checkout, own]) => [
    page.style.bold(oneLine(checkout)),
    ...renderDecisions(own, page),
  ]);
  return paragraphs(...lists);
}

/** Whether a typed number can stand for an option. Among options such as 2, 4 and 8 it cannot. */
export function isNumbered({ options }: DecisionView): boolean {
  return options.length > 0 && !options.some((option) => /^\d+$/.test(option.trim()));
}

/** A decision as it is asked in place. */
export function renderAsking(decision: DecisionView, page: Page): string[] {
  const numbered = isNumbered(decision);
  const words = decision.kind === "permission" ? "deny and a reason" : "your answer";
  const how = `Type ${numbered ? "a number, or " : ""}${words}. Ctrl-C leaves it open.`;
  const bullet = (index: number): string => (numbered ? `${index + 1}.` : "-");
  return renderDecision(decision, page, bullet, page.style.dim(how));
}
