import { spawnSync } from "node:child_process";
import type { Environment } from "../../environment.ts";
import { MusterError } from "../../errors.ts";
import { revealed } from "../../printable.ts";
import type { Workspace } from "../../views/api.ts";
import { withoutRedirects } from "../../workspace/git.ts";
import { EXIT } from "../exit.ts";
import { type Invocation, show } from "../invocation.ts";
import { INTERRUPTED } from "../open.ts";
import { workspaceOf } from "./path.ts";

export default async function shell(
  invocation: Invocation,
  _: object,
  task?: string,
): Promise<number> {
  const { env, json, stderr } = invocation;
  const workspace = await workspaceOf(invocation, task);
  if (workspace === INTERRUPTED) return EXIT.interrupted;
  stderr.lines([`You are in ${revealed(workspace.path)}`, "Type exit to leave."]);
  await stderr.flush();
  const program = env.SHELL || "/bin/sh";
  // While this waits, it heeds no signal, so Ctrl-C is the shell's alone.
  const { error } = spawnSync(program, {
    cwd: workspace.path,
    env: variablesOf(workspace, env),
    stdio: ["inherit", json ? process.stderr : "inherit", "inherit"],
  });
  if (error !== undefined) {
    const text = `Your shell, ${program}, did not start: ${error.message}. Set SHELL to one that does.`;
    throw new MusterError("failed", text);
  }
  stderr.lines([
    `You have left the workspace. \`muster resume ${workspace.run}\` goes on from it.`,
  ]);
  show(invocation, workspace, () => []);
  return EXIT.ok;
}

/**
 * The PATH stays the person's, or their prompt would run an agent's programs. It does run git, which
 * starts what `core.fsmonitor` names, and an agent that is still at work can set that again.
 */
function variablesOf({ run, task, path, variables }: Workspace, env: Environment): Environment {
  const settings = Number(env.GIT_CONFIG_COUNT) || 0;
  return {
    ...withoutRedirects(env),
    ...variables,
    PWD: path,
    MUSTER_WORKSPACE: `${run}/${task}`,
    GIT_CONFIG_COUNT: String(settings + 1),
    [`GIT_CONFIG_KEY_${settings}`]: "core.fsmonitor",
    [`GIT_CONFIG_VALUE_${settings}`]: "false",
  };
}
