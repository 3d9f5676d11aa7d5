import type { DecisionView } from "../../views/views.ts";
import type { Invocation } from "../invocation.ts";
import { perform } from "../open.ts";

function renderAnswered({ id, run }: DecisionView): string[] {
  return [`Answered ${id}.${run === null ? "" : ` Follow the run with \`muster wait ${run}\`.`}`];
}

export default function answer(
  invocation: Invocation,
  _: object,
  id: string,
  words: string[],
): Promise<number> {
  const input = { id, text: words.join(" "), detach: true };
  return perform(invocation, (muster) => muster.answer(input), renderAnswered);
}
