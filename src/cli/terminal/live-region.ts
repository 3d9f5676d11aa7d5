import type { Output } from "./output.ts";

const FRAME_MS = 100;
const ERASE_BELOW = "\r\x1b[J";

/** Terminals that know this mode show a frame whole, and others ignore it. */
const atOnce = (text: string): string => `\x1b[?2026h${text}\x1b[?2026l`;

/** A terminal may draw a character wider than it was measured; its line must still take one row. */
const unwrapped = (text: string): string => `\x1b[?7l${text}\x1b[?7h`;

/**
 * Lines that are redrawn in place, below a trail that scrolls. Off a terminal there is only the
 * trail. Between frames the cursor rests on a blank row above the region, so erasing the region
 * needs no count of its rows, which a resize would change.
 */
export class LiveRegion {
  readonly #output: Output;
  readonly #render: (rows: number) => string[];
  readonly #timer: NodeJS.Timeout | undefined;
  #trail = "";
  #drawn = "";
  #isClosed = false;

  /** `render` is given the number of rows that it may use. */
  constructor(output: Output, render: (rows: number) => string[]) {
    this.#output = output;
    this.#render = render;
    this.#timer = output.canRedraw ? setInterval(() => this.#draw(), FRAME_MS) : undefined;
  }

  printAbove(line: string): void {
    if (this.#isClosed) return;
    if (this.#output.canRedraw) this.#trail += `${line}\n`;
    else this.#output.lines([line]);
  }

  /** Erases the region, and leaves the trail. */
  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    clearInterval(this.#timer);
    if (this.#output.canRedraw) this.#output.write(ERASE_BELOW + this.#trail);
  }

  #draw(): void {
    const rows = Math.floor((this.#output.rows - 1) * 0.6);
    const lines = this.#render(rows).slice(0, rows);
    const region = lines.length > 0 ? `\n${lines.join("\n")}\x1b[${lines.length}A\r` : "";
    if (region === this.#drawn && this.#trail === "") return;
    this.#output.write(atOnce(ERASE_BELOW + this.#trail + unwrapped(region)));
    this.#trail = "";
    this.#drawn = region;
  }
}
