import { createHash } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { Environment } from "../environment.ts";
import { placeFolder, statOf, withTempPath } from "./disk.ts";
import { Git } from "./git.ts";
import { writeGitDirectory } from "./git-directory.ts";
import { keepCommit } from "./refs.ts";
import { commitRef, type Remote } from "./remote.ts";
import type { Commit, Tree } from "./repository.ts";
import { lookUp } from "./trees.ts";

/** This machine's bare cache of a remote, which its runs share. */
export async function cacheOfRemote(folder: string, url: string, sample: Commit): Promise<string> {
  const path = join(folder, `${createHash("sha256").update(url).digest("hex").slice(0, 16)}.git`);
  if (await statOf(path)) return path;
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await withTempPath(folder, async (temp) => {
    const objectFormat = sample.length === 40 ? "sha1" : "sha256";
    writeGitDirectory(temp, {
      objectFormat,
      borrows: [],
      durable: true,
      config: { "core.bare": "true" },
    });
    await placeFolder(temp, path);
  });
  return path;
}

/** Which of a run's objects are on this machine. The others are fetched when they are needed. */
export class LocalObjects {
  readonly #git: Git;
  readonly #remote: Remote;
  readonly #refs: string;
  readonly #present = new Set<Tree>();
  #fetching: Promise<unknown> = Promise.resolve();

  /** `remote` is as seen from the cache, which `gitDirectory` borrows from. */
  constructor(gitDirectory: string, remote: Remote, refs: string, env: Environment) {
    this.#git = Git.at(gitDirectory, env);
    this.#remote = remote;
    this.#refs = refs;
  }

  /** For one that has just been made here. */
  readonly note = (id: Tree): Tree => {
    this.#present.add(id);
    return id;
  };

  /** One fetch at a time, so that tasks which start together download the base once. */
  readonly having = async <T>(ids: readonly Tree[], work: () => Promise<T>): Promise<T> => {
    if (this.#unknown(ids).length > 0) {
      const fetching = this.#fetching.then(() => this.#fetch(this.#unknown(ids)));
      this.#fetching = fetching.catch(() => {});
      await fetching;
    }
    return work();
  };

  #unknown(ids: readonly Tree[]): Tree[] {
    return [...new Set(ids)].filter((id) => !this.#present.has(id));
  }

  async #fetch(ids: readonly Tree[]): Promise<void> {
    if (ids.length === 0) return;
    // A fetch that was cut off can leave a commit without its files, so only its ref tells.
    const names = ids.flatMap((id) => [`refs/commits/${id}`, `${id}^{tree}`]);
    const found = await lookUp(this.#git, names);
    const missing = ids.filter((id, at) => found[2 * at] !== id && found[2 * at + 1] !== id);
    const refs = missing.map((id) => commitRef(this.#refs, id));
    if (refs.length > 0) await this.#remote.fetch(refs.map((ref) => `${ref}:${ref}`));
    await Promise.all(missing.map((id) => keepCommit(this.#git.directory, id)));
    ids.forEach(this.note);
  }
}
