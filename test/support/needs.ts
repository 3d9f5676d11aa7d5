import { spawnSync } from "node:child_process";
import { appendFileSync } from "node:fs";
import { relative } from "node:path";
import { describe, expect, inject, test } from "vitest";

/** For each tool, a command that succeeds only where it works. */
const PROBES = {
  bubblewrap: "bwrap --unshare-pid --cap-drop ALL --ro-bind / / --dev /dev --proc /proc true",
  tmux: "tmux -V",
  zsh: "zsh --version",
  fish: "fish --version",
  postgres: "postgres --version || /usr/lib/postgresql/*/bin/postgres --version",
  pgbouncer: "PATH=$PATH:/usr/sbin pgbouncer --version",
  "ssh-keygen": "command -v ssh-keygen",
  openssl: "openssl version",
  chromium: "chromium --version",
  "python3-venv": "python3 -c 'import ensurepip, venv'",
  "python3-pytest": "/usr/bin/python3 -m pytest --version",
  "git-lfs": "git-lfs version",
  "git-crypt": "git-crypt --version",
  "git 2.46": 'IFS=:; for d in $PATH; do "$d/git" refs -h | grep -q migrate && exit; done; false',
  tmpfs: "unshare -rm mount -t tmpfs tmpfs .",
  make: "make --version",
  go: "go version",
  cargo: "cargo --version",
  maven: "mvn --version",
  gradle: "gradle --version",
  actionlint: "actionlint --version",
  gitea: "command -v gitea",
  gh: "command -v gh",
};

const works = (tool) => spawnSync("sh", ["-c", PROBES[tool]], { stdio: "ignore" }).status === 0;

/**
 * `const { describe, test } = needs("tmux")`: what they define runs only where all the tools work.
 * Elsewhere the run ends by naming what it left out, or fails if it was to leave out nothing.
 */
export function needs(...tools: (keyof typeof PROBES)[]) {
  const missing = tools.filter((tool) => !works(tool)).join(" and ");
  if (!missing) return { describe, test };
  if (process.env.CI === "true" && process.env.MUSTER_TEST_EVERYTHING === "1") {
    throw new Error(`These tests need ${missing}, and MUSTER_TEST_EVERYTHING leaves none out.`);
  }
  const file = relative(process.cwd(), expect.getState().testPath ?? "");
  appendFileSync(inject("leftOutFile"), `  ${file}: those that need ${missing}\n`);
  return { describe: describe.skip, test: test.skip };
}
