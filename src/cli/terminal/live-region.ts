import type { Output } from "./output.ts";

/** Frames slow down while nothing changes, so that a waiting run costs next to nothing. */
const FRAME_MS = { moving: 100, still: 500 };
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

/**
 * Lines that are redrawn in place, below a trail that scrolls. Off a terminal there is only the
 * trail. Between frames the cursor rests on a blank row above the region, so erasing the region
 * needs no count of its rows, which a resize would change. A person types on that row.
 */
export class LiveRegion {
  readonly #output: Output;
  readonly #render: (rows: number) => string[];
  #timer: NodeJS.Timeout | undefined;
  #trail = "";
  /** The trail waits here while a person types, so that what they answer stays in view. */
  #held = "";
  #input: (() => InputLine) | undefined;
  #drawn = "";
  #isClosed = false;

  /** `render` is given the number of rows that it may use. */
  constructor(output: Output, render: (rows: number) => string[]) {
    this.#output = output;
    this.#render = render;
    if (output.canRedraw) this.#drawAfter(FRAME_MS.moving);
  }

  #drawAfter(ms: number): void {
    this.#timer = setTimeout(() => {
      const before = this.#drawn;
      this.draw();
      this.#drawAfter(this.#drawn === before ? FRAME_MS.still : FRAME_MS.moving);
    }, ms);
  }

  printAbove(line: string): void {
    if (this.#isClosed) return;
    if (!this.#output.canRedraw) this.#output.lines([line]);
    else if (this.#input) this.#held += `${line}\n`;
    else this.#trail += `${line}\n`;
  }

  printAboveInput(line: string): void {
    this.#trail += `${line}\n`;
  }

  /** Shows a line to type on, below `heading`, or with undefined takes it away. */
  setInput(input: (() => InputLine) | undefined, heading: string[] = []): void {
    this.#trail += this.#held + heading.map((line) => `${line}\n`).join("");
    this.#held = "";
    this.#input = input;
    if (input) this.draw();
  }

  /** Erases the region, and leaves the trail. */
  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    clearTimeout(this.#timer);
    if (this.#output.canRedraw) this.#output.write(ERASE_BELOW + this.#trail + this.#held);
  }

  draw(): void {
    if (this.#isClosed) return;
    const rows = Math.floor((this.#output.rows - 1) * (this.#input ? 0.3 : 0.6));
    const lines = this.#render(rows).slice(0, rows);
    const below = lines.length > 0 ? `\n${lines.join("\n")}\x1b[${lines.length}A\r` : "";
    const input = this.#input?.();
    const region = input ? `${input.text}${below}\x1b[${input.column + 1}G` : below;
    if (region === this.#drawn && this.#trail === "") return;
    this.#output.write(atOnce(ERASE_BELOW + this.#trail + unwrapped(region)));
    this.#trail = "";
    this.#drawn = region;
  }
}
