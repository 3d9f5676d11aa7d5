import { tmpdir } from "node:os";
import { join } from "node:path";
import { obstacleTo, statOf, withTempPath } from "./disk.ts";
import type { Git } from "./git.ts";
import type { Commit } from "./repository.ts";
import {
  ABSENT_MODE,
  differences,
  type Entry,
  isAncestor,
  joinFields,
  SUBMODULE_MODE,
} from "./trees.ts";

export interface Judgement {
  /** Paths where landing would destroy content that no commit holds. */
  blocking: string[];
  /** Uncommitted files, as they are on disk, that the base or the landing itself holds. */
  replaceable: Entry[];
}

interface IndexEntry extends Entry {
  /** `S` outside a sparse checkout, `M` for a conflict. */
  tag: string;
}

/** One path's versions. */
interface Versions {
  path: string;
  head: Entry;
  /** Those of the base and of the landing, where they differ from `head`. */
  others: Entry[];
  /** Whether the landing changes it from `head`. */
  lands: boolean;
}

/** Sorts out the uncommitted changes that lie in the way from `head` to `commit`. */
export async function judgeUncommitted(
  git: Git,
  commits: { head: Commit; base: Commit; commit: Commit },
): Promise<Judgement> {
  const versions = await listVersions(git, commits);
  const [index, disk] = await Promise.all([readIndex(git), readDisk(git, [...versions.keys()])]);
  const blocking = [...index.values()].filter(({ tag }) => tag === "M").map(({ path }) => path);
  const replaceable: Entry[] = [];

  for (const { path, head, others, lands } of versions.values()) {
    const absent: Entry = { path, mode: ABSENT_MODE, id: "0".repeat(head.id.length) };
    const staged = index.get(path);
    const file = disk.get(path) ?? (staged?.tag === "S" ? staged : absent);
    const held = ({ id }: Entry): Entry | undefined =>
      [head, ...others].find((one) => one.id === id);
    const match = held(file);
    if (!match || !held(staged ?? absent)) {
      if (lands) blocking.push(path);
    } else if (match !== head || (staged ?? absent).id !== head.id) {
      replaceable.push(match);
    }
    if (lands && file === absent && head.mode === ABSENT_MODE) {
      blocking.push(
        ...(await listInTheWay(git, path)).filter((other) => !versions.get(other)?.lands),
      );
    }
  }
  return { blocking: [...new Set(blocking)], replaceable };
}

async function listVersions(
  git: Git,
  { head, base, commit }: { head: Commit; base: Commit; commit: Commit },
): Promise<Map<string, Versions>> {
  const [landing, baseIsCommitted] = await Promise.all([
    differences(git, head, commit),
    isAncestor(git, base, head),
  ]);
  const versions = new Map<string, Versions>();
  for (const { path, from, to } of landing) {
    if (from.mode === SUBMODULE_MODE || to.mode === SUBMODULE_MODE) continue;
    versions.set(path, { path, head: from, others: [to], lands: true });
  }
  if (baseIsCommitted) return versions;

  // Only the base's own changes count: a file put back to an older commit's content is an edit.
  const fork = await git.text(["merge-base", head, base]);
  const inBase = new Set((await differences(git, fork, base)).map(({ path }) => path));
  for (const { path, from, to } of await differences(git, head, base)) {
    if (!inBase.has(path) || from.mode === SUBMODULE_MODE || to.mode === SUBMODULE_MODE) continue;
    const known = versions.get(path) ?? { path, head: from, others: [], lands: false };
    versions.set(path, { ...known, others: [...known.others, to] });
  }
  return versions;
}

async function readIndex(git: Git): Promise<Map<string, IndexEntry>> {
  const entries = new Map<string, IndexEntry>();
  for (const field of await git.fields(["ls-files", "-z", "-t", "--stage"])) {
    const tab = field.indexOf("\t");
    const [tag = "", mode = "", id = ""] = field.slice(0, tab).split(" ");
    const path = field.slice(tab + 1);
    entries.set(path, { tag, mode, id, path });
  }
  return entries;
}

/** Hashes into an empty index, since the person's may be told to overlook a file's changes. */
async function readDisk(git: Git, paths: readonly string[]): Promise<Map<string, Entry>> {
  const files: string[] = [];
  for (const path of paths) {
    const stats = await statOf(join(git.directory, path));
    if (stats && !stats.isDirectory() && !(await obstacleTo(git.directory, path))) files.push(path);
  }
  return withTempPath(tmpdir(), async (index) => {
    const empty = git.with({ GIT_INDEX_FILE: index });
    const args = ["update-index", "--add", "--info-only", "-z", "--stdin"];
    await empty.bytes(args, { input: joinFields(files) });
    return readIndex(empty);
  });
}

/** What a new file at `path` would displace: a file where it needs a folder, or the reverse. */
async function listInTheWay(git: Git, path: string): Promise<string[]> {
  const obstacle = await obstacleTo(git.directory, path);
  if (obstacle) return [obstacle];
  if (!(await statOf(join(git.directory, path)))) return [];
  return git.fields(["ls-files", "-z", "--cached", "--others", "--", path]);
}
