import { inspect } from "node:util";
import type { Environment } from "../environment.ts";
import { codeOf, MusterError, messageOf } from "../errors.ts";
import type { RunStatus } from "../views/views.ts";
import type { Output } from "./terminal/output.ts";
import { printable } from "./terminal/printable.ts";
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

function explain(error: unknown): string {
  if (error instanceof MusterError) return error.message;
  if (codeOf(error) === "ENOSPC") return "The disk is full. Free some space, then try again.";
  return `Unexpected error: ${messageOf(error)}\nSet MUSTER_DEBUG=1 to see where it came from.`;
}

/** Prints the error as one message, and gives the exit code that goes with it. */
export function reportError(error: unknown, stderr: Output, env: Environment): number {
  const message = `${stderr.style.red("muster:")} ${printable(explain(error))}`;
  stderr.lines(message.split("\n").flatMap((line) => wrap("", line, stderr)));
  if (env.MUSTER_DEBUG === "1") {
    stderr.lines([printable(inspect(error))]);
  }
  return error instanceof MusterError && error.kind === "input" ? EXIT.usage : EXIT.failed;
}
