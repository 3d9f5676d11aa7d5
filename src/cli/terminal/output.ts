import type { Environment } from "../../environment.ts";
import { codeOf } from "../../errors.ts";
import { type Page, type Style, styleOf } from "./style.ts";

/** Lines that go to a file or a pipe are cut only where they would be very long. */
const COLUMNS_OFF_TERMINAL = 160;

/** The reader has left: a pipe was closed, or a terminal hung up. */
const READER_LEFT = new Set<string | undefined>(["EPIPE", "EIO", "ECONNRESET"]);

type Stream = NodeJS.WritableStream & { isTTY?: boolean; columns?: number; rows?: number };

/** Standard output or standard error. Once a write has failed, later ones are dropped. */
export class Output implements Page {
  readonly style: Style;
  readonly isTerminal: boolean;
  readonly canRedraw: boolean;
  readonly #stream: Stream;
  #error: Error | undefined;
  #written: Promise<void> = Promise.resolve();

  constructor(stream: Stream, env: Environment) {
    this.#stream = stream;
    this.isTerminal = stream.isTTY === true;
    this.canRedraw = this.isTerminal && env.TERM !== "dumb";
    this.style = styleOf(this.canRedraw && !env.NO_COLOR);
    // Each write's callback gets its error; without a listener it would be thrown as well.
    stream.on("error", () => {});
  }

  get columns(): number {
    return this.isTerminal ? this.#stream.columns || 80 : COLUMNS_OFF_TERMINAL;
  }

  get rows(): number {
    return this.#stream.rows || 24;
  }

  get isClosed(): boolean {
    return this.#error !== undefined;
  }

  /** Why output was lost that someone still wanted, such as a full disk. */
  get failure(): Error | undefined {
    return READER_LEFT.has(codeOf(this.#error)) ? undefined : this.#error;
  }

  write(text: string | Uint8Array): void {
    if (this.isClosed || text === "") return;
    this.#written = new Promise((resolve) => {
      this.#stream.write(text, (error) => {
        this.#error ??= error ?? undefined;
        resolve();
      });
    });
  }

  lines(lines: string[]): void {
    this.write(lines.map((line) => `${line}\n`).join(""));
  }

  /** Resolves once all that was written has left this process. */
  flush(): Promise<void> {
    return this.#written;
  }
}
