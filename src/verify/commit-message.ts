import type { Receipt } from "../records/receipt.ts";
import type { Run, Terms } from "../records/run.ts";
import type { Task } from "../records/task.ts";
import { clip, firstLine, paragraphs } from "../text.ts";

/**
 * A task's report, under its own subject line or else the task's title, with the receipt as
 * trailers.
 */
export function commitMessage(run: Run, terms: Terms, task: Task, receipt: Receipt): string {
  const isFollowUp = task.parent === null && run.published !== null;
  const title = (isFollowUp && terms.amendments.at(-1)?.text) || task.spec.title;
  const report = clip(task.worker.attempt.result ?? "", 8000)
    .replace(/[^\P{Cc}\n\t]/gu, "")
    // Git ends a message at such a line, and would take what stands above it for the trailers.
    .replace(/^(?=---|\S+ -+ >8 -+)/gm, "  ");
  const [, subject = title, body = report] =
    /^(\w[^\n]{8,70}[^\n.:!])\n\n(.+)$/s.exec(report) ?? [];
  const trailers = [["Run", run.id], ["Task", task.id], ...receiptLines(receipt)];
  return paragraphs(
    firstLine(subject, 72),
    body,
    trailers
      .map(([name, value]) => `Muster-${name}: ${value?.replace(/\p{Cc}+/gu, " ")}`)
      .join("\n"),
  );
}

export function receiptLines(receipt: Receipt): [name: string, value: string][] {
  const checks = receipt.checks.map(({ command, exit, retries }) => {
    return `${command} (exit ${exit}${retries > 0 ? `, on try ${retries + 1}` : ""})`;
  });
  const values: Record<string, string[]> = {
    Tree: [receipt.tree],
    Check: checks.length > 0 ? checks : ["none, so this work is unchecked"],
    Waived: receipt.waived,
    Accepted: receipt.acceptedChanges,
    Verdict: [receipt.verdict ?? "not reviewed"],
    Sandbox: receipt.sandboxed ? [] : ["off"],
  };
  return Object.entries(values).flatMap(([name, list]) =>
    list.map((value): [string, string] => [name, value]),
  );
}
