import { join } from "node:path";
import { messageOf } from "../../errors.ts";
import type { CommandResult } from "../../shell/shell.ts";
import type { TestResult } from "../../store/records/receipt.ts";
import type { WorkingCopy } from "../../workspace/working-copy.ts";
import { bunTest } from "./bun.ts";
import { cargoTest } from "./cargo.ts";
import { goTest } from "./go.ts";
import { gradle } from "./gradle.ts";
import { type Hooks, installHooks } from "./hooks/install.ts";
import { jest } from "./jest.ts";
import { maven } from "./maven.ts";
import { mocha } from "./mocha.ts";
import { nodeTest } from "./node-test.ts";
import { pytest } from "./pytest.ts";
import { combine, counts } from "./reading/combine.ts";
import { CopyFiles } from "./reading/copy-files.ts";
import { finishedCheck, markStart } from "./reading/finished-check.ts";
import { readNamedReports, readPrintedTap } from "./reading/other-runners.ts";
import type { FinishedCheck, Report, Runner } from "./runner.ts";
import { unittest } from "./unittest.ts";
import { vitest } from "./vitest.ts";

const RUNNERS: readonly Runner[] = [
  nodeTest,
  vitest,
  jest,
  mocha,
  bunTest,
  pytest,
  unittest,
  goTest,
  cargoTest,
  maven,
  gradle,
];

const MOST_NOTES = 10;

interface TestsRead {
  /** Null where nothing could be read, and empty where a runner said that it ran no test. */
  tests: TestResult[] | null;
  /** A sentence for each runner or report that could not be read in full. */
  notes: string[];
}

/** Runs a check once, and reads the result of each test that it ran. `reports` are globs. */
export async function runReadingTests(
  copy: WorkingCopy,
  check: { command: string; name: string; reports: readonly string[]; limitMs?: number },
): Promise<CommandResult & TestsRead> {
  let prepared: Hooks & { files: CopyFiles; startMs: number };
  try {
    const files = new CopyFiles(copy.files);
    const hooks = installHooks({ copy: copy.files, files }, check.command, RUNNERS);
    prepared = { ...hooks, files, startMs: await markStart(join(copy.files.path, hooks.folder)) };
  } catch (error) {
    const notes = [`No test's result could be read: ${messageOf(error)}.`];
    return { ...(await copy.run(check.command, check.name, check.limitMs)), tests: null, notes };
  }
  const result = await copy.run(prepared.command, check.name, check.limitMs);
  return { ...result, ...(await readTests(await finishedCheck(result, prepared), check.reports)) };
}

async function readTests(check: FinishedCheck, globs: readonly string[]): Promise<TestsRead> {
  const sources: Report[][] = [];
  const unread: Runner[] = [];
  for (const runner of RUNNERS) {
    const reports = await runner.read(check, runner);
    if (reports.length > 0) sources.push(reports);
    else if (runner.sign.test(check.output)) unread.push(runner);
  }
  const testsOf = (reports: Report[]): TestResult[] =>
    combine(reports.filter(counts), check.exit === 0);
  const named = await readNamedReports(check, globs, sources.flatMap(testsOf));
  // Two files may well hold tests of one name, so each is a source of its own.
  for (const report of named) sources.push([report]);
  // Beside a runner that was seen, TAP is that runner's own output, or that of its tests.
  if (sources.length + unread.length === 0) sources.push(await readPrintedTap(check));

  const reports = sources.flat();
  const notes = new Set([
    ...(named.length > 0 ? [] : unread.map(wordUnread)),
    ...reports.flatMap(({ flaw }) => flaw ?? []),
  ]);
  const tests = sources.flatMap(testsOf).map((test) => ({
    ...test,
    name: check.files.withoutPath(test.name),
    group: check.files.withoutPath(test.group),
  }));
  const isKnown = tests.length > 0 || (reports.length > 0 && notes.size === 0);
  return { tests: isKnown ? tests : null, notes: [...notes].slice(0, MOST_NOTES) };
}

function wordUnread({ name }: Runner): string {
  return `${name} ran, but its results could not be read. Have it write JUnit XML or TAP, and name the file with --test-report.`;
}
