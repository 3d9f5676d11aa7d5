import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { type Heard, REPLY_LIMIT_MS } from "./backend.ts";
import type { Program } from "./program.ts";

interface Listener extends Program {
  /** What to write to the program after a line of its own. */
  replyTo?: (line: string) => string | undefined;
  /** Whether a line shows that the subscription is in place. Without it, starting is enough. */
  isReady?: (line: string) => boolean;
  normalise(line: string): Heard | undefined;
}

/** One stream from the output of several programs. It ends when any of them does. */
export async function listenTo(
  listeners: readonly Listener[],
  signal: AbortSignal,
): Promise<AsyncIterable<Heard>> {
  const events = new PassThrough({ objectMode: true });
  signal.addEventListener("abort", () => events.end());
  await Promise.all(listeners.map((listener) => start(listener, events, signal)));
  return events;
}

async function start(listener: Listener, events: PassThrough, signal: AbortSignal): Promise<void> {
  const { file, args, env, replyTo, isReady, normalise } = listener;
  const child = spawn(file, args, { env, signal, stdio: ["pipe", "pipe", "ignore"] });
  child.on("error", () => {}).on("close", () => events.end());
  child.stdin.on("error", () => {});
  const ready = new Promise<void>((resolve, reject) => {
    child.on("close", () => reject(new Error(`${file} ended before it had subscribed`)));
    setTimeout(() => reject(new Error(`${file} did not subscribe`)), REPLY_LIMIT_MS).unref();
    if (isReady === undefined) child.on("spawn", resolve);
    createInterface({ input: child.stdout }).on("line", (line) => {
      const reply = replyTo?.(line);
      if (reply !== undefined) child.stdin.write(reply);
      if (isReady?.(line)) resolve();
      const heard = normalise(line);
      if (heard !== undefined && events.writable) events.write(heard);
    });
  });
  await Promise.all([once(child, "spawn"), ready]);
}
