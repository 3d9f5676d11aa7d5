export interface CheckResult {
  command: string;
  exit: number;
  ms: number;
  /** The end of what it printed. */
  output: string;
  /** How often it failed before this result. */
  retries: number;
  /** It is the setup, which failed before any check could run. */
  isSetup?: boolean;
}

/** One test, as its runner reported it. */
export interface TestResult {
  /**
   * Its titles from the outermost suite inwards, joined by " > ". The same test has the same name
   * on any tree, so a name holds no path, line number or time. Two tests may share one.
   */
  name: string;
  /** What the runner files it under, such as a file, a package, a class or a crate's target. */
  group: string;
  /** Its source file, relative to the repository, where the runner tells. */
  file: string | null;
  status: "passed" | "failed" | "skipped";
  /** It stands for a whole file or package that reported no test, as when it cannot be loaded. */
  isWhole?: boolean;
}

/** The tests of the tree that lands. */
export interface TestCounts {
  passed: number;
  failed: number;
  skipped: number;
  /** Tests that the base lacks. */
  added: number;
  /** Of `added`, those that fail on the base's code. */
  failOnBase: number;
  /** Of `failed`, those that fail on the base too. */
  alreadyFailing: number;
}

/** A test that the base lacks. */
export interface NewTest extends Pick<TestResult, "name" | "status"> {
  /** Null where neither the runner nor the changed files tell. */
  path: string | null;
  line?: FileLine;
  failsOnBase: boolean;
}

export type FindingKind =
  | "test-removed"
  | "test-skipped"
  | "test-changed"
  | "test-emptied"
  | "nothing-ran"
  | "failure-ignored"
  | "settings-changed"
  | "not-collected"
  | "proves-nothing"
  | "suppression"
  | "special-case"
  | "detects-runner"
  | "exits-early"
  | "disarms-assertions"
  | "check-rewrites"
  | "protected";

/** A line of a changed file. Its text finds it again once other lines have come or gone. */
export interface FileLine {
  /** `before` counts in the file as it was. */
  side: "before" | "after";
  number: number;
  /** Its start, if it is long. */
  text: string;
}

/** Something about a change that makes its green checks mean less. It is accepted by its path. */
export interface Finding {
  kind: FindingKind;
  /** Always a path that the change touches. */
  path: string;
  /** Set if one line is to blame, or is where the first of the tests is written. */
  line?: FileLine;
  text: string;
  acceptedBy: "reviewer" | "person" | null;
}

export interface Verdict {
  result: "holds" | "fails" | "unproven";
  reason: string;
  acceptedChanges: string[];
}

/** The evidence for a landing. With no checks, the work is unchecked. */
export interface Receipt {
  /** The git tree that the checks ran on, and that landed. */
  tree: string;
  checks: CheckResult[];
  /** Null if there was no review. */
  verdict: "holds" | null;
  /** The reviewer's reason. */
  reason: string | null;
  /** Checks that a person waived. */
  waived: string[];
  /** Tests that fail on the base too, and that a person waived. */
  waivedTests: string[];
  /** Null where no runner's results could be read. */
  tests: TestCounts | null;
  /** The first 50. Unset if there are none. */
  newTests?: NewTest[];
  /** In a receipt that landed, each has been accepted. */
  findings: Finding[];
  /** Worth knowing, and in need of no acceptance. */
  notes: string[];
  /** The paths of the accepted findings. */
  acceptedChanges: string[];
  /** False if any of the work or its checks ran outside the sandbox. */
  sandboxed: boolean;
}

export function unaccepted({ findings }: Pick<Receipt, "findings">): Finding[] {
  return findings.filter(({ acceptedBy }) => acceptedBy === null);
}
