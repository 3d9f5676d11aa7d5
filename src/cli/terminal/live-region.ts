import type { Output } from "./output.ts";

/** Frames slow down while nothing changes, so that a waiting run costs next to nothing. */
const FRAME_MS = { moving: 100, still: 500 };

/** Off a terminal, the silence before a reminder. Some CI systems end a job after ten minutes. */
const SILENCE_MS = { first: 30_000, longest: 300_000 };

const ERASE_BELOW = "\r\x1b[J";

/** Terminals that know this mode show a frame whole, and others ignore it. */
const atOnce = (text: string): string => `\x1b[?2026h${text}\x1b[?2026l`;

/** A terminal may draw a character wider than it was measured; its line must still take one row. */
const unwrapped = (text: string): string => `\x1b[?7l${text}\x1b[?7h`;

export interface InputLine {
  text: string;
  /** Where the cursor stands, from 0. */
  column: number;
}

interface Live {
  /** Given the number of rows that it may use. */
  lines(rows: number): string[];
  /** The line that a person types on, if there is one. */
  input?(): InputLine | undefined;
  /** Where nothing can be redrawn, what the trail says after a silence. */
  reminder?(): string[];
}

/**
 * Lines that are redrawn in place, below a trail that scrolls. Off a terminal there is only the
 * trail. Between frames the cursor rests on a blank row above the region, so erasing the region
 * needs no count of its rows, which a resize would change. A person types on that row.
 */
export class LiveRegion {
  readonly #output: Output;
  readonly #live: Live;
  #timer: NodeJS.Timeout | undefined;
  #trail = "";
  /** The trail waits here while a person answers, so that what they answer stays in view. */
  #held: string | undefined;
  #drawn = "";
  #column = 0;
  #isClosed = false;

  constructor(output: Output, live: Live) {
    this.#output = output;
    this.#live = live;
    if (output.canRedraw) this.#drawAfter(FRAME_MS.moving);
    else this.#remindAfter(SILENCE_MS.first);
  }

  #drawAfter(ms: number): void {
    this.#timer = setTimeout(() => {
      const before = this.#drawn;
      this.draw();
      this.#drawAfter(this.#drawn === before ? FRAME_MS.still : FRAME_MS.moving);
    }, ms);
  }

  #remindAfter(ms: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#output.lines(this.#live.reminder?.() ?? []);
      this.#remindAfter(Math.min(2 * ms, SILENCE_MS.longest));
    }, ms);
  }

  printAbove(line: string): void {
    if (this.#isClosed) return;
    if (!this.#output.canRedraw) {
      this.#output.lines([line]);
      this.#remindAfter(SILENCE_MS.first);
    } else if (this.#held !== undefined) this.#held += `${line}\n`;
    else this.#trail += `${line}\n`;
  }

  /** Shown at the next frame, even while the trail is held. */
  printAboveInput(line: string): void {
    this.#trail += `${line}\n`;
  }

  /** Prints `heading`, and holds the trail after it. With undefined the trail goes on. */
  holdBelow(heading: string[] | undefined): void {
    this.#trail += (this.#held ?? "") + (heading ?? []).map((line) => `${line}\n`).join("");
    this.#held = heading && "";
  }

  /** Erases the region until the next frame, and leaves the trail. */
  erase(): void {
    if (this.#drawn !== "" || this.#trail !== "") this.#write("", 0);
  }

  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    clearTimeout(this.#timer);
    this.holdBelow(undefined);
    this.erase();
  }

  draw(): void {
    if (this.#isClosed) return;
    const rows = Math.floor((this.#output.rows - 1) * (this.#held === undefined ? 0.6 : 0.3));
    const lines = this.#live.lines(rows).slice(0, rows);
    const below = lines.length > 0 ? `\n${lines.join("\n")}\x1b[${lines.length}A\r` : "";
    const input = this.#live.input?.();
    const region = input ? `${input.text}${below}\x1b[${input.column + 1}G` : below;
    if (region !== this.#drawn || this.#trail !== "") this.#write(region, input?.column ?? 0);
  }

  #write(region: string, column: number): void {
    // A window that was narrowed has wrapped the typed line, and the cursor has gone down with it.
    const wrapped = Math.floor(Math.max(0, this.#column - 1) / this.#output.columns);
    const up = wrapped > 0 ? `\x1b[${wrapped}A` : "";
    this.#output.write(atOnce(up + ERASE_BELOW + this.#trail + unwrapped(region)));
    this.#trail = "";
    this.#drawn = region;
    this.#column = column;
  }
}
