// npm's `prepare` script: it builds after `npm ci`, before `npm pack`, and in an install from git.
//
// To install from git, npm 10 and 11 run a second `npm install` in a temporary clone. That one
// inherits `--global`, so it installs no build tools, and it replaces the half-installed package
// with a link to the clone, which is about to be deleted. Both are put right here.
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";

const { env } = process;
const root = process.cwd();

function installLocked(folder, ...which) {
  const flags = ["--global=false", "--ignore-scripts", "--no-audit", "--no-fund"];
  execFileSync("npm", ["ci", "--prefix", folder, ...which, ...flags], {
    stdio: ["ignore", process.stderr, process.stderr],
  });
}

function replaceLinkToClone() {
  const installed = join(env.npm_config_global_prefix, "lib/node_modules", env.npm_package_name);
  if (!existsSync(installed) || realpathSync(installed) !== root) return;
  unlinkSync(installed);
  mkdirSync(installed);
  const manifests = ["package.json", "package-lock.json"];
  for (const name of manifests) copyFileSync(name, join(installed, name));
  installLocked(installed, "--include=prod", "--omit=dev");
  for (const name of manifests) unlinkSync(join(installed, name));
}

// Only the second `npm install` has this variable.
if (env._PACOTE_NO_PREPARE_) replaceLinkToClone();
if (!existsSync("node_modules/esbuild")) installLocked(root, "--include=dev");
await import("./build.mjs");
