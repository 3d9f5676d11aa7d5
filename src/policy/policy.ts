import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Environment } from "../environment.ts";
import { messageOf } from "../errors.ts";
import type { Settings } from "../settings/settings.ts";
import { cacheVariables } from "../shell/cache-variables.ts";
import { dotlessPathOf } from "../shell/dotless-path.ts";
import { commandVariables } from "../shell/variables.ts";
import { clip, firstLine } from "../text.ts";
import { holdOf } from "./hold.ts";
import { type Call, type Caller, PASS, type Policy, type Ruling } from "./ruling.ts";

const GATE_TIMEOUT_MS = 10_000;

type PolicySettings = Pick<Settings, "hold" | "gate" | "unattended" | "pass_env">;

/** The strictest of the floor, `hold` and `gate` wins. */
export function createPolicy(env: Environment, settings: PolicySettings): Policy {
  return {
    async ruleOn(call, caller, signal) {
      const own = await ownRuling(call, caller, env, settings);
      if (own.kind === "refuse") return own;
      const gated = await gateRuling(call, caller, env, settings, signal);
      const ruling = gated.kind === "pass" ? own : gated;
      if (ruling.kind !== "hold" || !settings.unattended) return ruling;
      const advice = "Do without it, and say so in your report.";
      const reason = `Denied: this call needs permission, and the run is unattended. ${ruling.reason} ${advice}`;
      return { kind: "refuse", reason };
    },
  };
}

async function ownRuling(
  { tool, command, readsOnly }: Call,
  caller: Caller,
  env: Environment,
  { hold, pass_env }: PolicySettings,
): Promise<Ruling> {
  if (command === undefined) {
    const isRefused = caller.onlyLooks !== undefined && !readsOnly;
    if (isRefused) return { kind: "refuse", reason: `Not run. ${caller.onlyLooks}` };
    return tool.startsWith("mcp__") ? holdOf(hold, [tool]) : PASS;
  }
  // The parser is large, and the first request need not wait for it.
  const { judgeCommand } = await import("./judge-command.ts");
  const temp = caller.sandboxed ? "/tmp" : env.TMPDIR || "/tmp";
  const inherited = commandVariables(env, pass_env);
  // The sandbox's caches are as much the agent's to delete as its temp folder, so they count as in it.
  const variables = caller.sandboxed
    ? { ...inherited, ...cacheVariables(temp), TMPDIR: temp }
    : inherited;
  const home = env.HOME || homedir();
  const dotless = `${dotlessPathOf(caller.workspace)}/`;
  const realPath = (path: string): string | undefined =>
    realPathOf(
      caller.sandboxed && `${path}/`.startsWith(dotless)
        ? join(caller.workspace, path.slice(dotless.length))
        : path,
    );
  return judgeCommand(command, { ...caller, home, temp, variables, hold, realPath });
}

async function gateRuling(
  { tool, input, command }: Call,
  { run, task, role, checkout, workspace }: Caller,
  env: Environment,
  { gate }: PolicySettings,
  signal: AbortSignal,
): Promise<Ruling> {
  if (!gate) return PASS;
  // Another machine of a fleet has no checkout.
  const directory = existsSync(checkout) ? checkout : env.HOME || homedir();
  return askGate(
    { command: gate, directory, env, timeoutMs: GATE_TIMEOUT_MS },
    { run, task, role, checkout, workspace, tool, input, command },
    signal,
  );
}

function realPathOf(path: string): string | undefined {
  try {
    return realpathSync(path);
  } catch {
    return undefined;
  }
}

const MOST_CHARACTERS = 4000;

interface Gate {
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
