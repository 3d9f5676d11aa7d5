import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import type { Socket } from "node:net";
import { resolve } from "node:path";
import type { Readable } from "node:stream";
import type { Environment } from "../environment.ts";
import { codeOf } from "../errors.ts";
import { quoted } from "../shell/quote.ts";

export interface Launch {
  program: string;
  args: readonly string[];
  directory: string;
  /** Set on top of the environment, or unset where undefined. The names are Muster's own. */
  variables?: Environment;
  input?: string | Buffer;
  /** The program is ended once it has printed more than this. */
  maxBytes?: number;
}

export interface Finished {
  exit: number;
  stdout: Buffer;
  stderr: string;
}

/** The exit code when the program or its folder is missing. */
export const NOT_FOUND = 127;
const KILLED = 128;
const MOST_SCRIPTED_INPUT = 16 * 1024;
const IDLE_MS = 5000;

/** Most programs end sooner than Node can fork another launcher. */
const PATIENCE_MS = 15;

const pools = new WeakMap<Environment, Pool>();

/**
 * Runs a short program to its end. Forking Node costs twice what a git command does, and stalls the
 * event loop, so a small shell that is kept for the purpose does the forking where it can.
 */
export function launch(env: Environment, job: Launch): Promise<Finished> {
  const fitsScript =
    (job.input?.length ?? 0) <= MOST_SCRIPTED_INPUT && !job.args.some((arg) => arg.includes("\0"));
  if (!fitsScript || job.maxBytes !== undefined) return spawnDirectly(env, job);
  const pool = pools.get(env) ?? new Pool(env);
  pools.set(env, pool);
  return pool.run(job);
}

/** The launchers for one environment. */
class Pool {
  readonly #env: Environment;
  readonly #idle = new Map<Launcher, NodeJS.Timeout>();
  readonly #waiting = new Set<(launcher: Launcher) => void>();
  #running = 0;

  constructor(env: Environment) {
    this.#env = env;
  }

  async run(job: Launch): Promise<Finished> {
    let launcher = await this.#take(this.#running++ === 0 ? 0 : PATIENCE_MS);
    try {
      launcher ??= new Launcher(this.#env);
      return await launcher.run(job);
    } finally {
      this.#running -= 1;
      if (launcher?.isAlive) this.#giveBack(launcher);
    }
  }

  async #take(patienceMs: number): Promise<Launcher | undefined> {
    for (const [launcher, retirement] of this.#idle) {
      clearTimeout(retirement);
      this.#idle.delete(launcher);
      if (launcher.isAlive) return launcher;
    }
    if (patienceMs === 0) return undefined;
    return new Promise((resolve) => {
      const take = (launcher?: Launcher): void => {
        clearTimeout(timer);
        if (this.#waiting.delete(take)) resolve(launcher);
      };
      // An answer that came while the event loop was busy is read first.
      const timer = setTimeout(() => setImmediate(take), patienceMs);
      this.#waiting.add(take);
    });
  }

  #giveBack(launcher: Launcher): void {
    const [next] = this.#waiting;
    const retire = (): void => {
      this.#idle.delete(launcher);
      launcher.end();
    };
    if (next === undefined) this.#idle.set(launcher, setTimeout(retire, IDLE_MS).unref());
    else next(launcher);
  }
}

function scriptOf({ program, args, directory, variables = {}, input = "" }: Launch): string {
  const steps = [
    `cd -P ${quoted(resolve(directory))} || exit ${NOT_FOUND}`,
    ...Object.entries(variables).map(([name, value]) =>
      value === undefined ? `unset ${name}` : `export ${name}=${quoted(value)}`,
    ),
    `exec ${[program, ...args].map(quoted).join(" ")}`,
  ].join("; ");
  if (input.length === 0) return `(${steps}) </dev/null`;
  const octal = [...Buffer.from(input)].map((byte) => `\\${byte.toString(8)}`).join("");
  return `printf '${octal}' 2>/dev/null | (${steps})`;
}

/** A shell that runs one script at a time. It ends with its input, which Muster holds. */
class Launcher {
  isAlive = true;
  readonly #shell: ChildProcessWithoutNullStreams;
  #fail: (error: Error) => void = () => {};

  constructor(env: Environment) {
    this.#shell = spawn("/bin/sh", { cwd: "/", env: { ...env, LC_ALL: "C" } });
    this.#shell.on("exit", () => this.end());
    this.#shell.on("error", (error) => {
      this.end();
      this.#fail(error);
    });
    // Ctrl-C reaches the whole process group, and Muster needs git to stop in good order.
    this.#shell.stdin.on("error", () => {}).write("trap : INT TERM HUP\n");
  }

  async run(job: Launch): Promise<Finished> {
    const { stdin, stdout, stderr } = this.#shell;
    const mark = randomUUID();
    this.#holdNode(true);
    stdin.write(`${scriptOf(job)}; printf '%3d${mark}' $?; printf ${mark} >&2\n`);
    const [output, complaint] = await new Promise<(Buffer | undefined)[]>((done, fail) => {
      this.#fail = fail;
      Promise.all([readUpTo(stdout, mark), readUpTo(stderr, mark)]).then(done, fail);
    });
    if (!output || !complaint) {
      this.end();
      return { exit: KILLED, stdout: Buffer.alloc(0), stderr: "" };
    }
    this.#holdNode(false);
    const exit = Number(output.subarray(-3).toString());
    return { exit, stdout: output.subarray(0, -3), stderr: complaint.toString() };
  }

  end(): void {
    this.isAlive = false;
    this.#shell.stdin.end();
  }

  #holdNode(holds: boolean): void {
    const { stdin, stdout, stderr } = this.#shell;
    for (const handle of [this.#shell, ...([stdin, stdout, stderr] as Socket[])]) {
      handle[holds ? "ref" : "unref"]();
    }
  }
}

/**
 * What comes before `mark`, which is the last thing written. Undefined if the stream closes first.
 */
function readUpTo(stream: Readable, mark: string): Promise<Buffer | undefined> {
  return new Promise((done) => {
    if (stream.closed) return done(undefined);
    const chunks: Buffer[] = [];
    let tail = "";
    const take = (chunk: Buffer): void => {
      chunks.push(chunk);
      tail = (tail + chunk.subarray(-mark.length).toString("latin1")).slice(-mark.length);
      if (tail !== mark) return;
      stream.off("data", take).off("close", giveUp);
      done(Buffer.concat(chunks).subarray(0, -mark.length));
    };
    const giveUp = (): void => done(undefined);
    stream.on("data", take).on("close", giveUp);
  });
}

function spawnDirectly(env: Environment, job: Launch): Promise<Finished> {
  const { program, args, directory, variables, input, maxBytes = Infinity } = job;
  return new Promise((done, fail) => {
    const child = spawn(program, args, { cwd: directory, env: { ...env, ...variables } });
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    let size = 0;
    const finish = (exit: number): void =>
      done({ exit, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr).toString() });
    child.on("error", (error) => (codeOf(error) === "ENOENT" ? finish(NOT_FOUND) : fail(error)));
    child.stdout.on("data", (chunk: Buffer) => {
      stdout.push(chunk);
      size += chunk.length;
      if (size > maxBytes) child.kill();
    });
    child.stderr.on("data", (chunk: Buffer) => stderr.push(chunk));
    child.on("close", (code) => finish(size > maxBytes ? 0 : (code ?? KILLED)));
    // A program may exit before it has read its input; its exit code says why.
    child.stdin.on("error", () => {}).end(input);
  });
}
