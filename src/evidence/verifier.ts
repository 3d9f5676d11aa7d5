import type { CheckedTree } from "../store/records/event.ts";
import type { Finding, TestResult } from "../store/records/receipt.ts";
import type { Commit, RunRepository, Tree } from "../workspace/repository.ts";
import type { ChangedFile, Clues } from "./change/changed-files.ts";
import type { Round } from "./checks.ts";
import type { Pairing } from "./tests.ts";

/** A change whose checks have passed, and the means to learn how much that says. */
export interface Comparison {
  repository: RunRepository;
  base: Commit;
  candidate: Commit;
  files: readonly ChangedFile[];
  clues: Clues;
  onBase: Round;
  onCandidate: Round;
  /** The tests of those two rounds, paired. */
  tests: Pairing;
  /** Runs the checks on another tree, in a copy with a setup of its own. No tree is run twice. */
  check(tree: Tree, label: CheckedTree): Promise<Round>;
}

export interface Observations {
  findings: Omit<Finding, "acceptedBy">[];
  notes: string[];
  /** Those of the added tests that fail on the base's code, from the verifier that tries them. */
  failOnBase?: TestResult[];
}

/** One question about a change. It is answered by code, and costs no tokens. */
export type Verifier = (comparison: Comparison) => Promise<Observations>;
