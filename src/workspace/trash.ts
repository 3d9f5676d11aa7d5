import { randomUUID } from "node:crypto";
import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../environment.ts";
import { countInBackground, inBackground } from "./background.ts";
import { removeEvenIfReadOnly, statOf } from "./disk.ts";
import { launch } from "./launcher.ts";

/**
 * Beyond this many, a removal is waited for, so that what is to be removed cannot fill the disk.
 */
const MOST_IN_BACKGROUND = 8;
// Go's module cache, among others, makes folders that their owner cannot write to.
const REMOVE = 'exec 2>/dev/null; rm -rf "$1" || { chmod -R u+rwX "$1"; rm -rf "$1"; }';

/** Removing a large copy can take a minute, so it is moved aside, and no task waits for the rest. */
export class Trash {
  readonly #directory: string;
  readonly #env: Environment;

  constructor(directory: string, env: Environment) {
    this.#directory = directory;
    this.#env = env;
  }

  /**
   * The paths are free once this resolves. What a removal that is cut off leaves is for `empty`.
   */
  async discard(paths: readonly string[]): Promise<void> {
    const found = await Promise.all(paths.map(statOf));
    const present = paths.filter((_, at) => found[at]);
    if (present.length === 0) return;
    const folder = join(this.#directory, randomUUID());
    try {
      mkdirSync(folder, { recursive: true });
      for (const [at, path] of present.entries()) renameSync(path, join(folder, `${at}`));
    } catch {
      // On a full disk, say, only removing is possible.
      for (const path of [...present, folder]) await removeEvenIfReadOnly(path);
      return;
    }
    await this.#remove(folder);
  }

  empty(): Promise<void> {
    return removeEvenIfReadOnly(this.#directory);
  }

  async #remove(folder: string): Promise<void> {
    const job = { program: "/bin/sh", args: ["-c", REMOVE, "sh", folder], directory: "/" };
    const removal = launch(this.#env, job);
    if (countInBackground() >= MOST_IN_BACKGROUND) await removal;
    else inBackground(removal);
  }
}
