import type { Usage } from "../../model/usage.ts";
import type { Outcome } from "./agent.ts";
import type { Addressee, DecisionKind } from "./decision.ts";
import type { CheckResult, FindingKind, Verdict } from "./receipt.ts";
import { ROOT } from "./task.ts";

export type Role = "worker" | "reviewer";

/**
 * `base` is without the work. `old-tests` has the base's tests on the new code, and `new-tests` has
 * the new tests on the base's code.
 */
export type CheckedTree = "candidate" | "old-tests" | "new-tests" | "base";

/**
 * Readers must allow for new kinds and fields. `ms` is how long the thing took that the event ends.
 * Version 0.1.0 logged it only for checks.
 */
export type Happening =
  | { kind: "run-started" }
  | { kind: "run-resumed" }
  /** Something that the person should know, such as uncommitted files that were left out. */
  | { kind: "notice"; text: string }
  /** An error that Muster did not expect. The stack is for a bug report. */
  | { kind: "fault"; text: string; stack: string }
  | { kind: "task-added"; title: string; parent: string; after: string[] }
  | {
      kind: "setup";
      command: string;
      exit: number;
      ms?: number;
      tree?: CheckedTree | "workspace" | "landing";
    }
  | { kind: "attempt-started"; role: Role; number: number }
  /** `model` is `provider/name`. An outside agent picks its own, so its replies name none. */
  | { kind: "reply"; role: Role; text: string; usage: Usage; ms?: number; model?: string }
  /** `modelMs` is how long an outside agent took to come to this call, beyond its last reply. */
  | { kind: "tool-started"; role: Role; call: string; name: string; text: string; modelMs?: number }
  /** `text` is the start of the result; the transcript has all of it. */
  | {
      kind: "tool-ended";
      role: Role;
      call: string;
      name: string;
      isError: boolean;
      text: string;
      ms?: number;
    }
  | { kind: "retry"; text: string; waitMs: number }
  | { kind: "compacted"; role: Role; ms?: number; model?: string }
  | { kind: "message"; from: string; text: string }
  /** A person's message has left the inbox for the worker. `message` is the number of its event. */
  | { kind: "message-read"; message: number; text: string }
  | { kind: "waiting"; on: string }
  | { kind: "attempt-ended"; role: Role; outcome: Outcome; text: string }
  | { kind: "conflict"; paths: string[] }
  | { kind: "checking" }
  | ({ kind: "check"; tree: CheckedTree } & CheckResult)
  | { kind: "finding"; finding: FindingKind; path: string; text: string }
  | ({ kind: "verdict" } & Verdict)
  /** The work passed, and is in the queue to land. */
  | { kind: "accepted" }
  | { kind: "sent-back"; fix: number; text: string }
  | { kind: "decision-opened"; id: string; decision: DecisionKind; to: Addressee; text: string }
  | { kind: "decision-closed"; id: string; answer: string | null }
  /** The first task has met a limit of the whole run. */
  | { kind: "limit-reached"; text: string }
  /** For the first time, its pull request is green and the run goes on waiting, for `waitingFor`. */
  | { kind: "pull-request-green"; url: string; waitingFor: string }
  /** The end of `root` is the end of the run. */
  | { kind: "task-ended"; status: "done" | "failed" | "stopped"; text: string }
  | { kind: "landed"; onto: string; commit: string };

/** An entry of a run's append-only log. `seq` counts from 1, with no gaps. */
export type RunEvent = { run: string; seq: number; at: number; task: string | null } & Happening;

/** The kinds that can be news. */
export const NEWS_KINDS: readonly RunEvent["kind"][] = [
  "decision-opened",
  "limit-reached",
  "pull-request-green",
  "task-ended",
];

/** Whether a person is notified of it. */
export function isNews({ kind, task }: RunEvent): boolean {
  return kind === "task-ended" ? task === ROOT : NEWS_KINDS.includes(kind);
}
