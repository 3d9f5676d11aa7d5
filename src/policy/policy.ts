import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import type { Environment } from "../environment.ts";
import type { Settings } from "../settings/settings.ts";
import { cacheVariables } from "../shell/cache-variables.ts";
import { commandVariables } from "../shell/variables.ts";
import { askGate } from "./gate.ts";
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
    ? { ...inherited, ...cacheVariables(temp, caller.workspace), TMPDIR: temp }
    : inherited;
  const home = env.HOME || homedir();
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
  // A worker on another machine has no checkout.
  const directory = existsSync(checkout) ? checkout : env.HOME || homedir();
  return askGate(
    { command: gate, directory, env, timeoutMs: GATE_TIMEOUT_MS },
    { run, task, role, checkout, workspace, tool, input, command },
    signal,
  );
}

function realPath(path: string): string | undefined {
  try {
    return realpathSync(path);
  } catch {
    return undefined;
  }
}
