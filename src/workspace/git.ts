import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import type { Environment } from "../environment.ts";
import { codeOf, MusterError } from "../errors.ts";
import { throwIfDiskIsFull } from "./disk.ts";

export interface GitOptions {
  input?: string | Buffer;
  /** Git is ended once it has printed more than this. */
  maxBytes?: number;
}

export interface GitResult {
  exit: number;
  stdout: Buffer;
  stderr: string;
}

/** Git printed a complaint and exited with an error. */
export class GitError extends MusterError {
  readonly complaint: string;

  constructor(args: readonly string[], result: GitResult) {
    const complaint = result.stderr.trim() || `exit code ${result.exit}`;
    super("failed", `git ${args[0]} failed: ${complaint}`);
    this.complaint = complaint;
  }
}

/** Inherited inside a hook or an alias, these would point git at another repository. */
const REDIRECTS =
  /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE|PREFIX|SHALLOW_FILE|DIFF_OPTS|\w+_PATHSPECS)$/;

const SETTINGS = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "core.splitIndex=false",
  "core.quotePath=false",
  // By default git leaves loose objects and refs unsynced.
  "core.fsync=objects,reference",
  "core.fsyncMethod=batch",
  "submodule.recurse=false",
].flatMap((setting) => ["-c", setting]);

/** Runs git in one folder with one environment, with no hooks and no prompts. */
export class Git {
  readonly directory: string;
  readonly #env: Environment;

  private constructor(directory: string, env: Environment) {
    this.directory = directory;
    this.#env = env;
  }

  static at(directory: string, env: Environment): Git {
    const kept = Object.entries(env).filter(([name]) => !REDIRECTS.test(name));
    return new Git(directory, {
      ...Object.fromEntries(kept),
      LC_ALL: "C",
      GIT_TERMINAL_PROMPT: "0",
      GIT_OPTIONAL_LOCKS: "0",
      GIT_LITERAL_PATHSPECS: "1",
    });
  }

  with(variables: Environment, directory: string = this.directory): Git {
    return new Git(directory, { ...this.#env, ...variables });
  }

  /** Resolves whatever the exit code, except on a full disk. */
  async attempt(args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
    const result = await this.#spawn(args, options);
    if (result.exit !== 0) throwIfDiskIsFull(result.stderr, this.directory);
    return result;
  }

  async bytes(args: readonly string[], options?: GitOptions): Promise<Buffer> {
    const result = await this.attempt(args, options);
    if (result.exit !== 0) throw new GitError(args, result);
    return result.stdout;
  }

  /** Its output, less the last line end. */
  async text(args: readonly string[], options?: GitOptions): Promise<string> {
    return (await this.bytes(args, options)).toString().replace(/\n$/, "");
  }

  /** The fields of a `-z` listing. `latin1` keeps the bytes of names that are not UTF-8. */
  async fields(args: readonly string[], encoding: BufferEncoding = "utf8"): Promise<string[]> {
    return (await this.bytes(args)).toString(encoding).split("\0").slice(0, -1);
  }

  /** For commands that answer no with exit code 1. */
  async test(args: readonly string[]): Promise<boolean> {
    const result = await this.attempt(args);
    if (result.exit > 1) throw new GitError(args, result);
    return result.exit === 0;
  }

  #spawn(args: readonly string[], { input, maxBytes = Infinity }: GitOptions): Promise<GitResult> {
    return new Promise((resolve, reject) => {
      const child = spawn("git", [...SETTINGS, ...args], { cwd: this.directory, env: this.#env });
      const stdout: Buffer[] = [];
      const stderr: Buffer[] = [];
      let size = 0;
      child.on("error", (error) => reject(this.#explain(error)));
      child.stdout.on("data", (chunk: Buffer) => {
        stdout.push(chunk);
        size += chunk.length;
        if (size > maxBytes) child.kill();
      });
      child.stderr.on("data", (chunk: Buffer) => stderr.push(chunk));
      child.on("close", (code) =>
        resolve({
          exit: size > maxBytes ? 0 : (code ?? 128),
          stdout: Buffer.concat(stdout),
          stderr: Buffer.concat(stderr).toString(),
        }),
      );
      // Git may exit before it has read its input; its exit code says why.
      child.stdin.on("error", () => {}).end(input);
    });
  }

  #explain(error: Error): Error {
    if (codeOf(error) !== "ENOENT") return error;
    const message = existsSync(this.directory)
      ? "git was not found on the PATH. Install git 2.38 or newer."
      : `The folder ${this.directory} does not exist. If it was moved, move it back.`;
    return new MusterError("input", message);
  }
}
