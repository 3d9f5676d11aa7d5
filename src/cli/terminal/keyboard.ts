import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { emitKeypressEvents, type Key } from "node:readline";
import type { Output } from "./output.ts";

/** Whether keys can be read. The system stops a background job that tries. */
export function hasKeyboard(): boolean {
  return process.stdin.isTTY && process.stdin.readable && placeOnTerminal() !== "background";
}

function placeOnTerminal(): "foreground" | "background" | "no-job-control" {
  if (process.platform === "linux") {
    const stat = readFileSync("/proc/self/stat", "utf8");
    const [, , group, , , foreground] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    if (foreground === "-1") return "no-job-control";
    return group === foreground ? "foreground" : "background";
  }
  const state = execFileSync("/bin/ps", ["-o", "stat=", "-p", `${process.pid}`]);
  return state.includes("+") ? "foreground" : "background";
}

/** `text` was typed or pasted, and may hold newlines. `key` is one that edits. */
export type Stroke =
  { kind: "text"; text: string } | { kind: "key"; key: Key } | { kind: "enter" } | { kind: "tab" };

interface Listener {
  onStroke(stroke: Stroke): void;
  /** The process is about to stop, and the shell to write on the screen. */
  onSuspend(): void;
}

const PASTE = { on: "\x1b[?2004h", off: "\x1b[?2004l", start: "\x1b[200~", end: "\x1b[201~" };

/** Not every terminal marks a paste. Keys that come closer together than this were not typed. */
const BURST_MS = 15;

/** A shell sends no signal when it brings a job that is running to the foreground. */
const FOREGROUND_POLL_MS = 1000;

/** In raw mode these are only keys. */
const SIGNALS: Record<string, NodeJS.Signals> = {
  "\x03": "SIGINT",
  "\x1a": "SIGTSTP",
  "\x1c": "SIGQUIT",
};

/** The one reader of the terminal's keys, and the one changer of its modes, until it is closed. */
export class Keyboard {
  readonly #screen: Output;
  readonly #listener: Listener;
  readonly #polling: NodeJS.Timeout;
  #isHeld = false;
  #isInPaste = false;
  /** What has come since the last stroke was passed on. */
  #burst = "";
  #burstEnding: NodeJS.Timeout | undefined;

  constructor(screen: Output, listener: Listener) {
    this.#screen = screen;
    this.#listener = listener;
    emitKeypressEvents(process.stdin);
    process.stdin.on("keypress", this.#onKey).on("end", hangUp).on("error", hangUp);
    process.on("SIGCONT", this.#onContinue).on("exit", this.#release);
    this.#polling = setInterval(this.#take, FOREGROUND_POLL_MS).unref();
    this.#take();
  }

  /** False while the job is in the background. */
  get isHeld(): boolean {
    return this.#isHeld;
  }

  close(): void {
    clearInterval(this.#polling);
    this.#passText();
    this.#release();
    process.stdin.off("keypress", this.#onKey).off("end", hangUp).off("error", hangUp);
    process.off("SIGCONT", this.#onContinue).off("exit", this.#release);
  }

  readonly #take = (): void => {
    if (this.#isHeld || !hasKeyboard()) return;
    this.#isHeld = true;
    // Node skips a mode that it believes is set, and a shell may have changed that meanwhile.
    process.stdin.setRawMode(false).setRawMode(true).resume();
    this.#screen.write(PASTE.on);
  };

  readonly #release = (): void => {
    if (!this.#isHeld) return;
    this.#isHeld = false;
    this.#isInPaste = false;
    this.#screen.write(PASTE.off);
    process.stdin.pause().setRawMode(false);
  };

  /** A stop that came from outside gave no chance to release the keyboard. */
  readonly #onContinue = (): void => {
    this.#isHeld = false;
    process.stdin.pause();
    this.#take();
  };

  readonly #onKey = (_: string | undefined, key: Key): void => {
    const { sequence = "" } = key;
    // Just after Escape, a key comes with that before it.
    const signal = SIGNALS[sequence.slice(-1)];
    if (signal !== undefined) this.#raise(signal);
    else if (sequence === PASTE.start || sequence === PASTE.end) {
      if (this.#isInPaste) this.#passText();
      else this.#endBurst();
      this.#isInPaste = sequence === PASTE.start;
    } else if (this.#isInPaste) this.#burst += sequence;
    else if (/^[\P{Cc}\t\r\n]+$/u.test(sequence)) {
      this.#burst += sequence;
      this.#burstEnding ??= setTimeout(() => this.#endBurst(), BURST_MS);
      this.#burstEnding.refresh();
    } else {
      this.#endBurst();
      // Alt-Enter is how a new line is typed.
      const isNewline = sequence === "\x1b\r";
      this.#listener.onStroke(isNewline ? { kind: "text", text: "\n" } : { kind: "key", key });
    }
  };

  /** Enter or Tab counts as that key only at the end of a burst, and before that as text. */
  #endBurst(): void {
    const last = /(?:\r\n|[\r\n\t])$/.exec(this.#burst)?.[0];
    if (last !== undefined) this.#burst = this.#burst.slice(0, -last.length);
    this.#passText();
    if (last !== undefined) this.#listener.onStroke({ kind: last === "\t" ? "tab" : "enter" });
  }

  #passText(): void {
    const text = this.#burst.replace(/\r\n?/g, "\n");
    clearTimeout(this.#burstEnding);
    this.#burstEnding = undefined;
    this.#burst = "";
    if (text !== "") this.#listener.onStroke({ kind: "text", text });
  }

  /** As the terminal would have: to the whole job, so that a script or `npx` around it hears too. */
  #raise(signal: NodeJS.Signals): void {
    this.#passText();
    this.#release();
    if (signal === "SIGTSTP") this.#listener.onSuspend();
    process.kill(placeOnTerminal() === "foreground" ? 0 : process.pid, signal);
  }
}

/** Leaves, as at the end of input. */
export function hangUp(): void {
  process.kill(process.pid, "SIGTERM");
}
