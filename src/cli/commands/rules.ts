import { MusterError } from "../../errors.ts";
import type { Rule } from "../../records/rule.ts";
import type { Invocation } from "../invocation.ts";
import { perform } from "../open.ts";
import { oneLine } from "../terminal/printable.ts";
import type { Page } from "../terminal/style.ts";

const VERBS = ["add", "accept", "remove"];

export default function rules(
  invocation: Invocation,
  _: object,
  verb?: string,
  words: string[] = [],
): Promise<number> {
  if (verb !== undefined && (!VERBS.includes(verb) || words.length === 0)) {
    throw new MusterError(
      "input",
      "`muster rules` takes nothing, or add TEXT, accept ID or remove ID.",
    );
  }
  const change = verb === undefined ? {} : { [verb]: words.join(" ") };
  return perform(invocation, (muster) => muster.rules(change), render);
}

function render(list: Rule[], { style }: Page): string[] {
  if (list.length === 0)
    return ['No rules are remembered here. Add one with `muster rules add "..."`.'];
  const lines = list.map(({ id, accepted, text }) => {
    return `${id}  ${accepted ? style.green("accepted") : style.yellow("proposed")}  ${oneLine(text)}`;
  });
  const open = list.find(({ accepted }) => !accepted);
  if (open === undefined) return lines;
  return [...lines, "", `A proposed rule binds nobody until \`muster rules accept ${open.id}\`.`];
}
