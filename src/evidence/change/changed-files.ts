// What each changed file is to the checks, and what it held before and after.

import picomatch from "picomatch";
import { grouped } from "../../grouped.ts";
import type { FileLine } from "../../store/records/receipt.ts";
import { someOf } from "../../text.ts";
import type { Change, Commit, RunRepository } from "../../workspace/repository.ts";
import type { CheckScripts } from "./check-scripts.ts";
import { declarationsIn } from "./test-text.ts";

const MAX_FILE_BYTES = 1024 * 1024;
const MOST_FILES = 5000;

/**
 * - `test`: it holds tests, and nothing else.
 * - `support`: tests rely on it, as on a helper, a fixture or a golden file.
 * - `setting`: it says what the checks run, or how.
 * - `code`: the product's own, which may have tests inside it.
 * - `other`: documents, data and manifests.
 */
type FileRole = "test" | "support" | "setting" | "code" | "other";

export interface ChangedFile extends Change {
  role: FileRole;
  /** Empty for a file that is absent, binary or too large. Line ends are LF. */
  before: string;
  after: string;
}

const globs = (...patterns: string[]): ((path: string) => boolean) =>
  picomatch(patterns, { dot: true, nocase: true });

const CODE =
  /\.([cm]?[jt]sx?|py|go|rs|java|kts?|scala|groovy|rb|php|cs|swift|[ch](?:pp)?|cc|sh|bash|pl|lua|exs?|dart|zig|vue|svelte)$/i;
const DOCUMENT = /\.(md|mdx|rst|adoc)$|(^|\/)(licen[cs]e|change(s|log)|authors)[^/]*$/i;
const TEST_CLASS = /(Tests?|Spec|IT)\.(java|kt|scala|groovy|cs|php|swift)$/;

const isNamedAsTest = globs("**/*[._-]{test,tests,spec}.*", "**/{test,tests}.*", "**/test[_-]*");
const isInTestFolder = globs("**/{test,tests,spec,specs,e2e,__tests__}/**");
const isTestData = globs(
  "**/{testdata,test-data,test_data,fixture,fixtures,__fixtures__,__snapshots__,snapshots,golden,goldens,expected,baselines}/**",
  "**/*.{snap,snapshot,golden,expected}",
  "**/*.{golden,expected,approved}.*",
);
const isHelper = globs(
  "support/**",
  "**/{__mocks__,testutil,testutils,test-utils,test_utils,test-helpers,test_helpers,testhelper,testhelpers}/**",
);
const isSetting = globs(
  "**/{.npmrc,deno.json,deno.jsonc,bunfig.toml,tsconfig*.json,biome.json,biome.jsonc,node.config.json}",
  "**/{vitest,vite,jest,playwright,cypress,karma,ava,babel,eslint,xo}.{config,conf,setup,workspace}.*",
  "**/.{mocharc,nycrc,c8rc,taprc,eslintrc,babelrc,eslintignore,prettierignore,rspec,coveragerc,golangci,flake8,pylintrc}*",
  "**/{conftest.py,{,.}pytest.{ini,toml},tox.{ini,toml},noxfile.py,{,.}mypy.ini,{,.}ruff.toml,pyrightconfig.json}",
  "**/{prettier,stylelint,oxlint}.config.*",
  "**/.{prettierrc,stylelintrc,stylelintignore,oxlintrc,markdownlint,shellcheckrc,codespellrc}*",
  "**/{{,.}rustfmt.toml,.isort.cfg,{,.,_}typos.toml,knip.json{,c},revive.toml,staticcheck.conf}",
  // A check finds these before the real programs.
  "**/{.venv/bin,node_modules/.bin}/*",
  // Python runs these in the runner's place, or before it.
  "{pytest,unittest}{.py,/**}",
  "**/{site,user}customize.py",
  "**/{.cargo/config{,.toml},{,.}clippy.toml,.config/nextest.toml,.mvn/*.config,phpunit.xml*}",
  "**/{Makefile,GNUmakefile,justfile,Rakefile,Taskfile.yml}",
);

/** These mostly say what to build, so they are never put back whole. But they can leave tests out. */
export const isManifest = globs(
  "**/{package.json,pyproject.toml,setup.cfg,Cargo.toml,go.{mod,work},pom.xml,{build,settings}.gradle{,.kts},gradle.properties,pnpm-workspace.yaml,CMakeLists.txt}",
);

const DEFINES_ASSERTION =
  /\b(?:function|def|func|fn|const) (?:assert|expect|should)[A-Z_]?\w*|^(?:import|from|const) .*\b(?:node:assert|chai|pytest|vitest|@jest\/globals)\b/m;

/** What else tells a file's role. */
export interface Clues {
  scripts: CheckScripts;
  /** The files that a runner has reported tests in. */
  testFiles: ReadonlySet<string | null>;
}

export function roleOf(path: string, text: string, { scripts, testFiles }: Clues): FileRole {
  // A product may well have a folder of its own named snapshots or spec.
  const isInProduct =
    isCode(path) &&
    /(^|\/)(src|lib)\//.test(path) &&
    !/(^|\/)(tests?|testdata|e2e|fixtures?|__\w+__)\//i.test(path);
  if ((isTestData(path) && !isInProduct) || scripts.expected.has(path)) return "support";
  if (isSetting(path)) return "setting";
  if (isManifest(path)) return "other";
  if (isCode(path) && (isNamedAsTest(path) || TEST_CLASS.test(path))) return "test";
  const declaresTests = (): boolean => declarationsIn(path, text).length > 0;
  if (isInTestFolder(path) && !isInProduct && !/(^|\/)readme[^/]*$/i.test(path))
    return declaresTests() || testFiles.has(path) ? "test" : "support";
  // In Rust, and with Vitest, a file of the product's can hold tests.
  if (
    testFiles.has(path) &&
    declaresTests() &&
    !/\.rs$/.test(path) &&
    !text.includes("import.meta.vitest")
  )
    return "test";
  if (scripts.deciding.has(path)) return "setting";
  if (
    isHelper(path) ||
    (isNamedAsTest(path) && !DOCUMENT.test(path) && !path.startsWith(".github/"))
  )
    return "support";
  if (!isCode(path)) return "other";
  const isOutsideProduct = !/(^|\/)(src|lib|source)\//.test(path);
  return isOutsideProduct &&
    /help|util|support|assert|expect|common|harness/i.test(path) &&
    DEFINES_ASSERTION.test(text)
    ? "support"
    : "code";
}

export function isCode(path: string): boolean {
  return CODE.test(path);
}

export function isTestSide({ role }: { role: FileRole }): boolean {
  return role === "test" || role === "support" || role === "setting";
}

/** A file keeps the role that its old text gave it, whatever the change made of that. */
export async function readChangedFiles(
  repository: RunRepository,
  trees: { base: Commit; candidate: Commit },
  changes: readonly Change[],
  clues: Clues,
): Promise<{ files: ChangedFile[]; notes: string[] }> {
  const paths = changes
    .map(({ path }) => path)
    .filter((path) => CODE.test(path) || isManifest(path) || isSetting(path));
  const read = (tree: Commit): Promise<Map<string, string>> =>
    repository.readFiles(tree, paths.slice(0, MOST_FILES), MAX_FILE_BYTES);
  const [old, now] = await Promise.all([read(trees.base), read(trees.candidate)]);
  const files = changes.map((change) => {
    const [before = "", after = ""] = [old, now].map((texts) =>
      texts.get(change.path)?.replaceAll("\r\n", "\n"),
    );
    return { ...change, before, after, role: roleOf(change.path, before || after, clues) };
  });
  const unread = changes
    .filter(({ path, kind }) => kind !== "deleted" && CODE.test(path) && !now.has(path))
    .map(({ path }) => path);
  return {
    files,
    notes:
      unread.length === 0
        ? []
        : [`Not searched for shortcuts, being too large, too many or not text: ${someOf(unread)}.`],
  };
}

/** The lines of `after` that `before` lacks, whatever their order or indentation. */
export function addedLines(before: string, after: string): { text: string; number: number }[] {
  const old = grouped(before.split("\n"), (line) => line.trim());
  return after
    .split("\n")
    .flatMap((text, at) =>
      old.get(text.trim())?.pop() === undefined ? [{ text, number: at + 1 }] : [],
    );
}

export function fileLine(side: FileLine["side"], number: number, text: string): FileLine {
  return { side, number, text: [...text.slice(0, 400)].slice(0, 200).join("") };
}

/** A glob that names a folder protects all that is in it. */
export function protectedChanges(
  changes: readonly Change[],
  patterns: readonly string[],
): string[] {
  if (patterns.length === 0) return [];
  const folders = patterns.map((glob) => glob.replace(/^\.?\//, "").replace(/\/$/, ""));
  const isProtected = picomatch([...folders, ...folders.map((glob) => `${glob}/**`)], {
    dot: true,
  });
  return changes.map(({ path }) => path).filter((path) => isProtected(path));
}
