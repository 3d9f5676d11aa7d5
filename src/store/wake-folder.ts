import { type FSWatcher, mkdirSync, rmSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Change } from "./database.ts";

/** Between changes that are only there to be shown. Each new file adds to the next sync. */
const GAP_MS = 100;

/**
 * How processes that share a SQLite store wake each other: one makes and removes a file that is
 * named for the change, and the others watch the folder. Every failure here is left to their poll.
 */
export class WakeFolder {
  readonly #folder: string;
  readonly #sender = Math.random().toString(36).slice(2);
  readonly #unsent = new Set<string>();
  #gap: NodeJS.Timeout | undefined;
  #watcher: FSWatcher | undefined;

  constructor(folder: string) {
    mkdirSync(folder, { recursive: true });
    this.#folder = folder;
  }

  announce({ run, stirs }: Change): void {
    this.#unsent.add([run ?? "", stirs ? "stirs" : "", this.#sender].join("_"));
    if (this.#gap === undefined) this.#sendAndPause();
    else if (stirs) this.#send();
  }

  listen(listener: (change: Change) => void): void {
    try {
      this.#watcher = watch(this.#folder, { persistent: false }, (_, name) => {
        const [run, stirs, sender] = (name ?? "").split("_");
        if (sender !== this.#sender) listener({ run: run || null, stirs: stirs === "stirs" });
      }).on("error", () => {});
    } catch {}
  }

  close(): void {
    clearTimeout(this.#gap);
    this.#send();
    this.#watcher?.close();
  }

  #sendAndPause(): void {
    this.#gap = undefined;
    if (this.#unsent.size === 0) return;
    this.#send();
    this.#gap = setTimeout(() => this.#sendAndPause(), GAP_MS).unref();
  }

  #send(): void {
    for (const name of this.#unsent) {
      try {
        writeFileSync(join(this.#folder, name), "");
        rmSync(join(this.#folder, name));
      } catch {}
    }
    this.#unsent.clear();
  }
}
