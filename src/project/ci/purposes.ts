// What a command of CI's is for, judged by the programs that it reaches and by what they are asked.

import { posix } from "node:path";
import { type Call, MAX_CALLS } from "../calls/calls.ts";
import { operandsOf } from "../calls/shell-source.ts";
import { DEPLOYS, OTHER_TOOLCHAIN, OWN_ENVIRONMENTS } from "./job.ts";

export type Purpose =
  /** Says or sets something that no check depends on. */
  | { kind: "idle" }
  | { kind: "install" }
  /** Makes a file or a folder for the commands after it. */
  | { kind: "prepare" }
  /** `isNeeded` if the commands after it count on what it does. */
  | { kind: "other"; reason: string; isNeeded?: boolean }
  | { kind: "check" }
  | { kind: "unknown" };

export const CHANGES_CHECKOUT: Purpose = needed("changes the checkout");

/** Each pattern is matched against the start of a call's name and arguments, joined by spaces. */
const starts = (...patterns: string[]): RegExp => new RegExp(`^(?:${patterns.join("|")})(?: |$)`);
const JVM = "(?:mvnw?|gradlew?)";
const NODE = "(?:npm|pnpm|yarn|bun)";
const ANY = "(?: \\S+)*";

const IDLE = starts(
  "echo|printf|ls|pwd|cat|tree|date|sleep|which|whoami|uname|nproc|free|df|du|lscpu|printenv|locale",
  "set|shopt|ulimit|umask|chmod|true|false|exit|:|source|\\.|unset|trap|command|type|head|tail|tee",
  "\\S+ (?:--version|-version|-V|-vV|-VV|version|--help)$|(?:node|npm|yarn|pnpm|mvn|ruby) -v$|env$",
  `git (?:config|log|show|fetch|submodule|lfs|rev-parse|describe|branch)|go env|rustup show|rustc`,
  `(?:${NODE}|pip|poetry|uv|uv pip) (?:config|cache|store|ls|list|freeze|show|info|env)`,
  "cargo (?:tree|metadata|clean)|go list|\\[|test|cd|export",
);
const PREPARES = starts("mkdir|touch|cp");
const CHANGES = starts(
  "rm|mv|ln|sed|patch|tar|unzip|perl|git (?:checkout|clone|apply|reset|merge)",
);

const CHANGES_DEPENDENCIES = starts(
  `${NODE}${ANY} (?:add|remove|rm|uninstall|up|update|upgrade|link|pkg)`,
  "npm (?:i|install)(?: -(?!g|-global)\\S+)* [^-\\s]\\S*@\\S+$",
  "cargo(?: \\+\\S+)? (?:update|add|remove|generate-lockfile)|go (?:get -u|mod (?:tidy|edit))",
  "(?:uv|poetry) (?:add|remove|update)|uv lock --upgrade",
  `rustup (?:default|override)${ANY} (?:nightly|beta)\\S*`,
);
const INSTALLS = starts(
  `${NODE}(?: -\\S+(?: (?!run )[^-\\s]\\S*)?)* (?:i|ci|install|rebuild|global)|yarn(?: --\\S+(?: \\d+)?)*$|yarn set`,
  "corepack (?:enable|prepare|install|use)|nvm|lerna bootstrap|playwright install\\S*",
  "(?:pip|pipx|uv pip|uv tool|uv python|poetry|pdm|pipenv|conda|mamba|gem|bundle|composer) (?:-\\S+ )*(?:install|uninstall|sync|self|inject)",
  "uv (?:sync|venv)|venv|virtualenv|ensurepip|python setup.py (?:install|develop)",
  "go (?:install|get|mod download)|cargo(?: \\+\\S+)? (?:install|binstall|fetch)|rustup",
  "sudo|su|useradd|chown|apt|apt-get|apk|yum|dnf|pacman|brew|choco|snap|dpkg|curl|wget|mise install|asdf",
  `mvnw?${ANY} dependency:(?:go-offline|resolve)`,
);
/** A project's own script may do these before its tests, and they change nothing. */
const HARMLESS_INSTALLS = starts("go mod download|go get|cargo fetch|uv sync");

const REASONS: [reason: string, pattern: RegExp][] = [
  [
    DEPLOYS,
    starts(
      `(?:${NODE}|cargo|uv|poetry|flit|hatch|lerna|changeset|jsr|vsce|pkg-pr-new|gem)${ANY} (?:publish|push)`,
      "twine|semantic-release|release-it|goreleaser|gh-pages|vercel|netlify|firebase|wrangler deploy",
      "git (?:push|commit|tag)|gh|glab|aws|gcloud|az|kubectl|helm|terraform|ssh|scp|rsync|heroku",
      `${JVM}${ANY} \\S*(?:deploy|publish|release:|jib)\\S*`,
    ),
  ],
  [
    "uploads a report",
    starts(
      "codecov\\S*|coveralls|goveralls|sonar-scanner|chromatic|danger",
      `${JVM}${ANY} \\S*(?:sonar|coveralls)\\S*`,
    ),
  ],
  ["needs containers", starts("docker|docker-compose|podman|buildah|cross|kind|earthly")],
  ["needs a browser", starts("playwright|cypress|karma|wdio|ng (?:test|e2e)")],
  [OWN_ENVIRONMENTS, starts("tox|nox|pre-commit|prek|hatch (?:run|test)|cibuildwheel")],
  [
    "asks an outside service",
    starts(
      `(?:${NODE}|cargo) (?:audit|outdated|deny|semver-checks)|govulncheck|pip-audit|safety|snyk|lychee`,
    ),
  ],
  [
    "is a benchmark, or fuzzes",
    starts(
      `go test${ANY} -(?:bench|fuzz)(?:=\\S*)?|(?:cargo|vitest) (?:bench|fuzz|mutants)|pytest${ANY} --codspeed`,
    ),
  ],
  [
    "builds the docs",
    starts(
      "sphinx-build|sphinx|mkdocs|mdbook|cargo (?:doc|docs-rs)",
      `${JVM}(?: -\\S+)* (?:site|javadoc)\\S*`,
    ),
  ],
  [OTHER_TOOLCHAIN, starts(`cargo \\+\\S+|cargo miri|cargo${ANY} (?:-Z\\S*|--target(?:=\\S+)?)`)],
  ["runs only a share of the tests", starts(`\\S+${ANY} --(?:shard|partition|splits)(?:=\\S*)?`)],
  [
    "looks at git's own state",
    starts(`git(?: -\\S+)* (?:diff|diff-index|status)|commitlint|changeset status`),
  ],
];
const REWRITES = starts(
  `(?:prettier|biome|eslint|oxlint|ruff|stylelint)${ANY} --(?:write|fix)|(?:gofmt|prettier|goimports)${ANY} -w`,
  "(?:cargo fmt|ruff format|black|isort)(?!.* (?:--check|--diff|-c))|go fmt",
);
const REPORTS = starts(
  "coverage (?:report|xml|html|json|lcov|combine)|(?:nyc|c8) (?:report|merge)|go tool cover",
  "lcov|genhtml|grcov|gocover-cobertura|deno coverage",
);
const PACKS = starts(
  `(?:uv|poetry|flit|hatch) build|build|python setup.py \\w*dist\\w*|${NODE} pack|cargo package|cargo build${ANY} --release`,
);
const SERVICES = starts(
  "service|systemctl|redis-server|mongod|pg_ctl|psql|mysql|Xvfb|tmux|wait-on",
  `docker\\S*${ANY} (?:up|run -d)`,
);

const CHECKERS = starts(
  "tsc|vue-tsc|prettier|biome|xo|standard|tsd|knip|deno (?:test|lint|check|fmt)",
  "ruff|flake8|pyflakes|pycodestyle|pydocstyle|black|isort|mypy|pyright|ty|bandit",
  "go (?:vet|build|mod verify)|gofmt|gofumpt|goimports|revive",
  "cargo (?:build|check|clippy|fmt|test|nextest)|rustfmt|make(?: -\\S+)*$",
  `${JVM}${ANY} (?!-)\\S*(?:[cC]ompile|[cC]heck|[lL]int|assemble|build|package|install|verify)\\S*`,
  "[\\w-]*(?:lint|check|test)[\\w-]*|shfmt|codespell|typos|bats",
  "cmake(?!.* --install)|ninja(?!.* install)|meson (?:setup|compile|test)|\\./configure",
  "(?:dotnet|mix|swift|zig|dart|flutter) (?:build|test)",
);
/** These start a checker, or pick its files, or pass on what it prints. */
const AROUND_CHECKS = starts(
  "(?:uv|poetry|pdm|pipenv) run|uvx|npx|bunx|(?:npm|pnpm|yarn) exec|env|cross-env|time|timeout|nyc|c8",
  `(?:python|coverage run)${ANY} -m|(?:ba)?sh -\\w*c|xargs|find|grep|diff|wc|sort|git ls-files`,
);
const CHECK_NAMES =
  /test|spec|lint|check|verify|valid|vet|type|fmt|format|style|cover|\b(ci|all)\b/i;
const BUILD_NAMES = /build|compile|gen(erate)?\b/;

/** What the names of jobs, scripts and targets give away. */
const NAMED: [reason: string, words: RegExp][] = [
  [DEPLOYS, /^(?!.* (tests?|lint|ci) ).* (deploy\w*|publish\w*|release|upload|pages) /],
  [
    "is a benchmark, or fuzzes",
    / (bench|benche?s|benchmarks?|codspeed|perf|performance|\w*fuzz\w*) /,
  ],
  ["builds the docs", /^(?!.* tests? ).* (docs?|documentation|website|storybook) /],
  ["tests from end to end", / (e2e|browsers?|playwright|cypress) /],
  ["asks an outside service", / (codeql|audit|vulncheck|outdated) /],
  [OTHER_TOOLCHAIN, / (nightly|miri|cross|[atm]san|sanitizers?|wasm\w*) /],
  ["rewrites files", / (autofix|fix) /],
  ["installs as it runs", /^ (un)?install $/],
];

const RUNNERS: Record<string, RegExp> = {
  node: starts(
    `vitest|jest|_?mocha|ava|tap|tape|uvu|borp|jasmine|bun test|(?:node|tsx)${ANY} --test|(?:react-scripts|vue-cli-service) test\\S*`,
  ),
  python: starts("pytest|py\\.test|unittest|nose2|python \\S*manage.py test"),
  go: starts("(?:go|richgo) test|gotestsum"),
  rust: starts("cargo (?:test|t)(?!.* --(?:no-run|doc))"),
  java: starts(
    `mvnw?(?!.* -D ?(?:skipTests|maven.test.skip)(?!=false))${ANY} (?:test|verify|package|install)`,
    `gradlew?(?!.* -x test)${ANY} (?:\\S*:)?(?:\\w*[tT]est|check|build)`,
  ),
};

/** Longer lines hold nothing that the patterns look for, and would make them slow. */
const MAX_WORDS = 30;

/** `calls` are all that one statement reaches. */
export function purposeOf(calls: readonly Call[]): Purpose {
  const written = calls.filter(({ isWritten }) => isWritten);
  const acting = written.filter((call) => !has(IDLE, [call]));
  if (has(SERVICES, written)) return needed("starts or uses a service");
  if (has(CHANGES_DEPENDENCIES, written)) return needed("changes dependencies or the toolchain");
  if (acting.length === 0) return { kind: "idle" };
  if (has(INSTALLS, written)) return { kind: "install" };
  if (has(CHANGES, written)) return CHANGES_CHECKOUT;
  if (acting.every(isPreparation)) return { kind: "prepare" };
  const reason = reasonAgainst(calls, written);
  if (reason !== undefined) return { kind: "other", reason };
  const own = acting.filter((call) => !has(AROUND_CHECKS, [call]));
  const isCheck = own.length > 0 ? own.every(isChecker) : testsRunBy(calls).length > 0;
  return { kind: isCheck ? "check" : "unknown" };
}

function needed(reason: string): Purpose {
  return { kind: "other", reason, isNeeded: true };
}

function reasonAgainst(calls: readonly Call[], written: readonly Call[]): string | undefined {
  const reason =
    REASONS.find(([, pattern]) => has(pattern, calls))?.[0] ??
    written.flatMap(namesIn).map(reasonInName).find(Boolean);
  if (reason !== undefined) return reason;
  if (calls.length >= MAX_CALLS) return "runs too many commands to judge";
  if (has(PACKS, written)) return "builds a package";
  const others = calls.filter((call) => !has(HARMLESS_INSTALLS, [call]));
  if (has(INSTALLS, others) || has(CHANGES_DEPENDENCIES, others)) return "installs as it runs";
  // As a part of a build or of the tests, the rest do no harm.
  if (isBuild(calls) || testsRunBy(calls).length > 0) return undefined;
  if (has(REWRITES, calls)) return "rewrites files";
  return has(REPORTS, calls) ? "only reports" : undefined;
}

function isPreparation(call: Call): boolean {
  return has(PREPARES, [call]) && !call.args.some((word) => /^[/~]|\.\./.test(word));
}

/** CI may do anything to its own machine, so only what is known to check is run on a person's. */
function isChecker(call: Call): boolean {
  const isScript = call.tasks.length > 0 && call.name !== "make";
  const isRunner = Object.values(RUNNERS).some((runner) => has(runner, [call]));
  const isNamed = namesIn(call).some((name) => CHECK_NAMES.test(name) || BUILD_NAMES.test(name));
  return isScript || isRunner || isNamed || call.search === "packages" || has(CHECKERS, [call]);
}

/** The languages whose tests these run. */
export function testsRunBy(calls: readonly Call[]): string[] {
  const known = Object.entries(RUNNERS).filter(([, runner]) => has(runner, calls));
  if (known.length > 0) return known.map(([language]) => language);
  const [tester] = calls.filter(({ tasks }) => tasks.includes("test"));
  return tester === undefined ? [] : [tester.name === "make" ? "make" : "node"];
}

/** Why a workflow, a job, a script or a target of this name is no check. */
export function reasonInName(name: string): string | undefined {
  const words = name
    .slice(0, 200)
    .replace(/([a-z])([A-Z][a-z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z\d]+/);
  return NAMED.find(([, pattern]) => pattern.test(` ${words.join(" ")} `))?.[0];
}

/** Whether a statement looks like one that makes what later ones use. */
export function isBuild(calls: readonly Call[]): boolean {
  return calls.some(
    (call) => call.isWritten && namesIn(call).some((name) => BUILD_NAMES.test(name)),
  );
}

function namesIn({ name, args, tasks }: Call): string[] {
  const runsFile = /^(node|tsx|python|(ba)?sh)$/.test(name) && !args.includes("-m");
  const files = name.includes("/")
    ? [posix.basename(name)]
    : runsFile
      ? operandsOf(args).slice(0, 1)
      : [];
  return [...tasks, ...files];
}

function has(pattern: RegExp, calls: readonly Call[]): boolean {
  return calls.some((call) => pattern.test(lineOf(call)));
}

function lineOf({ name, args }: Call): string {
  return [
    name,
    ...args.slice(0, MAX_WORDS).map((word) => word.slice(0, 200).replace(/\s/g, "_")),
  ].join(" ");
}
