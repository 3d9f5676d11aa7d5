import { existsSync } from "node:fs";
import type { Environment } from "../environment.ts";
import { MusterError } from "../errors.ts";
import { FAULTS, faultNamedIn, fullDiskIn, throwFault } from "../machine-faults.ts";
import { type Finished, type Launch, launch, NOT_FOUND } from "./launcher.ts";

type GitOptions = Pick<Launch, "input" | "maxBytes">;

/** Git printed a complaint and exited with an error. */
export class GitError extends MusterError {
  readonly command: string | undefined;
  readonly complaint: string;

  constructor(args: readonly string[], result: Finished) {
    const complaint = result.stderr.trim() || `exit code ${result.exit}`;
    super("failed", `git ${args[0]} failed: ${complaint}`);
    this.command = args[0];
    this.complaint = complaint;
  }
}

/** Inherited inside a hook or an alias, these would point git at another repository. */
const REDIRECTS =
  /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE|PREFIX|SHALLOW_FILE|DIFF_OPTS|\w+_PATHSPECS)$/;

export function withoutRedirects(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !REDIRECTS.test(name)));
}

const SETTINGS = [
  "core.hooksPath=/dev/null",
  // Newer versions of git also run hooks that are named in its settings.
  "hook.reference-transaction.enabled=false",
  "hook.post-index-change.enabled=false",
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
  readonly #variables: Environment;

  private constructor(directory: string, env: Environment, variables: Environment) {
    this.directory = directory;
    this.#env = env;
    this.#variables = variables;
  }

  static at(directory: string, env: Environment): Git {
    const redirects = Object.keys(env).filter((name) => REDIRECTS.test(name));
    return new Git(directory, env, {
      ...Object.fromEntries(redirects.map((name) => [name, undefined])),
      LC_ALL: "C",
      GIT_TERMINAL_PROMPT: "0",
      GIT_OPTIONAL_LOCKS: "0",
      GIT_LITERAL_PATHSPECS: "1",
    });
  }

  with(variables: Environment, directory: string = this.directory): Git {
    return new Git(directory, this.#env, { ...this.#variables, ...variables });
  }

  /** Resolves whatever git's exit code, except on a fault of the machine. */
  async attempt(args: readonly string[], options: GitOptions = {}): Promise<Finished> {
    const result = await launch(this.#env, {
      program: "git",
      args: [...SETTINGS, ...args],
      directory: this.directory,
      variables: this.#variables,
      ...options,
    });
    if (result.exit === NOT_FOUND) throw this.#notFound();
    if (result.exit !== 0) this.#throwIfMachineFault(result.stderr);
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

  /** What a remote says is about another machine. */
  #throwIfMachineFault(stderr: string): void {
    const own = stderr.replace(/^remote:.*\n?/gm, "");
    throwFault(faultNamedIn(own) ?? fullDiskIn(own, this.directory));
  }

  #notFound(): Error {
    const message = existsSync(this.directory)
      ? "git was not found on the PATH. Install git 2.38 or newer."
      : FAULTS.folderGone(this.directory);
    return new MusterError("input", message);
  }
}
