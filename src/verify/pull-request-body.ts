import type { Run, Terms } from "../records/run.ts";
import type { Task } from "../records/task.ts";
import { clip, fenced, paragraphs } from "../text.ts";
import { receiptLines } from "./commit-message.ts";

/** GitHub refuses a body of more than 65,536 characters. */
const CHARACTERS = { ask: 8000, report: 12_000, receipts: 40_000 };

/** All that people and models wrote is fenced, so it cannot mention anyone or close an issue. */
export function pullRequestBody(
  run: Run,
  terms: Terms,
  tasks: readonly Task[],
  isDraft: boolean,
): string {
  const stage = tasks[0]?.stage;
  const report = stage !== undefined && "ending" in stage ? stage.ending.text : "";
  const ask = paragraphs(terms.ask, ...terms.amendments.map(({ text }) => text));
  return paragraphs(
    isDraft && "**This run did not finish. Taken as a whole, its work has not passed the checks.**",
    `## Ask\n${fenced(clip(ask, CHARACTERS.ask))}`,
    report && `## Report\n${fenced(clip(report, CHARACTERS.report))}`,
    `## Receipts\n${fenced(clip(paragraphs(...tasks.map(wordReceipt)), CHARACTERS.receipts))}`,
    `Made by Muster, in run \`${run.id}\`.`,
  );
}

function wordReceipt({ id, spec, receipt }: Task): string {
  const lines =
    receipt === null ? ["not landed"] : receiptLines(receipt).map((line) => line.join(": "));
  return [`${id}: ${spec.title}`, ...lines].join("\n  ");
}
