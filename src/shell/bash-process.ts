import { type ChildProcessByStdio, spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import type { Readable, Writable } from "node:stream";
import { MusterError, messageOf } from "../errors.ts";
import type { Argv, Launch } from "./shell.ts";

/**
 * Says `ready`, reads requests, forks for each, and answers `started PID` and, unless it is a
 * job, `exited CODE`. It keeps to bash 3.2, and is made one line so that errors count a command's
 * lines from 1.
 *
 * - `set -m` gives the fork a process group of its own.
 * - A fork that is stopped before `set +m` ends the first `wait`, although it has not exited.
 * - A job's first process stays behind to pass a plain `kill` on to the whole group.
 * - The input ends only if Muster has died. The last loop then ends the rest of the session.
 */
const SCRIPT = `
  __directory=$1 __marker=$2; set --; trap : PIPE; exec 2>/dev/null; echo ready;
  while read -r -d '' __kind && read -r -d '' __mark &&
    IFS= read -r -d '' __pipe && IFS= read -r -d '' __text; do
    set -m;
    (
      set +m;
      exec 3>&1 </dev/null >"$__pipe" 2>&1;
      export "$__marker=$__mark";
      [[ $__kind == job ]] && trap 'trap - TERM; kill 0' TERM;
      echo "started \${BASHPID:-$(exec sh -c 'echo $PPID')}" >&3;
      exec 3>&-;
      cd -- "$__directory" || exit;
      unset OLDPWD; SECONDS=0;
      if [[ $__kind == job ]]; then
        (eval -- "$__text"; __code=$?; wait; exit $__code) &
        wait $!; echo "[The job ended with exit code $?.]";
      else
        eval -- "$__text";
      fi
    ) &
    set +m;
    if [[ $__kind == job ]]; then disown; continue; fi;
    wait $!; __code=$?;
    while kill -0 $!; do sleep 0.05; wait $!; __code=$?; done;
    echo "exited $__code";
  done;
  for __stat in /proc/[0-9]*/stat; do
    read -r __line <"$__stat" && set -- \${__line##*) } &&
      [[ $4 == $$ && $3 != $$ ]] && kill -KILL -- "-$3";
  done
`.replace(/\n\s*/g, " ");

interface Request {
  kind: "command" | "job";
  /** The marker's value for all that it starts. */
  mark: string;
  /** The named pipe that takes its output. */
  pipe: string;
  /** Holds no NUL. */
  text: string;
}

interface Answers {
  /** Its process group as bash numbers it, once its output is open; undefined if it never began. */
  started: Promise<number | undefined>;
  /** A command's exit code, or that of bash if bash died first. */
  exited: Promise<number>;
}

/** The program that holds a shell whose commands start in the absolute `directory`. */
export function bashArgv(directory: string, markerName: string): Argv {
  // Without --norc, a bash whose input is a socket reads ~/.bashrc.
  return ["bash", "--norc", "--noprofile", "-c", SCRIPT, "bash", directory, markerName];
}

/** Rejects with what the program said, if it ends before bash has begun to read requests. */
function ready(child: ChildProcessByStdio<Writable, Readable, Readable>): Promise<void> {
  let said = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    said += text;
  });
  return new Promise((resolve, reject) => {
    child.once("error", reject);
    child.once("close", (code) => reject(new Error(said.trim() || `exit code ${code}`)));
    child.stdout.once("data", () => {
      child.stderr.destroy();
      resolve();
    });
  });
}

/** One long-lived bash, which takes one request at a time. */
export class BashProcess {
  readonly #child: ChildProcessByStdio<Writable, Readable, Readable>;
  #onStarted: (group: number | undefined) => void = () => {};
  #onExited: (code: number) => void = () => {};
  #exit: number | undefined;

  static async start({ argv, env, cwd }: Launch): Promise<BashProcess> {
    const [program, ...args] = argv;
    try {
      // A session of its own has no terminal to prompt on, and does not get the person's Ctrl-C.
      const child = spawn(program, args, { cwd, env, detached: true });
      await once(child, "spawn");
      await ready(child);
      return new BashProcess(child);
    } catch (cause) {
      const text = `Could not start ${program} (${messageOf(cause)}). Run \`muster doctor\`.`;
      throw new MusterError("failed", text, { cause });
    }
  }

  private constructor(child: ChildProcessByStdio<Writable, Readable, Readable>) {
    this.#child = child;
    // A write fails only if bash has died, which the exit event reports.
    child.stdin.on("error", () => {});
    // Each answer is one short write, so none is split between chunks.
    child.stdout.setEncoding("latin1").on("data", (answers: string) => {
      for (const [, word, number] of answers.matchAll(/^(started|exited) (\d+)$/gm)) {
        if (word === "started") this.#onStarted(Number(number));
        else this.#finish(Number(number));
      }
    });
    child.on("exit", (code, signal) => {
      const exit = signal ? 128 + constants.signals[signal] : (code ?? 1);
      this.#exit = exit;
      // An answer that was written just before is read first.
      setImmediate(() => {
        this.#finish(exit);
        child.stdout.destroy();
      });
    });
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  get alive(): boolean {
    return this.#exit === undefined;
  }

  send({ kind, mark, pipe, text }: Request): Answers {
    const started = new Promise<number | undefined>((resolve) => {
      this.#onStarted = resolve;
    });
    const exited = new Promise<number>((resolve) => {
      this.#onExited = resolve;
    });
    if (this.#exit === undefined) this.#child.stdin.write(`${kind}\0${mark}\0${pipe}\0${text}\0`);
    else this.#finish(this.#exit);
    return { started, exited };
  }

  kill(): void {
    this.#child.kill("SIGKILL");
  }

  #finish(code: number): void {
    this.#onStarted(undefined);
    this.#onExited(code);
  }
}
