import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { readlink, realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import type { Environment } from "../environment.ts";
import { codeOf, MusterError } from "../errors.ts";
import { BashProcess, bashArgv } from "./bash-process.ts";
import {
  endCommand,
  endInSandbox,
  endMarked,
  markedBefore,
  markerName,
  markOf,
} from "./marked-processes.ts";
import { Output, OutputFile } from "./output.ts";
import { OutputPipes } from "./output-pipes.ts";
import { withOwnCode } from "./own-code.ts";
import { searchFolders } from "./project-folders.ts";
import { type SandboxSetting, usesSandbox } from "./sandbox.ts";
import type {
  Argv,
  BackgroundJob,
  Command,
  CommandResult,
  Launch,
  Program,
  Shell,
  ShellSpec,
  Shells,
} from "./shell.ts";
import { type RunBounds, removeTempBefore, ShellSandbox } from "./shell-sandbox.ts";
import { commandVariables } from "./variables.ts";

interface ShellsOptions {
  env: Environment;
  /** Variables that commands get although they would be withheld. */
  passEnv?: readonly string[];
  /** Without them there is no sandbox. */
  bounds?: RunBounds & SandboxSetting;
}

export function createShells({ env, passEnv = [], bounds }: ShellsOptions): Shells {
  return {
    open(spec) {
      const sandboxed = bounds && usesSandbox(bounds, env);
      const foldersHolding = searchFolders(spec.directory);
      const sandbox = sandboxed
        ? new ShellSandbox(bounds, spec, { env, passEnv, foldersHolding })
        : undefined;
      return new BashShell(spec, { env: withOwnCode(env, spec, foldersHolding), passEnv, sandbox });
    },
    async endLeftovers(owner, fence = Infinity) {
      await endMarked(markedBefore(owner, fence));
      if (bounds) await removeTempBefore(bounds, owner, fence);
    },
  };
}

/** Node fires a longer timer at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;
/** How long bash may take to answer for a command that is being ended. */
const ANSWER_MS = 1000;
const HOLDS_NUL = "The command holds a NUL character, which bash cannot take. Use printf '\\0'.";
const IF_SAME_FOLDER = '[ "$1" -ef "$2" ] && shift 2 && exec "$@"';
const NEVER_RAN: CommandResult = { exit: 143, output: "", ending: "aborted" };

interface Surroundings {
  /** Muster's own. */
  env: Environment;
  passEnv: readonly string[];
  sandbox: ShellSandbox | undefined;
}

class BashShell implements Shell {
  readonly directory: string;
  readonly path: string;
  readonly sandboxed: boolean;
  readonly #surroundings: Surroundings;
  readonly #variables: Environment;
  readonly #outputDirectory: string;
  readonly #markerName: string;
  readonly #mark: string;
  readonly #env: Environment;
  readonly #pipes: OutputPipes;
  #bash: BashProcess | undefined;
  /** Which folders were at its paths when bash started. */
  #mounted = "";
  #used = false;
  #requests = 0;
  #last: Promise<unknown> = Promise.resolve();
  #abortCommand: (() => void) | undefined;
  #closing: Promise<void> | undefined;

  constructor(spec: ShellSpec, surroundings: Surroundings) {
    this.#surroundings = surroundings;
    // The surroundings hold the shell's PATH, with what leads to its own code.
    const { PATH, ...variables } = spec.variables;
    this.#variables = variables;
    this.sandboxed = surroundings.sandbox !== undefined;
    this.directory = resolve(spec.directory);
    this.path = spec.fence?.path ?? this.directory;
    this.#mark = `${markOf(spec.fence?.number ?? 0)}${randomBytes(6).toString("hex")}.`;
    this.#outputDirectory = resolve(spec.outputDirectory);
    this.#markerName = markerName(spec.owner);
    this.#env = this.#environment(surroundings.sandbox, [], this.#mark);
    this.#pipes = new OutputPipes(this.#outputDirectory, this.#env.PATH);
  }

  run(command: Command): Promise<CommandResult> {
    return this.#inOrder(async () => {
      if (command.text.includes("\0")) return { exit: 2, output: HOLDS_NUL, ending: "exited" };
      if (this.#closing || command.signal.aborted) return NEVER_RAN;
      const output = new Output(this.#outputPath(command.name));
      const bash = await this.#liveBash();
      const pipe = await this.#pipes.open((chunk) => {
        output.add(chunk);
        command.onOutput?.(chunk);
      });
      const outcome = await this.#supervise(bash, command, pipe.path).finally(() => pipe.finish());
      return {
        ...outcome,
        output: output.finish(),
        ...(output.file && { outputFile: output.file }),
      };
    });
  }

  start({ text, name }: Pick<Command, "text" | "name">): Promise<BackgroundJob> {
    return this.#inOrder(async () => {
      if (text.includes("\0")) throw new MusterError("input", HOLDS_NUL);
      if (this.#closing) throw new MusterError("refused", "The shell is closed.");
      const bash = await this.#liveBash();
      const pipe = await this.#pipes.open((chunk) => file.add(chunk));
      const file = new OutputFile(this.#outputPath(name));
      void pipe.closed.then(() => file.close());
      const { started } = bash.send({ kind: "job", mark: this.#nextMark(), pipe: pipe.path, text });
      const pid = await answerOrKill(bash, started, 10 * ANSWER_MS);
      pipe.leaveToWriters();
      if (pid === undefined) throw new MusterError("failed", "The job did not start. Try again.");
      return { pid, outputFile: file.path };
    });
  }

  async launchOf({ argv, writable, passEnv = [], isOutsideSandbox }: Program): Promise<Launch> {
    if (this.#closing) throw new MusterError("refused", "The shell is closed.");
    this.#used = true;
    const sandbox = isOutsideSandbox ? undefined : this.#surroundings.sandbox;
    return {
      argv: this.#fenced((await sandbox?.wrap(argv, this.directory, writable)) ?? argv),
      env: this.#environment(sandbox, passEnv, this.#nextMark()),
      cwd: this.directory,
    };
  }

  async locate(path: string, access: "read" | "write"): Promise<string> {
    const expanded = path.replace(/^~(?=\/|$)/, () => this.#env.HOME ?? homedir());
    const absolute = resolve(this.directory, expanded);
    const real = await (this.#surroundings.sandbox?.locate(absolute, access) ??
      realPathOf(absolute));
    const top = await realPathOf(this.directory);
    return `${real}/`.startsWith(`${top}/`) ? this.path + real.slice(top.length) : real;
  }

  close(): Promise<void> {
    this.#abortCommand?.();
    this.#closing ??= this.#inOrder(async () => {
      const marker = this.#marker(this.#mark);
      if (this.#used && this.#hasNamespace) await endInSandbox(marker);
      if (this.#used) await endMarked(marker);
      this.#bash?.kill();
      this.#pipes.close();
      await this.#surroundings.sandbox?.close();
    });
    return this.#closing;
  }

  /** Runs a command until it exits, or has been ended with all that it started. */
  async #supervise(
    bash: BashProcess,
    { text, timeoutMs, signal }: Command,
    pipe: string,
  ): Promise<Omit<CommandResult, "output">> {
    if (this.#closing || signal.aborted) return NEVER_RAN;
    const mark = this.#nextMark();
    const { started, exited } = bash.send({ kind: "command", mark, pipe, text });

    let timer: NodeJS.Timeout | undefined;
    let abort = (): void => {};
    const ending = await new Promise<CommandResult["ending"]>((end) => {
      abort = () => end("aborted");
      this.#abortCommand = abort;
      signal.addEventListener("abort", abort);
      timer = setTimeout(end, Math.min(timeoutMs, MAX_TIMER_MS), "timed-out");
      void exited.then(() => end("exited"));
    });
    clearTimeout(timer);
    signal.removeEventListener("abort", abort);
    if (ending === "exited" && bash.alive) return { exit: await exited, ending };

    const group = await answerOrKill(bash, started, ANSWER_MS);
    await endCommand({
      shellMarker: this.#marker(this.#mark),
      marker: this.#marker(mark),
      group,
      bubblewrap: this.#hasNamespace ? bash.pid : undefined,
    });
    const exit = await answerOrKill(bash, exited, ANSWER_MS);
    // A command that traps SIGTERM can exit with 0, and must not pass for a success.
    return { exit: ending === "exited" ? exit : exit || 143, ending };
  }

  async #liveBash(): Promise<BashProcess> {
    // A mount keeps showing a folder that has been removed, and not the one made in its place.
    const isStale = this.sandboxed && this.#mounted !== this.#folderIdentities();
    if (this.#bash?.alive && !isStale) return this.#bash;
    this.#bash?.kill();
    this.#used = true;
    const bash = bashArgv(this.directory, this.#markerName);
    const argv = this.#fenced((await this.#surroundings.sandbox?.wrap(bash, "/")) ?? bash);
    this.#bash = await BashProcess.start({ argv, env: this.#env, cwd: "/" });
    this.#mounted = this.#folderIdentities();
    return this.#bash;
  }

  /**
   * The program itself looks at the fence as it starts. By then it carries the marker, so either it
   * finds the fence gone, or the next holder finds it and ends it.
   */
  #fenced(argv: Argv): Argv {
    if (this.path === this.directory) return argv;
    const folders = [this.path, this.directory].map(dirname);
    return ["/bin/sh", "-c", IF_SAME_FOLDER, "sh", ...folders, ...argv];
  }

  #folderIdentities(): string {
    return [this.directory, this.#outputDirectory]
      .map((folder) => statSync(folder, { throwIfNoEntry: false })?.ino)
      .join();
  }

  get #hasNamespace(): boolean {
    return this.sandboxed && process.platform === "linux";
  }

  #environment(
    sandbox: ShellSandbox | undefined,
    alsoPassed: readonly string[],
    mark: string,
  ): Environment {
    const { env, passEnv } = this.#surroundings;
    const passed = [...passEnv, ...alsoPassed];
    const inherited = commandVariables(env, passed);
    const fitted = sandbox?.variables(inherited, passed) ?? inherited;
    return { ...fitted, ...this.#variables, [this.#markerName]: mark };
  }

  #inOrder<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#last.then(work);
    this.#last = result.catch(() => {});
    return result;
  }

  #nextMark(): string {
    return `${this.#mark}c${++this.#requests}.`;
  }

  #marker(mark: string): string {
    return `${this.#markerName}=${mark}`;
  }

  #outputPath(name: string): string {
    return resolve(this.#outputDirectory, `${name.replace(/[^\w.-]/g, "_")}.log`);
  }
}

/** A bash that was stopped, as by `kill -STOP $$`, never answers. Its death settles the answer. */
async function answerOrKill<T>(bash: BashProcess, answer: Promise<T>, waitMs: number): Promise<T> {
  const timer = setTimeout(() => bash.kill(), waitMs);
  return answer.finally(() => clearTimeout(timer));
}

const MAX_LINKS = 40;

/** Where an absolute `path` leads once symlinks are followed, whether or not anything is there. */
async function realPathOf(path: string, linksFollowed = 0): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    if (codeOf(error) !== "ENOENT" || linksFollowed > MAX_LINKS) throw error;
  }
  const parent = await realPathOf(dirname(path), linksFollowed);
  const place = join(parent, basename(path));
  const target = await readlink(place).catch(() => undefined);
  return target === undefined ? place : realPathOf(resolve(parent, target), linksFollowed + 1);
}
