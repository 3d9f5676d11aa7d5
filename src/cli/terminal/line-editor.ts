import { createInterface, type Key } from "node:readline";
import { PassThrough, Writable } from "node:stream";
import { revealed } from "../../printable.ts";
import { cut, widthOf } from "./wrap.ts";

/** Readline ends its line at a newline, so it holds this in its place. Unicode gives it no use. */
const NEWLINE = "\ufdd0";

/** A text with readline's editing keys. The caller reads the keys, and draws it. */
export class LineEditor {
  readonly #readline = createInterface({
    input: new PassThrough(),
    output: new Writable({ write: (_chunk, _encoding, done) => done() }),
    terminal: true,
    historySize: 0,
  });

  get text(): string {
    return this.#readline.line.replaceAll(NEWLINE, "\n");
  }

  insert(text: string): void {
    this.#readline.write(text.replace(/[\n\u2028\u2029]/g, NEWLINE));
  }

  press(key: Key): void {
    // On an empty line, Ctrl-D would close readline.
    if (this.#readline.line !== "" || key.name !== "d") this.#readline.write("", key);
  }

  clear(): void {
    this.press({ ctrl: true, name: "e" });
    this.press({ ctrl: true, name: "u" });
  }

  /** The part of the text around the cursor that fits in `columns`, on one row. */
  visible(columns: number): { before: string; after: string } {
    const { line, cursor } = this.#readline;
    const shown = (text: string): string =>
      revealed(text).replaceAll("\t", " ").replaceAll(NEWLINE, "↵");
    const near = line.slice(Math.max(0, cursor - 4 * columns), cursor);
    const characters = [...shown(near)].slice(-columns);
    while (characters.length > 0 && widthOf(characters.join("")) >= columns) characters.shift();
    const before = characters.join("");
    return { before, after: cut(shown(line.slice(cursor)), columns - widthOf(before)) };
  }
}
