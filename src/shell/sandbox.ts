// Whether commands run in a sandbox on this machine.
import { spawnSync } from "node:child_process";
import type { Environment } from "../environment.ts";
import { codeOf, MusterError } from "../errors.ts";
import { bubblewrap, OWN } from "./bubblewrap.ts";
import { sandboxExec } from "./sandbox-exec.ts";
import type { Argv } from "./shell.ts";
import { type View, viewOf } from "./view.ts";

export interface SandboxSetting {
  sandbox: "auto" | "on" | "off";
}

export const ON_MACOS = process.platform === "darwin";
export const SANDBOX_NAME = ON_MACOS ? "sandbox-exec" : "bubblewrap";

/** By the PATH that was searched. */
const problems = new Map<string | undefined, string | undefined>();

/** One line for the person if `auto` finds that no sandbox can start. Rejects if `on` does. */
export async function sandboxNotice(
  settings: SandboxSetting,
  env: Environment,
): Promise<string | undefined> {
  if (settings.sandbox === "off" || usesSandbox(settings, env)) return undefined;
  return `Commands run without a sandbox: ${problemOf(env)}`;
}

/** Throws if the setting is `on` and none can start. */
export function usesSandbox({ sandbox }: SandboxSetting, env: Environment): boolean {
  if (sandbox === "off") return false;
  const problem = problemOf(env);
  if (problem === undefined || sandbox === "auto") return problem === undefined;
  throw new MusterError(
    "input",
    `The sandbox is set to on, and none can start: ${problem} To run without one, give --sandbox off.`,
  );
}

/** The command line that confines a program to `view`. The program's own follows it. */
export function confining(view: View, emptyFile: string, directory: string): Argv {
  return ON_MACOS ? sandboxExec(view) : bubblewrap(view, emptyFile, directory);
}

function problemOf({ PATH }: Environment): string | undefined {
  if (!problems.has(PATH)) problems.set(PATH, probe(PATH));
  return problems.get(PATH);
}

function probe(PATH: string | undefined): string | undefined {
  const view = viewOf({ readable: [], writable: [], replaced: [], hidden: Object.keys(OWN) });
  const [program, ...args] = confining(view, "/dev/null", "/");
  const { status, error, stderr } = spawnSync(program, [...args, "/bin/sh", "-c", ":"], {
    env: { PATH },
    encoding: "utf8",
    timeout: 10_000,
  });
  if (status === 0) return undefined;
  if (codeOf(error) === "ENOENT") {
    return `${SANDBOX_NAME} is not installed. Install your system's ${SANDBOX_NAME} package.`;
  }
  const said = (error?.message ?? stderr).replace(/[\s\p{Cc}]+/gu, " ").trim();
  return `${SANDBOX_NAME} failed (${said || `exit code ${status}`}). See "Where no sandbox can start" in docs/security.md.`;
}
