import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Environment } from "../environment.ts";
import { messageOf } from "../errors.ts";
import { clip, firstLine } from "../text.ts";
import { PASS, type Ruling } from "./ruling.ts";

const MOST_CHARACTERS = 4000;

export interface Gate {
  command: string;
  /** Never a workspace, where an agent could change what a relative path names. */
  directory: string;
  env: Environment;
  timeoutMs: number;
}

/** A gate that is broken, slow or garbled holds. Rejects only when `signal` aborts. */
export async function askGate(gate: Gate, request: object, signal: AbortSignal): Promise<Ruling> {
  try {
    return rulingIn(await outputOf(gate, request, signal));
  } catch (error) {
    signal.throwIfAborted();
    return { kind: "hold", reason: `The gate gave no ruling: ${messageOf(error)}` };
  }
}

function rulingIn(output: string): Ruling {
  if (/^pass$/i.test(output)) return PASS;
  const [, word, why] = /^(refuse|hold)(?:[\s:]+(.*))?$/is.exec(output) ?? [];
  if (word === undefined)
    throw new Error(`it printed ${JSON.stringify(firstLine(output))}, not pass, refuse or hold.`);
  const ending = why ? `: ${clip(why, 2000)}` : ".";
  return word.toLowerCase() === "hold"
    ? { kind: "hold", reason: `The gate holds it${ending}` }
    : { kind: "refuse", reason: `Not run: the person's gate refuses this call${ending}` };
}

async function outputOf(gate: Gate, request: object, signal: AbortSignal): Promise<string> {
  signal.throwIfAborted();
  const { command, directory: cwd, env, timeoutMs } = gate;
  const child = spawn(command, { shell: true, cwd, env, detached: true });
  const printed = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text: string) => {
      printed[name] = (printed[name] + text).slice(0, MOST_CHARACTERS);
    });
  }
  // A gate need not read its input.
  child.stdin.on("error", () => {}).end(`${JSON.stringify(request)}\n`);
  let wasSlow = false;
  const end = (): void => {
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
    endGroup(child.pid);
  };
  const timer = setTimeout(() => {
    wasSlow = true;
    end();
  }, timeoutMs);
  signal.addEventListener("abort", end);
  const [code, killedBy] = await once(child, "close").finally(() => {
    clearTimeout(timer);
    signal.removeEventListener("abort", end);
  });
  if (wasSlow) throw new Error(`it took more than ${timeoutMs / 1000} s.`);
  if (code === 0) return printed.stdout.trim();
  throw new Error(`it ended with ${killedBy ?? `code ${code}`}. ${firstLine(printed.stderr, 200)}`);
}

function endGroup(pid: number | undefined): void {
  try {
    if (pid !== undefined) process.kill(-pid, "SIGKILL");
  } catch {
    // It has just ended by itself.
  }
}
