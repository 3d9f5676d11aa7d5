import type { Effects } from "../effects.ts";
import type { Settings } from "../settings/settings.ts";
import { dotlessPathOf } from "../shell/dotless-path.ts";
import type { CheckResult, TestResult } from "../store/records/receipt.ts";
import { bullets, fenced, paragraphs, tail } from "../text.ts";
import type { Commit, RunRepository, SetupResult, Treeish } from "../workspace/repository.ts";
import type { WorkingCopy } from "../workspace/working-copy.ts";
import { failedIn, keyOf, labelOf, nameTests } from "./tests.ts";

const KEPT_CHARACTERS = { passed: 2000, failed: 12_000 };

/** A round of checks, in one copy. */
export interface Checking {
  effects: Pick<Effects, "clock" | "runCheck">;
  settings: Pick<Settings, "check_retries" | "test_report">;
  repository: RunRepository;
  copy: WorkingCopy;
  commands: readonly string[];
  /** Ends a check sooner than `check_timeout` would. */
  limitMs?: number;
  /** Runs a round when its place comes, for checks that cannot run beside other rounds. */
  queue<T>(round: () => Promise<T>): Promise<T>;
  /** For one that ran and succeeded. One that fails is a result. */
  onSetup(result: SetupResult): Promise<void>;
  onResult(result: CheckResult, sandboxed: boolean): Promise<void>;
}

/** A check's result, with each of its tests. That can be large, and is never stored with a run. */
export interface CheckRun extends CheckResult {
  /** Null if no runner's results could be read. */
  tests: TestResult[] | null;
  notes: string[];
}

/** What the checks say of one tree. */
export interface Round {
  /** One for each command, or else only the setup that failed. */
  checks: CheckRun[];
  /** Tracked files that the checks changed. Nothing vouches for what those held before. */
  rewritten: string[];
  /** Set if the checks changed no file, and added none but ignored ones. */
  isTidy?: boolean;
}

/** Runs the checks in a clean copy of `tree`, set up for that tree, and ends what they leave running. */
export async function checkCleanCopy(
  checking: Checking,
  head: Commit,
  tree: Treeish = head,
): Promise<Round> {
  const { copy, commands } = checking;
  const checks: CheckRun[] = [];
  const note = async (check: CheckRun): Promise<void> => {
    await checking.onResult(resultOf(check), (await copy.shell()).sandboxed);
    checks.push(check);
  };
  const setup = await copy.build(head, tree);
  if (setup?.exit === 0 && !setup.isCached) await checking.onSetup(setup);
  if (setup !== null && setup.exit !== 0) {
    const output = tail(setup.output, KEPT_CHARACTERS.failed);
    await note({
      command: setup.command,
      exit: setup.exit,
      ms: setup.ms ?? 0,
      output,
      retries: 0,
      tests: null,
      notes: [],
      isSetup: true,
    });
    await copy.closeShell();
    return { checks, rewritten: [] };
  }
  await checking.queue(async () => {
    for (const [index, command] of commands.entries())
      await note(await runCheck(checking, command, `check-${index + 1}`));
    await copy.closeShell();
  });
  return { checks, ...(await changesByChecks(checking, tree)) };
}

async function runCheck(
  { effects, settings, copy, limitMs }: Checking,
  command: string,
  name: string,
): Promise<CheckRun> {
  const failedEarlier: TestResult[] = [];
  for (let retries = 0; ; retries++) {
    const startedAt = effects.clock.steadyNow();
    const { exit, output, tests, notes } = await copy.showing({ kind: "check", command }, () =>
      effects.runCheck(copy, {
        command,
        name,
        reports: settings.test_report ?? [],
        limitMs,
      }),
    );
    if (exit !== 0 && retries < settings.check_retries) {
      for (const test of failedIn(tests)) failedEarlier.push(test);
      continue;
    }
    // The copy is gone by the time that anyone reads its paths.
    const relative = output
      .replaceAll(`${copy.directory}/`, "")
      .replaceAll(`${dotlessPathOf(copy.directory)}/`, "");
    const kept = tail(relative, exit === 0 ? KEPT_CHARACTERS.passed : KEPT_CHARACTERS.failed);
    const ms = effects.clock.steadyNow() - startedAt;
    return {
      command,
      exit,
      ms,
      output: kept,
      retries,
      tests,
      notes: [...notes, ...noteFlaky(failedEarlier, tests)],
    };
  }
}

async function changesByChecks(
  { repository, copy }: Checking,
  tree: Treeish,
): Promise<Omit<Round, "checks">> {
  const after = await copy.files.peek();
  if (after === (await repository.treeOf(tree))) return { rewritten: [], isTidy: true };
  const changes = await repository.changes(tree, after);
  return { rewritten: changes.filter(({ kind }) => kind !== "added").map(({ path }) => path) };
}

/** Names those that failed on one run of a tree, and passed on a later one. */
export function noteFlaky(
  failed: readonly TestResult[],
  later: readonly TestResult[] | null,
): string[] {
  const keys = new Set(failed.map(keyOf));
  const flaky = (later ?? []).filter((test) => test.status === "passed" && keys.has(keyOf(test)));
  return flaky.length === 0
    ? []
    : [`Flaky, having both failed and passed on one tree: ${nameTests(flaky)}.`];
}

export function resultOf({ tests, notes, ...result }: CheckRun): CheckResult {
  return result;
}

export function checkOf(round: Round, command: string): CheckRun | undefined {
  return round.checks.find((check) => check.command === command);
}

/** Null if no check's tests could be read. */
export function testsOf({ checks }: Round): TestResult[] | null {
  return checks.some(({ tests }) => tests !== null)
    ? checks.flatMap(({ tests }) => tests ?? [])
    : null;
}

export function failuresIn<Result extends CheckResult>(results: readonly Result[]): Result[] {
  return results.filter(({ exit }) => exit !== 0);
}

/** A waiver covers its tests and no more, so a check that names no failing test is not covered. */
export function isWaived({ tests }: CheckRun, waived: ReadonlySet<string>): boolean {
  const failed = failedIn(tests);
  return failed.length > 0 && failed.every((test) => waived.has(labelOf(test)));
}

export function wordFailures(results: readonly CheckResult[]): string {
  return paragraphs(
    ...failuresIn(results).map(({ command, exit, output, isSetup }) =>
      paragraphs(
        `${isSetup ? "Setup" : "This"} failed in a clean copy, with exit code ${exit}: ${command}`,
        output.trim() && fenced(output),
      ),
    ),
  );
}

export function wordRewritten(paths: readonly string[]): string {
  return paragraphs(
    `The checks changed these tracked files as they ran, so they did not pass on the files as you left them:\n${bullets(paths)}`,
    "Run the checks, and keep what they write. If a file differs on every run, leave it as it was before your work.",
  );
}
