import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { expect, onTestFinished } from "vitest";

const ROOT = join(import.meta.dirname, "../..");

/**
 * The simulation as a program, which runs several times as fast as under the test runner. With
 * `bug`, the text `was` in that source file is replaced first.
 */
export async function bundleSimulation(bug?: { file: string; was: string; becomes: string }) {
  mkdirSync(join(ROOT, "node_modules/.cache"), { recursive: true });
  const folder = mkdtempSync(join(ROOT, "node_modules/.cache/simulation-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const outfile = join(folder, "main.mjs");
  const plant = ({ path }) => {
    if (bug === undefined || path !== join(ROOT, bug.file)) return undefined;
    const source = readFileSync(path, "utf8");
    expect(source).toContain(bug.was);
    return { contents: source.replace(bug.was, bug.becomes), loader: "ts" };
  };
  await build({
    entryPoints: [join(import.meta.dirname, "main.ts")],
    outfile,
    bundle: true,
    platform: "node",
    format: "esm",
    external: ["@photostructure/sqlite", "yaml"],
    plugins: [{ name: "plant", setup: (hooks) => hooks.onLoad({ filter: /\.ts$/ }, plant) }],
  });
  return async (...args) => {
    const { stdout } = await promisify(execFile)(process.execPath, [outfile, ...args.map(String)]);
    return JSON.parse(stdout);
  };
}
