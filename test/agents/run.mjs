// `npm run test:agents [NAME...] [-- VITEST FLAGS]`: installs the agent programs that the named
// test files need, then runs those files where only loopback exists and the environment is empty.
import { spawnSync } from "node:child_process";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { install, NAMES } from "./programs.mjs";

/** For each test file, the programs that it runs. */
const NEEDS = {
  ...Object.fromEntries(NAMES.map((name) => [name, [name]])),
  pane: ["claude", "codex"],
  tries: ["claude", "codex"],
};

function refuse(message) {
  console.error(message);
  process.exit(2);
}

const args = process.argv.slice(2);
const firstFlag = args.findIndex((arg) => arg.startsWith("-"));
const flags = firstFlag < 0 ? [] : args.splice(firstFlag);
const files = args.length > 0 ? args : Object.keys(NEEDS);
const unknown = files.find((file) => !Object.hasOwn(NEEDS, file));
if (unknown) refuse(`There are no tests for "${unknown}". Name any of: ${Object.keys(NEEDS)}.`);
if (process.platform !== "linux") refuse("These tests need Linux, for its namespaces.");

const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "muster-test-agents");
for (const name of new Set(files.flatMap((file) => NEEDS[file]))) install(name, cache);

const root = fileURLToPath(new URL("../..", import.meta.url));
const namespaces = ["--net", "--pid", "--fork", "--mount-proc", "--kill-child"];
if (process.getuid() !== 0) namespaces.push("--map-root-user");
// The shell stays as process 1, to reap orphans.
const init = ["sh", "-c", 'ip link set lo up && "$@"; exit $?', "sh"];
const vitest = [
  process.execPath,
  "node_modules/vitest/vitest.mjs",
  "run",
  "--config=test/agents/vitest.config.ts",
  ...files.map((file) => `test/agents/${file}.test.ts`),
  ...flags,
];
const { status, error } = spawnSync("unshare", [...namespaces, ...init, ...vitest], {
  cwd: root,
  stdio: "inherit",
  env: {
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin:/usr/sbin:/sbin`,
    LANG: "C.UTF-8",
    ...(!process.stdout.isTTY && { NO_COLOR: "1" }),
    AGENT_PROGRAMS: cache,
  },
});
if (error) refuse(`Could not run unshare, which is part of util-linux: ${error.message}`);
process.exit(status ?? 1);
