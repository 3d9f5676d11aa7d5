import type { Environment } from "../environment.ts";

export type Argv = [program: string, ...args: string[]];

/** A long-running program that Muster talks to itself, such as an outside agent. */
export interface Program {
  argv: Argv;
  /** Absolute paths that it may also write, even hidden ones. A missing one is made a folder. */
  writable?: readonly string[];
  /** Variables that it gets although they would be withheld. */
  passEnv?: readonly string[];
  /** For a program of the person's own. The fence and the shell's end still apply to it. */
  isOutsideSandbox?: boolean;
}

/** To be spawned with `detached`, which keeps it from the person's terminal. */
export interface Launch {
  argv: Argv;
  env: Environment;
  cwd: string;
}

export interface Command {
  /** Bash source. */
  text: string;
  /** Names the file, in the shell's output folder, that holds all of a long output. */
  name: string;
  timeoutMs: number;
  /** Aborting ends the command and all that it started. */
  signal: AbortSignal;
  /** Each piece of its output, as it comes. */
  onOutput?(chunk: Uint8Array): void;
}

export interface CommandResult {
  /** 128 plus the signal's number, if one ended it. */
  exit: number;
  /**
   * Standard output and error as they came; past 50 kB, the head and tail and where the rest is.
   */
  output: string;
  /** The file that holds a long output. */
  outputFile?: string;
  ending: "exited" | "timed-out" | "aborted";
}

export interface BackgroundJob {
  /** As the shell's own commands see it, so `kill` takes it. */
  pid: number;
  outputFile: string;
}

/** Where one agent, or one round of checks, runs its commands, one at a time. */
export interface Shell {
  /** Each command starts here. */
  readonly directory: string;
  /** The same folder, as Muster itself must reach it. See `ShellSpec.fence`. */
  readonly path: string;
  readonly sandboxed: boolean;
  run(command: Command): Promise<CommandResult>;
  /** Starts a job that runs until it ends or the shell is closed. */
  start(command: Pick<Command, "text" | "name">): Promise<BackgroundJob>;
  /** How to start `program` with this shell's bounds and temp folder. `close` ends it too. */
  launchOf(program: Program): Promise<Launch>;
  /** Where Muster finds the file, if a file tool may use `path`. Rejects, with the reason, if it may not. */
  locate(path: string, access: "read" | "write"): Promise<string>;
  /** Ends every process that this shell started, and resolves when they are gone. */
  close(): Promise<void>;
}

export interface ShellSpec {
  /** Marks its processes, so that another process can end them after a crash. */
  owner: string;
  directory: string;
  /**
   * The number of its holder's fence, and the path that leads to `directory` through that. Once the
   * path leads there no longer, the shell starts nothing and its file tools reach nothing.
   */
  fence?: { number: number; path: string };
  /** The person's own copy of `directory`, which its programs must not load code from. */
  checkout?: string;
  /** Real paths that a sandbox shows even inside a hidden folder. */
  readable?: readonly string[];
  /** Holds long outputs; readable by the owner only. */
  outputDirectory: string;
  /** Which package caches a sandbox gets, so that a worker cannot write those of checks. */
  cache?: "work" | "check";
  /** Added to the environment. */
  variables: Record<string, string>;
}

export interface Shells {
  /**
   * Cheap: no process starts before the first command. Throws if a required sandbox cannot start.
   */
  open(spec: ShellSpec): Shell;
  /** Ends whatever this owner's shells from before that fence left running, in any process. */
  endLeftovers(owner: string, fence?: number): Promise<void>;
}
