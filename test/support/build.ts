// Vitest's global set-up. Each run builds its own copy of the command, so two runs cannot collide.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";

export default function setup(project) {
  const { root } = project.config;
  // Under node_modules, the bundle finds the one package that it leaves out.
  const cache = join(root, "node_modules/.cache");
  mkdirSync(cache, { recursive: true });
  const folder = mkdtempSync(join(cache, "muster-"));
  const dist = join(folder, "dist");
  const remove = () => rmSync(folder, { recursive: true, force: true });
  const build = () => {
    execFileSync(process.execPath, [join(root, "scripts/build.mjs"), dist, "--quick"]);
  };
  try {
    copyFileSync(join(root, "package.json"), join(folder, "package.json"));
    build();
  } catch (error) {
    remove();
    throw error;
  }
  project.provide("cli", join(dist, "cli.js"));
  project.onTestsRerun(build);
  return remove;
}
