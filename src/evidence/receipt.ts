import { posix } from "node:path";
import type { Receipt } from "../store/records/receipt.ts";
import type { Instructions, Run } from "../store/records/run.ts";
import { amendmentsOf, lineOfTry } from "../store/records/run.ts";
import type { Evidence, Task } from "../store/records/task.ts";
import { doesWholeAsk, isTry } from "../store/records/task.ts";
import { clip, firstLine, paragraphs, someOf } from "../text.ts";
import { beforeForm } from "./pull-request/form.ts";
import { inertText } from "./pull-request/inert.ts";
import { summaryOf, wordAccepter, wordFinding } from "./summary.ts";

/** What a receipt holds besides the evidence. */
type Circumstances = Pick<Receipt, "tree" | "waived" | "sandboxed">;

export function receiptOf(
  { checks, tests, newTests, findings, notes, waivedTests, holds }: Evidence,
  circumstances: Circumstances,
): Receipt {
  const accepted = findings.filter(({ acceptedBy }) => acceptedBy !== null);
  return {
    ...circumstances,
    checks,
    tests,
    ...(newTests && { newTests }),
    findings,
    notes,
    waivedTests,
    verdict: holds === null ? null : "holds",
    reason: holds,
    acceptedChanges: [...new Set(accepted.map(({ path }) => path))],
  };
}

/** `evidence`, with the findings on `paths` accepted. */
export function withAccepted<Some extends Pick<Evidence, "findings">>(
  evidence: Some,
  paths: readonly string[],
  acceptedBy: "reviewer" | "person",
): Some {
  const named = new Set(paths.map((path) => posix.normalize(path.trim())));
  const findings = evidence.findings.map((finding) =>
    finding.acceptedBy === null && named.has(finding.path) ? { ...finding, acceptedBy } : finding,
  );
  return { ...evidence, findings };
}

/**
 * A task's report, under its own subject line or else the task's title, with the receipt as
 * trailers.
 */
export function commitMessage(
  run: Run,
  instructions: Instructions,
  task: Task,
  receipt: Receipt,
): string {
  const title = occasionOf(run, instructions, task);
  const whole = clip(task.worker.attempt.result ?? "", 8000);
  const template = instructions.settings.pr ? instructions.template : undefined;
  const report = (template === undefined ? whole : beforeForm(whole, template))
    .replace(/[^\P{Cc}\n\t]/gu, "")
    // Git ends a message at such a line, and would take what stands above it for the trailers.
    .replace(/^(?=---|\S+ -+ >8 -+)/gm, "  ");
  const [, subject = title, body = report] =
    /^(\w[^\n]{8,70}[^\n.:!])\n\n(.*)$/s.exec(report) ?? [];
  const { update, worker } = task;
  const isMergeOnly = update !== undefined && update.passed?.attempt === worker.attempt.number;
  const trailers = [["Run", run.id], ["Task", task.id], ...receiptLines(receipt)];
  const message = paragraphs(
    firstLine(isMergeOnly ? `Merge ${update.name} with: ${task.spec.title}` : subject, 72),
    !isMergeOnly && body.trimEnd(),
    trailers
      .map(([name, value]) => `Muster-${name}: ${value?.replace(/\p{Cc}+/gu, " ")}`)
      .join("\n"),
  );
  // A forge closes issues and mentions people by a commit's message too.
  return instructions.settings.pr || run.pr !== null ? inertText(message) : message;
}

/** What the work was done for: a round of feedback, a person's last message, or else the task. */
function occasionOf(run: Run, instructions: Instructions, task: Task): string {
  const { published } = isTry(task) ? lineOfTry(run, task.id) : run;
  if (!doesWholeAsk(task) || published === null) return task.spec.title;
  if (run.pullRequest?.unanswered) return `Answer round ${run.pullRequest.rounds} of feedback`;
  return amendmentsOf(instructions, task).at(-1)?.text || task.spec.title;
}

export function receiptLines(receipt: Receipt): [name: string, value: string][] {
  const checks = receipt.checks.map(({ command, exit, retries }) => {
    return `${command} (exit ${exit}${retries > 0 ? `, on try ${retries + 1}` : ""})`;
  });
  const values: Record<string, string[]> = {
    Tree: [receipt.tree],
    Tests: [summaryOf(receipt) ?? []].flat(),
    Check: checks.length > 0 ? checks : ["none, so this work is unchecked"],
    Waived: [
      ...receipt.waived,
      ...(receipt.waivedTests.length > 0 ? [someOf(receipt.waivedTests)] : []),
    ],
    Accepted: receipt.acceptedChanges,
    Finding: receipt.findings.map(
      (finding) => `${wordFinding(finding)} (${wordAccepter(finding)})`,
    ),
    Verdict: [receipt.verdict ?? "not reviewed"],
    Sandbox: receipt.sandboxed ? [] : ["off"],
  };
  return Object.entries(values).flatMap(([name, list]) =>
    list.map((value): [string, string] => [name, value]),
  );
}
