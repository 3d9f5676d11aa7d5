import type { CheckedTree } from "../store/records/event.ts";
import type { Commit, RunRepository, Treeish } from "../workspace/repository.ts";
import type { Round } from "./checks.ts";

/** The means to run one set of checks on any tree. */
export interface Bench {
  repository: RunRepository;
  commands: readonly string[];
  /** The labels of the tests that a person has waived. */
  waivedTests: readonly string[];
  /** The checks need not pass, and the verifiers are asked whether they do or not. */
  mayFail?: boolean;
  /** Trees with different labels may be checked at the same time. */
  isSideBySide?: boolean;
  /** Always runs the checks, in a new copy. It rejects once `signal` has ended them. */
  check(
    head: Commit,
    tree: Treeish,
    label: CheckedTree,
    bounds?: { limitMs?: number; signal?: AbortSignal },
  ): Promise<Round>;
  /** What the checks say of the base, which may be remembered. */
  checkBase(base: Commit): Promise<Round>;
}
