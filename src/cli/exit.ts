import { inspect } from "node:util";
import type { Environment } from "../environment.ts";
import { MusterError, messageOf } from "../errors.ts";
import { faultBehind } from "../machine-faults.ts";
import { printable } from "../printable.ts";
import { homeOf } from "../settings/home.ts";
import type { RunStatus } from "../views/views.ts";
import type { Output } from "./terminal/output.ts";
import { wrap } from "./terminal/wrap.ts";

export const EXIT = { ok: 0, failed: 1, usage: 2, limited: 3, waiting: 4, interrupted: 130 };

export const EXIT_OF_RUN: Record<RunStatus, number> = {
  running: EXIT.ok,
  done: EXIT.ok,
  failed: EXIT.failed,
  stopped: EXIT.failed,
  limited: EXIT.limited,
  waiting: EXIT.waiting,
  interrupted: EXIT.interrupted,
};

function explain(error: unknown, env: Environment): string {
  const known = error instanceof MusterError ? error : faultBehind(error, homeOf(env));
  if (known !== undefined) return known.message;
  return `Unexpected error: ${messageOf(error)}\nSet MUSTER_DEBUG=1 to see where it came from.`;
}

/** Prints the error as one message, and gives the exit code that goes with it. */
export function reportError(error: unknown, stderr: Output, env: Environment): number {
  const message = `${stderr.style.red("muster:")} ${printable(explain(error, env))}`;
  stderr.lines(message.split("\n").flatMap((line) => wrap("", line, stderr)));
  if (env.MUSTER_DEBUG === "1") {
    stderr.lines([printable(inspect(error))]);
  }
  return error instanceof MusterError && error.kind === "input" ? EXIT.usage : EXIT.failed;
}
