import type { TestResult } from "../../store/records/receipt.ts";
import type { CopyFiles } from "./reading/copy-files.ts";

/** The name of a result that `isWhole`. */
export const WHOLE = "(as a whole)";
/** The name of a failure that belongs to no test, in a group that has tests. */
export const OUTSIDE = "(outside any test)";

/** What one start of a runner reported, or one file that it wrote. */
export interface Report {
  tests: TestResult[];
  /** A sentence on why it is not complete. Its tests then count only if one of them failed. */
  flaw?: string;
}

/** A check that has ended, and what it left behind. None of it is trusted. */
export interface FinishedCheck {
  exit: number;
  /** All that it printed, without colours or carriage returns. */
  output: string;
  files: CopyFiles;
  /** The files that its hooks wrote for a runner, oldest first. */
  journalsOf(runner: Runner): string[];
  /** The files that the globs match and that this check wrote. No file is given out twice. */
  takeWritten(globs: readonly string[]): Promise<string[]>;
}

/** Code that runs inside the check. What it may call is described in `hooks/`. */
type Hook =
  | { kind: "node" | "python"; source: string }
  /** Node code that runs in place of `program`, when one of its arguments is among `verbs`. */
  | { kind: "wrapper"; source: string; program: string; verbs: readonly string[] };

export interface Runner {
  name: string;
  hook?: Hook;
  /** Matches the output of a check in which it plainly ran. */
  sign: RegExp;
  /** No report means that it was not seen to run. */
  read(check: FinishedCheck, runner: Runner): Promise<Report[]>;
}

export function hasFailure(tests: readonly TestResult[]): boolean {
  return tests.some(({ status }) => status === "failed");
}

/** A failure of a file or a package itself. It is renamed if the group turns out to have tests. */
export function failureOf(group: string, file: string | null = null): TestResult {
  return { name: WHOLE, group, file, status: "failed", isWhole: true };
}
