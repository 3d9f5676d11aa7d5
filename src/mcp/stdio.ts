import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type JSONRPCMessage,
  ReadBuffer,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/client";
import type { Launch } from "../shell/shell.ts";

const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;
const KEPT_CHARACTERS = 20_000;
/** How long a server has to end after its input closes, and again after SIGTERM. */
const GRACE_MS = 500;

/**
 * A server that is a process. Unlike the SDK's, it has a process group of its own, only the
 * variables that it is given, and keeps what was printed.
 */
export class ProcessTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** The end of its standard error, and of its output before its first message. */
  printed = "";
  /** How it ended, once it has. */
  ending: string | undefined;
  readonly #launch: Launch;
  readonly #buffer = new ReadBuffer({ maxBufferSize: MAX_MESSAGE_BYTES });
  #child: ChildProcessWithoutNullStreams | undefined;
  #ended: Promise<unknown> = Promise.resolve();
  #closing: Promise<void> | undefined;
  #hasSpoken = false;

  constructor(launch: Launch) {
    this.#launch = launch;
  }

  async start(): Promise<void> {
    const { argv, env, cwd } = this.#launch;
    const child = spawn(argv[0], argv.slice(1), { env, cwd, detached: true });
    this.#child = child;
    await once(child, "spawn");
    this.#ended = once(child, "close");
    // A write to a server that has died is reported by its exit.
    child.stdin.on("error", () => {});
    child.stderr.setEncoding("utf8").on("data", (text) => this.#keep(text));
    child.stdout.on("data", (chunk) => this.#read(chunk));
    child.on("exit", (code, signal) => {
      this.ending ??= signal ? `It was ended by ${signal}.` : `It exited with code ${code}.`;
      void this.close();
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#child?.stdin.write(serializeMessage(message));
  }

  close(): Promise<void> {
    this.#closing ??= this.#end();
    return this.#closing;
  }

  async #end(): Promise<void> {
    this.#child?.stdin.end();
    for (const signal of ["SIGTERM", "SIGKILL"] as const) {
      await Promise.race([this.#ended, sleep(GRACE_MS, undefined, { ref: false })]);
      this.#signalGroup(signal);
    }
    // A process that left the group may still hold these. It is ended with the task's shell.
    this.#child?.stdout.destroy();
    this.#child?.stderr.destroy();
    this.onclose?.();
  }

  #signalGroup(signal: NodeJS.Signals): void {
    try {
      if (this.#child?.pid !== undefined) process.kill(-this.#child.pid, signal);
    } catch {
      // The whole group has ended.
    }
  }

  #read(chunk: Buffer): void {
    try {
      this.#buffer.append(chunk);
    } catch {
      this.ending ??= `It sent a message of over ${MAX_MESSAGE_BYTES / 1024 ** 2} MiB.`;
      return void this.close();
    }
    for (let message = this.#next(); message !== null; message = this.#next()) {
      this.#hasSpoken = true;
      this.onmessage?.(message);
    }
    if (!this.#hasSpoken) this.#keep(chunk.toString());
  }

  #next(): JSONRPCMessage | null {
    for (;;) {
      try {
        return this.#buffer.readMessage();
      } catch {
        // Some servers write their log here, as JSON.
      }
    }
  }

  #keep(text: string): void {
    this.printed = (this.printed + text).slice(-KEPT_CHARACTERS);
  }
}
