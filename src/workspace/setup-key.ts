import { createHash } from "node:crypto";
import { realpath } from "node:fs/promises";
import { basename, delimiter, join } from "node:path";
import { statOf } from "./disk.ts";
import type { Git } from "./git.ts";
import { parsePackageJson } from "./infer.ts";
import type { Tree } from "./repository.ts";
import type { RunGit } from "./run-git.ts";
import { type Entry, listTree } from "./trees.ts";

const PLAIN_INSTALL = /^(npm (ci|install|i)|pnpm (install|i)|yarn( install)?)( --[\w=-]+)*$/;
const INSTALL_INPUTS =
  /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|yarn\.lock|\.(npmrc|yarnrc|yarnrc\.yml|pnpmfile\.cjs|nvmrc|node-version|tool-versions)|(patches|\.yarn)\/.*)$/;
const INSTALL_SCRIPTS = [
  "preinstall",
  "install",
  "postinstall",
  "prepublish",
  "preprepare",
  "prepare",
  "postprepare",
];
const SCRIPTS_THAT_READ_NO_SOURCE = /^(husky( install)?|patch-package|npx only-allow \w+)$/;

/** Names all that a setup's result depends on. */
export async function setupKey(
  run: RunGit,
  tree: Tree,
  command: string,
  copied: readonly string[],
): Promise<string> {
  const entries = await listTree(run.git, tree, "-r");
  const declared = entries.filter(({ path }) => INSTALL_INPUTS.test(path));
  const narrow = PLAIN_INSTALL.test(command) && !(await readsOtherFiles(run.git, declared));
  const copies = await Promise.all(
    copied.map(async (path) => [path, (await statOf(join(run.checkout.directory, path)))?.mtimeMs]),
  );
  const machine = [process.platform, process.arch, await findNode(run.env.PATH), run.env.NODE_ENV];
  const inputs = [command, machine, narrow ? declared : entries, copies];
  return createHash("sha256").update(JSON.stringify(inputs)).digest("hex");
}

/** An install script of the project's own, or a dependency on a local path, may read any file. */
async function readsOtherFiles(git: Git, entries: readonly Entry[]): Promise<boolean> {
  const manifests = entries.filter(({ path }) => basename(path) === "package.json");
  const input = manifests.map(({ id }) => `${id}\n`).join("");
  const all = await git.text(["cat-file", "--batch=@@@"], { input });
  return all.split(/^@@@\n\uFEFF?/m).some((text) => {
    const { scripts } = parsePackageJson(text);
    const run = INSTALL_SCRIPTS.flatMap((name) => scripts?.[name] ?? []);
    return (
      /"file:|"injected"|\.(tgz|tar\.gz)"/.test(text) ||
      run.some((script) => !SCRIPTS_THAT_READ_NO_SOURCE.test(String(script)))
    );
  });
}

/** Native modules are built for the Node that the PATH gives, which need not be Muster's. */
async function findNode(path = ""): Promise<string> {
  for (const folder of path.split(delimiter)) {
    const program = await realpath(join(folder, "node")).catch(() => undefined);
    if (program) return `${program} ${(await statOf(program))?.mtimeMs} ${process.version}`;
  }
  return process.version;
}
