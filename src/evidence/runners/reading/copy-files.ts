import {
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  openSync,
  readSync,
  realpathSync,
  type Stats,
} from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative } from "node:path";
import { codeOf } from "../../../errors.ts";
import { dotlessPathOf } from "../../../shell/dotless-path.ts";
import type { Copy } from "../../../workspace/repository.ts";

const FILE_MB = 100;
const ALL_MB = 400;
const NOT_SEARCHED = new Set([".git", "node_modules", ".venv", ".tox", "__pycache__"]);

/** Its message ends the sentence "The report could not be read: …". */
export class Unreadable extends Error {}

/** Reads what a check left in its copy: regular files only, and nothing that a link leads out to. */
export class CopyFiles {
  readonly #path: string;
  /** The copy's paths as commands may spell them, the longer first. */
  readonly #spellings: string[];
  readonly #real: string;
  #room = ALL_MB * 1e6;

  constructor({ path, directory }: Pick<Copy, "path" | "directory">) {
    this.#path = path;
    this.#real = realpathSync.native(path);
    this.#spellings = [directory, dotlessPathOf(directory), this.#real].sort(
      (a, b) => b.length - a.length,
    );
  }

  /** With no byte-order mark, and with plain line breaks. Throws `Unreadable`. */
  text(file: string): string {
    try {
      return decode(this.#bytes(file)).replaceAll("\r\n", "\n");
    } catch (error) {
      if (error instanceof Unreadable) throw error;
      throw new Unreadable(
        codeOf(error) === "ELOOP" ? "it is a link" : `the system says ${codeOf(error)}`,
      );
    }
  }

  /** Undefined if nothing is there, or the way there leaves the copy. */
  stat(file: string): Stats | undefined {
    try {
      return lstatSync(this.#inside(file));
    } catch {
      return undefined;
    }
  }

  /** All but folders, at any depth and in no order. It follows no link, and leaves installed packages out. */
  async below(folder: string): Promise<string[]> {
    const files: string[] = [];
    const search = async (prefix: string): Promise<void> => {
      const listing = readdir(join(this.#path, prefix), { withFileTypes: true });
      const inner: Promise<void>[] = [];
      for (const entry of await listing.catch(() => [])) {
        if (!entry.isDirectory()) files.push(prefix + entry.name);
        else if (!NOT_SEARCHED.has(entry.name)) inner.push(search(`${prefix}${entry.name}/`));
      }
      await Promise.all(inner);
    };
    if (this.stat(folder)?.isDirectory()) await search(folder === "." ? "" : join(folder, "/"));
    return files;
  }

  /** An absolute path of a command's, relative to the repository. Null if it lies outside. */
  relative(path: string): string | null {
    if (!isAbsolute(path)) return null;
    return this.#spellings.map((top) => relative(top, path)).find(staysInside) ?? null;
  }

  /** The copy's path differs between trees, and a test's parameters may hold it. */
  withoutPath(text: string): string {
    return this.#spellings.reduce(
      (rest, top) => rest.replaceAll(`${top}/`, "").replaceAll(top, "."),
      text,
    );
  }

  #inside(file: string): string {
    const folder = realpathSync.native(join(this.#path, dirname(file)));
    const real = join(folder, basename(file));
    if (!staysInside(relative(this.#real, real))) throw new Unreadable("it lies outside the copy");
    return real;
  }

  #bytes(file: string): Buffer {
    const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = constants;
    const fd = openSync(this.#inside(file), O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    try {
      const stats = fstatSync(fd);
      // A process that the check left running may have swapped a folder for a link meanwhile.
      const now = lstatSync(this.#inside(file));
      if (!stats.isFile() || stats.ino !== now.ino || stats.dev !== now.dev) {
        throw new Unreadable("it is not a regular file");
      }
      if (stats.size > FILE_MB * 1e6) throw new Unreadable(`it is larger than ${FILE_MB} MB`);
      if (stats.size > this.#room) throw new Unreadable(`the reports exceed ${ALL_MB} MB in all`);
      this.#room -= stats.size;
      const bytes = Buffer.alloc(stats.size);
      return bytes.subarray(0, readSync(fd, bytes));
    } finally {
      closeSync(fd);
    }
  }
}

function staysInside(path: string): boolean {
  return !`${path}/`.startsWith("../");
}

function decode(bytes: Buffer): string {
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)];
  return new TextDecoder(encoding).decode(bytes);
}
