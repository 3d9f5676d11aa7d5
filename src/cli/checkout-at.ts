import { spawnSync } from "node:child_process";
import { realpathSync } from "node:fs";
import type { Environment } from "../environment.ts";

/** `findCheckout` without the time that its imports take, and silent outside a repository. */
export function checkoutAt(cwd: string, env: Environment): string | undefined {
  const { status, stdout } = spawnSync("git", ["rev-parse", "--show-toplevel"], {
    cwd,
    env: { ...env, GIT_DIR: undefined, GIT_WORK_TREE: undefined },
    encoding: "utf8",
  });
  return status === 0 ? realpathSync.native(stdout.replace(/\n$/, "")) : undefined;
}
