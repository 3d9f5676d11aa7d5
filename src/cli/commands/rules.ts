import { MusterError } from "../../errors.ts";
import { oneLine } from "../../printable.ts";
import type { Rule } from "../../store/records/checkout.ts";
import type { Invocation } from "../invocation.ts";
import { perform } from "../open.ts";
import type { Page } from "../terminal/style.ts";
import { wrap } from "../terminal/wrap.ts";

const VERBS = ["add", "accept", "remove"];

export default function rules(
  invocation: Invocation,
  _: object,
  action?: string,
  words: string[] = [],
): Promise<number> {
  const verb = action?.toLowerCase();
  if (verb !== undefined && (!VERBS.includes(verb) || words.length === 0)) {
    throw new MusterError(
      "input",
      "`muster rules` takes nothing, or add TEXT, accept ID or remove ID.",
    );
  }
  const change = verb === undefined ? {} : { [verb]: words.join(" ") };
  return perform(invocation, (muster) => muster.rules(change), render);
}

function render(list: Rule[], page: Page): string[] {
  const { green, yellow } = page.style;
  if (list.length === 0)
    return ['No rules are remembered here. Add one with `muster rules add "..."`.'];
  const lines = list.flatMap(({ id, accepted, text }) =>
    wrap(`${id}  ${accepted ? green("accepted") : yellow("proposed")}  `, oneLine(text), page),
  );
  const open = list.find(({ accepted }) => !accepted);
  if (open === undefined) return lines;
  return [...lines, "", `A proposed rule binds nobody until \`muster rules accept ${open.id}\`.`];
}
