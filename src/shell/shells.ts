import type { Environment } from "../environment.ts";
import { BashShell } from "./bash-shell.ts";
import { endMarked, markerName } from "./marked-processes.ts";
import type { Shells } from "./shell.ts";
import { commandVariables } from "./variables.ts";

export interface ShellsOptions {
  env: Environment;
  /** Variables that commands get although they would be withheld. */
  passEnv?: readonly string[];
}

export function createShells({ env, passEnv = [] }: ShellsOptions): Shells {
  const inherited = commandVariables(env, passEnv);
  return {
    open: (spec) => new BashShell(spec, inherited),
    endLeftovers: (owner) => endMarked(`${markerName(owner)}=`),
  };
}
