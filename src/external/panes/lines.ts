import { execFile } from "node:child_process";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { promisify } from "node:util";
import type { Environment } from "../../environment.ts";
import { REPLY_LIMIT_MS } from "./backend.ts";

export interface Program {
  file: string;
  args: string[];
  env: Environment;
}

/** The lines of a stream, kept from now on. */
export function linesOf(input: Readable): AsyncIterableIterator<string> {
  return createInterface({ input, crlfDelay: Infinity })[
    Symbol.asyncIterator
  ]() as AsyncIterableIterator<string>;
}

/** Undefined for a line that is not JSON. */
export function jsonOf(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

export async function outputOf(program: Program, signal?: AbortSignal): Promise<string> {
  const options = { env: program.env, signal, timeout: REPLY_LIMIT_MS };
  return (await promisify(execFile)(program.file, program.args, options)).stdout;
}
