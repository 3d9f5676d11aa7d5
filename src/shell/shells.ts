import type { Environment } from "../environment.ts";
import { BashShell } from "./bash-shell.ts";
import { endMarked, markerName } from "./marked-processes.ts";
import { type SandboxSetting, usesSandbox } from "./sandbox.ts";
import type { Shells } from "./shell.ts";
import { type RunBounds, removeTemp, ShellSandbox, tempDirectoryOf } from "./shell-sandbox.ts";

export interface ShellsOptions {
  env: Environment;
  /** Variables that commands get although they would be withheld. */
  passEnv?: readonly string[];
  /** Without them there is no sandbox. */
  bounds?: RunBounds & SandboxSetting;
}

export function createShells({ env, passEnv = [], bounds }: ShellsOptions): Shells {
  return {
    open(spec) {
      const sandboxed = bounds && usesSandbox(bounds, env);
      const sandbox = sandboxed ? new ShellSandbox(bounds, spec, env) : undefined;
      return new BashShell(spec, { env, passEnv, sandbox });
    },
    async endLeftovers(owner) {
      await endMarked(`${markerName(owner)}=`);
      if (bounds) await removeTemp(tempDirectoryOf(bounds, owner));
    },
  };
}
