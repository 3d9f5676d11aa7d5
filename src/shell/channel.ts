// What `muster task` and a supervisor say to each other: one JSON value each way, over a socket.
import { connect } from "node:net";
import { json } from "node:stream/consumers";
import type { Environment } from "../environment.ts";
import { MusterError, messageOf } from "../errors.ts";
import type { ToolResult } from "../model/history.ts";

export const MAX_REQUEST_BYTES = 8 * 1024 * 1024;

export interface TaskCommand {
  /** The tool's name, then its flags. */
  args: string[];
  stdin: string;
}

/** Lets the commands of a task's shell reach its agent's plan tools. */
export interface Channel {
  /**
   * The variables that a shell needs. Their token opens this owner's tools alone, until revoked.
   */
  grant(owner: string): Promise<Record<string, string>>;
  revoke(owner: string): void;
  /** Answers this owner's commands until `signal` aborts. */
  serve(
    owner: string,
    signal: AbortSignal,
    answer: (command: TaskCommand) => Promise<ToolResult>,
  ): void;
  close(): Promise<void>;
}

export async function callSupervisor(env: Environment, command: TaskCommand): Promise<ToolResult> {
  const { MUSTER_TASK_SOCKET: socket, MUSTER_TASK_PASS: token } = env;
  if (!socket || !token) {
    throw new MusterError(
      "input",
      "`muster task` works only in the shell of one of Muster's agents.",
    );
  }
  try {
    return (await json(connect(socket).end(JSON.stringify({ token, ...command })))) as ToolResult;
  } catch (cause) {
    throw new MusterError("failed", `The supervisor did not answer: ${messageOf(cause)}`, {
      cause,
    });
  }
}
