import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import type { Environment } from "../../../environment.ts";
import { MusterError, messageOf } from "../../../errors.ts";
import { REPLY_LIMIT_MS } from "../../../panes/backend.ts";
import { outputOf } from "../../../panes/program.ts";
import type { PaneState } from "../../../panes/record.ts";
import { tmuxBackend } from "../../../panes/tmux.ts";
import { quoted } from "../../../shell/quote.ts";
import type { Launch } from "../../../shell/shell.ts";

interface Screen {
  /** What the tmux backend makes of it. */
  state: PaneState;
  text: string;
}

const SETTINGS = `
set -g remain-on-exit on
set -g destroy-unattached on
set -g escape-time 10
set -g mouse on
`;

export function attachCommand(socket: string): string {
  return `tmux -S ${/^[\w/.-]+$/.test(socket) ? socket : quoted(socket)} attach`;
}

/**
 * A tmux server with one pane. It lasts only while a client is attached, and Muster's own client
 * leaves when its input closes, so no agent works on unwatched after a crash.
 */
export class TmuxPane {
  readonly #socket: string;
  readonly #env: Environment;
  readonly #client: ChildProcess;
  #text = "";

  private constructor(socket: string, env: Environment, client: ChildProcess) {
    this.#socket = socket;
    this.#env = env;
    this.#client = client;
  }

  /** The server gets the program's environment, so it ends with the program's shell. */
  static async open(socket: string, { argv, env, cwd }: Launch): Promise<TmuxPane> {
    // tmux takes commands of 16 kB at most, and expands what is in them.
    const script = `cd ${quoted(cwd)} && unset TMUX TMUX_PANE && exec ${argv.map(quoted).join(" ")}`;
    await writeFile(`${socket}.sh`, script);
    await writeFile(`${socket}.conf`, SETTINGS);
    const server = ["-u", "-C", "-S", socket, "-f", `${socket}.conf`];
    const session = ["new-session", "-s", "muster", "-f", "no-output", "-x", "160", "-y", "50"];
    const client = spawn("tmux", [...server, ...session, "/bin/sh", `${socket}.sh`], {
      env: { ...env, TMUX: undefined },
      detached: true,
    });
    let said = "";
    client.stderr.on("data", (text) => {
      said += text;
    });
    try {
      await once(client, "spawn");
      for await (const line of createInterface({ input: client.stdout })) {
        if (line.startsWith("%session-changed")) {
          client.stdout.removeAllListeners("data").resume();
          return new TmuxPane(socket, env, client);
        }
        if (!line.startsWith("%")) said += line;
      }
      throw new Error(said.trim());
    } catch (cause) {
      const text = `tmux did not start: ${messageOf(cause)}. A pane needs tmux 3.2 or later.`;
      throw new MusterError("failed", text, { cause });
    }
  }

  /** A server that does not answer is `unknown` for as long as Muster's client is attached. */
  async look(): Promise<Screen> {
    try {
      const panes = await tmuxBackend(this.#socket, this.#env).read();
      const own = panes.find(({ record }) => record.pane === "%0");
      if (own === undefined) return { state: "gone", text: this.#text };
      // When its program dies, tmux scrolls the pane to say so.
      this.#text = await this.#run("capture-pane", "-p", "-J", "-S", "-5", "-t", "%0");
      return { state: own.record.to, text: this.#text };
    } catch {
      return { state: this.#isAttached ? "unknown" : "gone", text: this.#text };
    }
  }

  async close(): Promise<void> {
    await this.#run("kill-server").catch(() => {});
    this.#client.stdin?.destroy();
    if (!this.#isAttached) return;
    const signal = AbortSignal.timeout(REPLY_LIMIT_MS);
    await once(this.#client, "exit", { signal }).catch(() => this.#client.kill("SIGKILL"));
  }

  get #isAttached(): boolean {
    return this.#client.exitCode === null && this.#client.signalCode === null;
  }

  #run(...args: string[]): Promise<string> {
    return outputOf({ file: "tmux", args: ["-u", "-S", this.#socket, ...args], env: this.#env });
  }
}
