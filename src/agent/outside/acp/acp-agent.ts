import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { MessageTooLargeError, ndJsonStream, type Stream } from "@agentclientprotocol/sdk";
import { RequestError } from "@agentclientprotocol/sdk/unstable";
import type { OutsideAgent, OutsideTurn, TurnEnding } from "../../../effects.ts";
import type { Environment } from "../../../environment.ts";
import { MusterError, messageOf } from "../../../errors.ts";
import type { Failure } from "../../../model/model.ts";
import type { Shell } from "../../../shell/shell.ts";
import { failureIn, isErrorAsReply } from "./failure.ts";
import { ownPathsOf, type Preset, presetOf } from "./presets.ts";
import { type Answer, needsLogin, Session } from "./session.ts";

const START_MS = 120_000;
const EXIT_MS = 3000;
const EXIT_AT_STOP_MS = 500;
const MAX_MESSAGE_MIB = 32;

/** Each turn has a process of its own, so that a task that waits has none. */
export function acpAgent(name: string, env: Environment): OutsideAgent {
  const preset = presetOf(name);
  return {
    hasOwnSandbox: preset.hasOwnSandbox,
    // One that has a sandbox of its own runs unasked what that allows.
    asksBeforeCommands: !preset.hasOwnSandbox,
    async takeTurn(turn) {
      const ending = await runProgram(preset, turn, env).finally(() => turn.endProcesses());
      if (ending.kind !== "failure") return ending;
      return failed(attributed(ending.failure, name, preset));
    },
  };
}

async function runProgram(
  preset: Preset,
  turn: OutsideTurn,
  env: Environment,
): Promise<TurnEnding> {
  let program: AgentProcess | undefined;
  try {
    program = await AgentProcess.start(preset, turn.shell, env);
    return await untilAborted(turn.signal, talk(program, preset, turn, env));
  } catch (error) {
    if (error instanceof MusterError) return failed({ kind: "fatal", message: error.message });
    throw error;
  } finally {
    await program?.hangUp(turn.signal.aborted ? EXIT_AT_STOP_MS : EXIT_MS);
  }
}

async function talk(
  program: AgentProcess,
  preset: Preset,
  turn: OutsideTurn,
  env: Environment,
): Promise<TurnEnding> {
  const now = (): number => turn.effects.clock.now();
  const session = new Session(program.stream, preset, turn);
  turn.signal.addEventListener("abort", session.cancel);
  // What it started can hold its output open after its death.
  const death = program.ended.then(() => sleep(200)).then(() => Promise.reject(new Error("Gone.")));
  let hasOpened = false;
  try {
    const remembers = await Promise.race([session.open(env), death, tooSlow()]);
    hasOpened = true;
    let text: string | undefined = turn.prompt(remembers);
    while (text !== undefined && !turn.signal.aborted) {
      const answer = await Promise.race([session.prompt(text), death]);
      const ending = endingOf(answer, preset, now());
      if (ending !== undefined) return ending;
      text = await session.hear();
    }
    return { kind: "cut-short" };
  } catch (error) {
    if (error instanceof RequestError) return failed(failureOfRequest(error, now()));
    if (error instanceof MusterError) throw error;
    if (error instanceof MessageTooLargeError) {
      const message = `It sent a message of over ${MAX_MESSAGE_MIB} MiB. Resume to have it carry on.`;
      return failed({ kind: "fatal", message });
    }
    const how = (await program.hangUp(EXIT_AT_STOP_MS)) ?? `broke off (${messageOf(error)})`;
    const failure = failureIn(`It ${how}. ${program.lastWords}`, now());
    if (failure.kind === "auth" || failure.kind === "rate-limit") return failed(failure);
    return failed({ ...failure, kind: hasOpened ? "transient" : "fatal" });
  }
}

/** Undefined if the turn goes on with another prompt. */
function endingOf(answer: Answer, preset: Preset, now: number): TurnEnding | undefined {
  const { response, reply, wasRefused, isHeld } = answer;
  if (response === undefined || isHeld) return { kind: "cut-short" };
  if (wasRefused || response.stopReason === "cancelled") return undefined;
  switch (response.stopReason) {
    case "end_turn":
      return isErrorAsReply(reply) || (preset.failsWithoutUsage && !response.usage)
        ? failed(failureIn(reply || "It ended its turn with no answer from its model.", now))
        : { kind: "report", text: reply };
    case "refusal":
      return failed({ kind: "fatal", message: `Its model refused to go on. ${reply}`.trim() });
    default:
      return failed({ kind: "transient", message: `It stopped at ${response.stopReason}.` });
  }
}

function failureOfRequest(error: RequestError, now: number): Failure {
  const { code, message, data } = error;
  // Gemini CLI gives the HTTP status as the code.
  const status = code > 0 ? `HTTP ${code}: ` : "";
  const failure = failureIn(`${status}${message} ${JSON.stringify(data) ?? ""}`, now);
  const isLogin = needsLogin(error) && failure.kind !== "rate-limit";
  return isLogin ? { kind: "auth", message: failure.message } : failure;
}

function failed(failure: Failure): TurnEnding {
  return { kind: "failure", failure };
}

function attributed(failure: Failure, name: string, { login }: Preset): Failure {
  const advice = failure.kind === "auth" && login ? ` To log in, run: ${login}` : "";
  return { ...failure, message: `${name}: ${failure.message}${advice}` };
}

async function tooSlow(): Promise<never> {
  await sleep(START_MS, undefined, { ref: false });
  throw new MusterError("failed", `It did not answer over ACP within ${START_MS / 1000} s.`);
}

function untilAborted<T>(signal: AbortSignal, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    work.then(resolve, reject);
    if (signal.aborted) reject(signal.reason);
    signal.addEventListener("abort", () => reject(signal.reason));
  });
}

const KEPT_CHARACTERS = 1000;

/** An agent's program, which speaks on its standard input and output. */
class AgentProcess {
  readonly stream: Stream;
  /** Resolves with how it ended, in words. */
  readonly ended: Promise<string>;
  readonly #child: ChildProcessWithoutNullStreams;
  #stderr = "";

  private constructor(child: ChildProcessWithoutNullStreams) {
    this.#child = child;
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-KEPT_CHARACTERS);
    });
    // A write to a program that has died is reported as its death.
    child.stdin.on("error", () => {});
    this.ended = new Promise((resolve) => {
      child.on("error", (error) => resolve(`could not start (${error.message})`));
      child.on("exit", (code, signal) => resolve(`ended with ${signal ?? `code ${code}`}`));
    });
    const output = Readable.toWeb(child.stdout) as ReadableStream<Uint8Array>;
    this.stream = ndJsonStream(Writable.toWeb(child.stdin), output, {
      maxMessageBytes: MAX_MESSAGE_MIB * 1024 ** 2,
    });
  }

  static async start(preset: Preset, shell: Shell, own: Environment): Promise<AgentProcess> {
    const { variables, passEnv } = preset;
    const writable = ownPathsOf(preset, own);
    const { argv, env, cwd } = await shell.launchOf({ argv: preset.argv, writable, passEnv });
    const [program, ...args] = argv;
    const options = { cwd, env: { ...env, ...variables?.(env) }, detached: true };
    return new AgentProcess(spawn(program, args, options));
  }

  get lastWords(): string {
    return this.#stderr.trim();
  }

  /** Gives it time to save its conversation and exit. Says how it ended, if it has. */
  async hangUp(waitMs: number): Promise<string | undefined> {
    this.#child.stdin.end();
    return Promise.race([this.ended, sleep(waitMs, undefined, { ref: false })]);
  }
}
