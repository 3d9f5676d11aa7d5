// Vitest's global set-up. Each run builds its own copy of the command, so two runs cannot collide.
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import dropCredentials from "./no-credentials.ts";

export default function setup(project) {
  dropCredentials();
  const { root } = project.config;
  // Under node_modules, the bundle finds the one package that it leaves out.
  const cache = join(root, "node_modules/.cache");
  mkdirSync(cache, { recursive: true });
  const folder = mkdtempSync(join(cache, "muster-"));
  copyFileSync(join(root, "package.json"), join(folder, "package.json"));
  const dist = join(folder, "dist");

  // A broken build fails only the tests that start the command.
  const build = () => {
    const args = [join(root, "scripts/build.mjs"), dist, "--quick"];
    const { status, stderr } = spawnSync(process.execPath, args, { encoding: "utf8" });
    const failure = stderr || `The build's exit code was ${status}.`;
    project.provide("build", status === 0 ? { cli: join(dist, "cli.js") } : { failure });
  };
  build();
  project.onTestsRerun(build);

  // `needs` adds a line for each tool that does not work here.
  const leftOutFile = join(folder, "left-out.txt");
  writeFileSync(leftOutFile, "");
  project.provide("leftOutFile", leftOutFile);

  return () => {
    const leftOut = [...new Set(readFileSync(leftOutFile, "utf8").split("\n"))].sort().join("\n");
    if (leftOut) process.stderr.write(`Tests were left out, for want of a tool:${leftOut}\n`);
    rmSync(folder, { recursive: true, force: true });
  };
}
