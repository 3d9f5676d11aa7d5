import { createHash } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { Environment } from "../environment.ts";
import { MusterError } from "../errors.ts";
import { placeFolder, statOf, withTempPath } from "./disk.ts";
import { Git } from "./git.ts";
import { writeGitDirectory } from "./git-directory.ts";
import type { Commit } from "./repository.ts";

const REFS_PER_PUSH = 200;

/** The remote could not be reached. That is no fault of the task that needed it. */
export class RemoteError extends MusterError {}

/** A git remote, as seen from one repository, with the person's own credentials. */
export class Remote {
  readonly #git: Git;
  readonly #url: string;

  constructor(directory: string, url: string, env: Environment) {
    this.#git = Git.at(directory, env);
    this.#url = url;
  }

  /** Each is `source:destination`, and only `+` may overwrite. */
  async push(refspecs: readonly string[]): Promise<void> {
    for (let at = 0; at < refspecs.length; at += REFS_PER_PUSH) {
      await this.#run(
        ["push", "--quiet", "--no-signed", "--no-follow-tags"],
        refspecs.slice(at, at + REFS_PER_PUSH),
      );
    }
  }

  async fetch(refspecs: readonly string[]): Promise<void> {
    await this.#run(
      ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc"],
      refspecs,
    );
  }

  /** By name, the refs that match `pattern`. */
  async list(pattern: string): Promise<Map<string, Commit>> {
    const lines = (await this.#run(["ls-remote"], [pattern])).split("\n").filter(Boolean);
    return new Map(lines.map((line) => line.split("\t").reverse() as [string, Commit]));
  }

  async #run(command: readonly string[], refs: readonly string[]): Promise<string> {
    const { exit, stdout, stderr } = await this.#git.attempt([
      ...command,
      "--",
      this.#url,
      ...refs,
    ]);
    if (exit === 0) return stdout.toString();
    const text = `git ${command[0]} failed for the remote ${this.#url}: ${stderr.trim()}`;
    // A hook or a size limit refuses what was pushed, and would again.
    const isRefused = /\[remote rejected\].*(declined|exceed|denied)/.test(stderr);
    throw isRefused ? new MusterError("refused", text) : new RemoteError("failed", text);
  }
}

/** This machine's bare cache of a remote, which its runs share. */
export async function cacheOfRemote(folder: string, url: string, sample: Commit): Promise<string> {
  const path = join(folder, `${createHash("sha256").update(url).digest("hex").slice(0, 16)}.git`);
  if (await statOf(path)) return path;
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await withTempPath(folder, async (temp) => {
    const objectFormat = sample.length === 40 ? "sha1" : "sha256";
    await writeGitDirectory(temp, {
      objectFormat,
      borrows: [],
      durable: true,
      config: { "core.bare": "true" },
    });
    await placeFolder(temp, path);
  });
  return path;
}
