// How a server is started. Its entry has paths in the checkout, which are moved to the workspace.

import { existsSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import type { Environment } from "../environment.ts";
import type { Argv, Launch, Shell } from "../shell/shell.ts";
import { commandVariables } from "../shell/variables.ts";
import type { ProgramServer } from "./config.ts";

const SCRIPT = /\.([cm]?[jt]s|py|sh|rb|php|jar)$/;
const IN_FOLDER = 'cd "$1" && shift && exec "$@"';

export interface Places {
  shell: Shell;
  checkout: string;
  /** Outside the workspace, and readable by the agent. */
  outputFolder: string;
  /** The folder of the file that names the servers. */
  configFolder: string;
}

interface ServerLaunch extends Launch {
  isSandboxed: boolean;
  /** Whether an argument names a folder to work on. */
  namesFolder: boolean;
}

export async function launchOf(server: ProgramServer, places: Places): Promise<ServerLaunch> {
  const { shell, checkout } = places;
  const from = resolve(checkout, server.cwd ?? ".");
  const cwd = inWorkspace(from, places);
  // With no `cwd`, a relative path may also be meant from the file's own folder.
  const folders = server.cwd === undefined ? [places.configFolder, from] : [from];
  const place = (word: string, isCode: boolean): string =>
    isCode ? placeCode(word, folders, places) : placeArgument(word, folders, places);
  const command = server.command.includes("/") ? place(server.command, true) : server.command;
  const args = server.args.map((arg) => place(arg, SCRIPT.test(arg)));

  // Agents can change the project's code, so running that outside would be a way out for them.
  const isProjectCode = [command, ...args.filter((arg) => SCRIPT.test(arg))].some(
    (path) => isInside(path, shell.directory) || isInside(path, checkout),
  );
  const isSandboxed = shell.sandboxed && (server.sandboxEnabled ?? isProjectCode);
  const argv: Argv = ["/bin/sh", "-c", IN_FOLDER, "sh", cwd, command, ...args];
  const launch = await shell.launchOf({ argv, isOutsideSandbox: !isSandboxed });
  const tidy = {
    // Otherwise each page that Playwright's server looks at would land as a file of the work.
    ...(!isSandboxed && { PLAYWRIGHT_MCP_OUTPUT_DIR: places.outputFolder }),
    ...(isProjectCode && { PYTHONDONTWRITEBYTECODE: "1" }),
  };
  return {
    ...launch,
    env: { ...tidy, ...variablesOf(server, launch.env, places) },
    isSandboxed,
    namesFolder: args.some((arg) => arg !== "" && isFolder(resolve(cwd, arg))),
  };
}

/** What `pass_env` lets through is for commands. A server gets only the keys that its entry names. */
function variablesOf(server: ProgramServer, ofShell: Environment, places: Places): Environment {
  const own = Object.entries(server.env).map(([name, value]) => [
    name,
    value && inWorkspace(value, places),
  ]);
  return { ...commandVariables(ofShell, []), ...Object.fromEntries(own) };
}

/** Code that the workspace lacks, such as an ignored build, is run from where it is. */
function placeCode(word: string, folders: readonly string[], places: Places): string {
  const paths = folders.map((folder) => resolve(folder, word));
  const found = paths.flatMap((path) => [inWorkspace(path, places), path]).find(isFile);
  return found ?? inWorkspace(word, places);
}

/** Any other file may be written, so it is never the checkout's, even if only that has it. */
function placeArgument(word: string, [folder = "/"]: readonly string[], places: Places): string {
  const path = resolve(folder, word);
  const isPath = /[./]/.test(word) && path !== folder && !isAbsolute(word);
  return inWorkspace(isPath && existsSync(path) ? path : word, places);
}

/** Also moves a path that is only a part of `text`, as in `--repo=PATH` or `sqlite:///PATH`. */
function inWorkspace(text: string, { checkout, shell }: Places): string {
  const real = isAbsolute(text) && existsSync(text) ? realpathSync(text) : text;
  const isLinkedIn = isInside(real, checkout) && !isInside(text, checkout);
  const escaped = checkout.replace(/[^\w/]/g, "\\$&");
  const mention = new RegExp(`(?<![\\w.])${escaped}(?![^/:,;"'\\s])`, "g");
  return (isLinkedIn ? real : text).replace(mention, () => shell.directory);
}

function isInside(path: string, folder: string): boolean {
  return `${path}/`.startsWith(`${folder}/`);
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}
