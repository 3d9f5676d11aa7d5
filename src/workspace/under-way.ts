import { stripVTControlCharacters } from "node:util";
import type { Clock } from "../clock.ts";

/** What is over sooner than this costs no write, and what is not costs at most one as often. */
const SAVE_EVERY_MS = 1000;
/** A silent command is saved again this often, so that a reader can tell it from a crash. */
const RENEW_EVERY_MS = 5000;
export const BELIEVED_MS = 3 * RENEW_EVERY_MS;

const KEPT = { bytes: 4096, lines: 5, characters: 200 };

/** Something slow that Muster itself does in a copy. Making the copy has no command. */
export type Doing = { kind: "copy"; command: null } | { kind: "setup" | "check"; command: string };

/** `lines` are the last that it printed, as plain text. */
type Sighting = Doing & { ms: number; lines: string[] };

/** Tells whoever follows a run what is under way in one copy. */
export class UnderWayReporter {
  readonly #clock: Clock;
  readonly #save: (sighting: Sighting | undefined) => Promise<void>;
  #current: { doing: Doing; startedAt: number; output: Buffer } | undefined;

  /** `save` is given undefined once nothing is under way. */
  constructor(clock: Clock, save: (sighting: Sighting | undefined) => Promise<void>) {
    this.#clock = clock;
    // The work must not fail for this. If the store has a fault, its own next write meets that.
    this.#save = (sighting) => save(sighting).catch(() => {});
  }

  /** A call within another's `work` is shown in its place. */
  async during<T>(doing: Doing, work: () => Promise<T>): Promise<T> {
    const outer = this.#current;
    this.#current = { doing, startedAt: this.#clock.steadyNow(), output: Buffer.alloc(0) };
    const done = new AbortController();
    const saving = outer === undefined && this.#keepSaving(done.signal);
    try {
      return await work();
    } finally {
      this.#current = outer;
      done.abort();
      await saving;
    }
  }

  addOutput(chunk: Uint8Array): void {
    const current = this.#current;
    if (current === undefined) return;
    const end = chunk.subarray(-KEPT.bytes);
    current.output = Buffer.concat([current.output, end]).subarray(-KEPT.bytes);
  }

  async #keepSaving(done: AbortSignal): Promise<void> {
    let saved: { output: Buffer; at: number } | undefined;
    for (;;) {
      await this.#clock.sleep(SAVE_EVERY_MS, done);
      if (done.aborted || this.#current === undefined) break;
      const { doing, startedAt, output } = this.#current;
      const now = this.#clock.steadyNow();
      if (output === saved?.output && now - saved.at < RENEW_EVERY_MS) continue;
      saved = { output, at: now };
      await this.#save({ ...doing, ms: Math.round(now - startedAt), lines: plainLines(output) });
    }
    if (saved !== undefined) await this.#save(undefined);
  }
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: how a progress bar starts its line again
const LINE_RESTART = /\r|\x08+|\x1b\[(?:[01]?G|2K)/;

/** Of a line that was drawn over, as a progress bar is, only the last state counts. */
function plainLines(output: Buffer): string[] {
  const plain = (text: string): string =>
    stripVTControlCharacters(text)
      .replaceAll("\t", "  ")
      .replace(/\p{Cc}/gu, "")
      .trimEnd();
  return output
    .toString()
    .split("\n")
    .flatMap((line) => line.split(LINE_RESTART).map(plain).findLast(Boolean) ?? [])
    .slice(-KEPT.lines)
    .map((line) => [...line].slice(0, KEPT.characters).join(""));
}
