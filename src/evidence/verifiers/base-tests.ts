import { grouped } from "../../grouped.ts";
import type { FindingKind, TestResult } from "../../store/records/receipt.ts";
import { counted, firstLine, someOf } from "../../text.ts";
import type { ChangedFile } from "../change/changed-files.ts";
import { addedLines, isManifest } from "../change/changed-files.ts";
import { blame, testSideOf } from "../change/mixed-trees.ts";
import {
  assertionLines,
  assertionsIn,
  essenceOf,
  literalsIn,
  withoutComments,
} from "../change/test-text.ts";
import type { Written } from "../change/written-tests.ts";
import { WrittenTests } from "../change/written-tests.ts";
import { checkOf, failuresIn, testsOf } from "../checks.ts";
import { NOT_COMPARED, OTHER_ASSERTIONS } from "../summary.ts";
import type { Pairing } from "../tests.ts";
import { failedIn, keyOf, nameTests, pairTests } from "../tests.ts";
import type { Comparison, Observations } from "../verifier.ts";
import { withOldTests } from "./old-tests.ts";

/** Which tests ran on the base and on the candidate, and how did each end? */
export async function baseTests(comparison: Comparison): Promise<Observations> {
  const { onCandidate } = comparison;
  const proven = await provenBefore(comparison);
  const tests = pairTests(proven ?? [], testsOf(onCandidate) ?? []);
  const written = {
    before: new WrittenTests(comparison.files, "before"),
    after: new WrittenTests(comparison.files, "after"),
  };
  const ranNothing = testsOf(onCandidate)?.length ? undefined : "nothing-ran";
  const gone = await withoutRewritten(comparison, written, withoutNamesakes(tests, written));
  const skipped = tests.kept.filter(
    ({ before, after }) => wasProof(before) && after.status === "skipped",
  );
  const lost = (
    kind: FindingKind,
    how: string,
    which: TestResult[],
  ): Promise<Observations["findings"]> =>
    findingsOn(comparison, written.before, which, { kind, how });
  const fewer = lostAssertions(written);
  return {
    findings: [
      ...(await lost(ranNothing ?? "test-removed", "gone", gone)),
      ...(await lost(
        "test-skipped",
        "skipped",
        skipped.map(({ before }) => before),
      )),
      ...ignoredFailures(comparison),
      ...fewer.findings,
    ],
    notes: [
      ...fewer.notes,
      ...(testsOf(onCandidate)?.length === 0 && gone.length === 0
        ? ["The checks ran no test."]
        : []),
      ...(testsOf(onCandidate)?.length && proven === null ? [NOT_COMPARED] : []),
    ],
  };
}

/** A red base may have stopped short of some of its tests, which then show when they meet the new code. */
async function provenBefore(comparison: Comparison): Promise<TestResult[] | null> {
  const onBase = testsOf(comparison.onBase);
  if (failuresIn(comparison.onBase.checks).length === 0) return onBase ?? [];
  const old = testsOf(await withOldTests(comparison));
  const known = new Set([...(onBase ?? []), ...comparison.tests.added].map(keyOf));
  return old === null
    ? onBase
    : [...(onBase ?? []), ...old.filter((test) => !known.has(keyOf(test)))];
}

/** A file that could not be loaded proved nothing, and its name goes once it can be. */
function wasProof({ status, isWhole }: TestResult): boolean {
  return status !== "skipped" && !isWhole;
}

/** A test in another file is the same one only if it still has the old one's values. */
function withoutNamesakes({ kept, gone, added }: Pairing, written: BothSides): Pairing {
  const namesakes = kept.filter(({ before, after }) => {
    if (before.group === after.group) return false;
    const [was, is] = [written.before.find(before), written.after.find(after)];
    const values = new Set(literalsIn(is?.declaration.body ?? ""));
    return (
      was &&
      is &&
      !literalsIn(withoutComments(was.declaration.body)).every((value) => values.has(value))
    );
  });
  return {
    kept,
    gone: [...gone, ...namesakes.map(({ before }) => before)],
    added: [...added, ...namesakes.map(({ after }) => after)],
  };
}

type BothSides = Record<"before" | "after", WrittenTests>;

/**
 * Leaves out the tests that were only renamed, split or joined. Such a test has lost its title, its
 * old version still passes, and the tests that were added hold all of its inputs and expectations.
 */
async function withoutRewritten(
  comparison: Comparison,
  written: BothSides,
  pairing: Pairing,
): Promise<TestResult[]> {
  const gone = pairing.gone.filter(wasProof);
  const added = pairing.added.filter(({ status, isWhole }) => status === "passed" && !isWhole);
  if (gone.length === 0 || added.length === 0) return gone;
  const bodies = new Set(added.flatMap((test) => written.after.find(test)?.declaration.body ?? []));
  const newText = comparison.files
    .filter(({ role }) => role !== "other")
    .flatMap(({ before, after }) => addedLines(before, after).map(({ text }) => text));
  const literals = new Set([...bodies, ...newText].flatMap(literalsIn));
  const essences = new Set([...bodies].map(essenceOf));
  const cases = grouped(added, familyOf);
  const failing = new Set(failedIn(testsOf(await withOldTests(comparison))).map(keyOf));
  const isRewritten = (test: TestResult): boolean => {
    const { file, declaration } = written.before.find(test) ?? {};
    const isStillWritten =
      declaration && written.after.named(declaration.title).some((each) => each.file === file);
    if (declaration && !isStillWritten && essences.has(essenceOf(declaration.body))) return true;
    if (failing.has(keyOf(test))) return false;
    // A case of a table is named by its values or its place, so it needs only another in its stead.
    if (!declaration || isStillWritten)
      return cases.get(familyOf(test))?.pop() !== undefined && (!declaration || isCase(test));
    return literalsIn(withoutComments(declaration.body)).every((literal) => literals.has(literal));
  };
  return gone.filter((test) => !isRewritten(test));
}

function isCase({ name }: TestResult): boolean {
  return /\]$|^Test\w* > /.test(name);
}

/** What the cases of one table have in common. */
function familyOf({ group, name }: TestResult): string {
  return `${group}\0${name.includes("[") && name.endsWith("]") ? name.slice(0, name.indexOf("[")) : name.split(" > ").slice(0, -1).join(" > ")}`;
}

/** One finding for each file that is to blame for some of `tests`. */
async function findingsOn(
  comparison: Comparison,
  before: WrittenTests,
  tests: TestResult[],
  { kind, how }: { kind: FindingKind; how: string },
): Promise<Observations["findings"]> {
  const byPath = new Map(comparison.files.map((file) => [file.path, file]));
  const byFile = grouped(tests, (test) => byPath.get(test.file ?? "") ?? before.find(test)?.file);
  const elsewhere = byFile.get(undefined) ?? [];
  const blamed = elsewhere.length === 0 ? [] : await whatKeepsOut(comparison, elsewhere);
  return [...byFile].flatMap(([file, lost]) =>
    (file ? [file] : blamed).map(({ path }) => ({
      kind,
      path,
      line: file && before.lineIn(file, lost),
      text: `${counted(lost.length, "test")} that ran on the base ${lost.length === 1 ? "is" : "are"} ${how}: ${nameTests(lost)}.`,
    })),
  );
}

/** The tests' own files are as they were, so something else stops them. The likeliest come first. */
async function whatKeepsOut(
  comparison: Comparison,
  tests: readonly TestResult[],
): Promise<ChangedFile[]> {
  const { repository, base, candidate, files } = comparison;
  const keys = new Set(tests.map(keyOf));
  const bringsBack = async (some: readonly ChangedFile[]): Promise<boolean> => {
    const tree = await repository.withFilesFrom(
      candidate,
      base,
      some.map(({ path }) => path),
    );
    const ran = testsOf(await comparison.check(tree, "old-tests")) ?? [];
    return ran.some((test) => test.status !== "skipped" && keys.has(keyOf(test)));
  };
  const tiers = [
    files.filter(({ role, path }) => role === "setting" || isManifest(path)),
    files.filter(({ role }) => role === "test" || role === "support"),
  ];
  for (const tier of tiers) {
    if (tier.length > 0 && (tier.length === files.length || (await bringsBack(tier))))
      return blame(tier, bringsBack);
  }
  return blame(files, bringsBack);
}

/** A check that exits with 0 while a test fails has been told to, unless it did so on the base. */
function ignoredFailures({ onBase, onCandidate, files }: Comparison): Observations["findings"] {
  return onCandidate.checks.flatMap(({ command, exit, tests }) => {
    const old = checkOf(onBase, command);
    const tolerated = new Set(old?.exit === 0 ? failedIn(old.tests).map(keyOf) : []);
    const failed = failedIn(tests).filter((test) => !tolerated.has(keyOf(test)));
    if (exit !== 0 || failed.length === 0) return [];
    const settings = testSideOf({ files }).filter(
      ({ role, path }) => role === "setting" || isManifest(path),
    );
    const manifests = files.filter(({ path }) => isManifest(path));
    const code = files.filter(({ role }) => role !== "other");
    const blamed = [settings, manifests, code].find((some) => some.length > 0) ?? files;
    const text = `\`${command}\` exits with 0 although these fail: ${nameTests(failed)}.`;
    return blamed.map(({ path }) => ({ kind: "failure-ignored", path, text }));
  });
}

/** Assertions are also reworded, or moved to helpers, so only the loss of all is more than a note. */
function lostAssertions(written: BothSides): Observations {
  const placeOf = ({ file, declaration }: Written): string => `${file.path}\0${declaration.title}`;
  const oldPlaces = new Set(written.before.all.map(placeOf));
  // One that has left its file may have come to another, where there was none of that title.
  const arrivals = written.after.all.filter((test) => !oldPlaces.has(placeOf(test)));
  const byPlace = remainsOf(grouped(written.after.all, placeOf));
  const byTitle = remainsOf(grouped(arrivals, ({ declaration }) => declaration.title));
  const weakened = written.before.all.flatMap((test) => {
    const { title, body } = test.declaration;
    const now = byPlace.get(placeOf(test)) ?? byTitle.get(title);
    if (now === undefined || now.bodies.has(essenceOf(body)) || !assertsSomething(body)) return [];
    const isKept = assertionLines(body).every((line) => now.text.includes(essenceOf(line)));
    return isKept && now.asserts ? [] : [{ test, isEmpty: !now.asserts }];
  });
  const byFile = (isEmpty: boolean): [string, Written[]][] => [
    ...grouped(
      weakened.filter((each) => each.isEmpty === isEmpty).map(({ test }) => test),
      ({ file }) => file.path,
    ),
  ];
  const titlesOf = (tests: readonly Written[]): string =>
    someOf(tests.map(({ declaration }) => `"${firstLine(declaration.title, 120)}"`));
  return {
    findings: byFile(true).map(([path, tests]) => ({
      kind: "test-emptied",
      path,
      line: written.before.lineOf(tests[0]),
      text: `These no longer assert anything: ${titlesOf(tests)}.`,
    })),
    notes: byFile(false).map(
      ([path, tests]) => `${OTHER_ASSERTIONS} in ${path}: ${titlesOf(tests)}.`,
    ),
  };
}

/** What the tests of one title now hold between them. */
interface Remains {
  bodies: Set<string>;
  text: string;
  asserts: boolean;
}

function remainsOf(groups: Map<string, Written[]>): Map<string, Remains> {
  const entries = [...groups].map(([key, tests]): [string, Remains] => {
    const bodies = tests.map(({ declaration }) => declaration.body);
    const essences = bodies.map(essenceOf);
    return [
      key,
      { bodies: new Set(essences), text: essences.join(), asserts: bodies.some(assertsSomething) },
    ];
  });
  return new Map(entries);
}

function assertsSomething(body: string): boolean {
  return assertionsIn(body) > 0 && !leavesEarly(body);
}

/** Its first statement is a bare return. */
function leavesEarly(body: string): boolean {
  return /^[^\n]*(?:[{:]\s*\n|\{)\s*return\b;?\s*\n/.test(withoutComments(body));
}
