import { MusterError } from "../../errors.ts";
import { grouped } from "../../grouped.ts";
import { type CheckoutChecks, checks as checksOf } from "../../operations/checks.ts";
import { oneLine } from "../../printable.ts";
import type { Answers } from "../../store/records/checkout.ts";
import { wordSource } from "../../views/origins.ts";
import { EXIT } from "../exit.ts";
import { type Invocation, show } from "../invocation.ts";
import { paragraphs, renderFields } from "../render/fields.ts";
import { commandFields } from "../render/origins.ts";
import type { Page } from "../terminal/style.ts";
import { wrap } from "../terminal/wrap.ts";

export default async function checks(
  invocation: Invocation,
  _: object,
  action?: string,
  words: string[] = [],
): Promise<number> {
  if (action !== undefined && action.toLowerCase() !== "forget") {
    const text = "`muster checks` takes nothing, or forget and perhaps a check, a test or setup.";
    throw new MusterError("input", text);
  }
  const { cwd, env } = invocation;
  const forget = action === undefined ? undefined : words.join(" ") || true;
  show(invocation, await checksOf({ cwd, env, forget }), render);
  return EXIT.ok;
}

function render({ origins, remembered }: CheckoutChecks, page: Page): string[] {
  const { bold, dim } = page.style;
  const section = (title: string, lines: string[]): string[] =>
    lines.length === 0 ? [] : [bold(title), ...lines];
  const leftOut = [...grouped(origins.leftOut, wordSource)].flatMap(([source, items]) => [
    `  ${dim(oneLine(source))}`,
    ...items.flatMap(({ command, reason }) =>
      wrap("    ", oneLine(command === null ? `It ${reason}` : `${command}: it ${reason}`), page),
    ),
  ]);
  const answers = wordAnswers(remembered).flatMap((line) => wrap("  ", oneLine(line), page));
  return paragraphs(
    renderFields(commandFields(origins, page), page),
    section("Left out", leftOut),
    section("Remembered", answers),
    answers.length === 0 ? [] : ["`muster checks forget` forgets these, or the one that you name."],
  );
}

function wordAnswers({ setup, checks = [], waivedTests = [] }: Answers): string[] {
  return [
    ...(setup === undefined ? [] : [`setup: ${setup === "" ? "skipped" : `replaced by ${setup}`}`]),
    ...checks.map(
      ({ command, replacement }) =>
        `${command}: ${replacement === "" ? "waived" : `replaced by ${replacement}`}`,
    ),
    ...waivedTests.map((label) => `${label}: waived while it fails on the base`),
  ];
}
