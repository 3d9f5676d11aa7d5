import type { DecisionView } from "../../views/views.ts";
import { linesOf, oneLine, revealed } from "../terminal/printable.ts";
import type { Page } from "../terminal/style.ts";
import { paragraphs } from "./fields.ts";

function renderDecision(decision: DecisionView, { style }: Page): string[] {
  const { id, kind, run, task, to, text, options, recommended } = decision;
  const source = oneLine([run, task].filter(Boolean).join("/") || decision.checkout);
  const addressee = to === "product-thinker" ? ", for the product thinker" : "";
  const choices = options.map(
    (option) => `- ${oneLine(option)}${option === recommended ? " (recommended)" : ""}`,
  );
  if (recommended !== null && !options.includes(recommended)) {
    choices.push(`Recommended: ${oneLine(recommended)}`);
  }
  const answer = kind === "permission" ? "allow|deny" : '"..."';
  // A person may allow a command on the strength of this text, so none of it is dropped.
  const body = [...linesOf(revealed(text.replaceAll("\r\n", "\n"))), ...choices];
  return [
    `${style.yellow(`? ${id}`)}  ${kind} from ${source}${addressee}`,
    ...[...body, style.cyan(`muster answer ${id} ${answer}`)].map((line) => `  ${line}`),
  ];
}

export function renderDecisions(decisions: DecisionView[], page: Page): string[] {
  return paragraphs(...decisions.map((decision) => renderDecision(decision, page)));
}
