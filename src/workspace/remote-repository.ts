import { join } from "node:path";
import type { Environment } from "../environment.ts";
import { Git } from "./git.ts";
import { cacheOfRemote, Remote } from "./remote.ts";
import type { Commit, Copy, RunRepository, Tree } from "./repository.ts";
import { openRunRepository } from "./run-repository.ts";
import { lookUp } from "./trees.ts";

export interface RemoteRepositoryOptions {
  directory: string;
  cacheDirectory: string;
  url: string;
  /** Where the run's refs are on the remote, such as `refs/muster/k3f9`. */
  refs: string;
  base: Commit;
  env: Environment;
}

/** The name on the remote of a ref that is meant for the person's repository. */
function remoteName(refs: string, ref: string): string {
  return ref.startsWith("refs/heads/") ? `${refs}/branch` : ref;
}

export function commitRef(refs: string, commit: Commit): string {
  return `${refs}/commits/${commit}`;
}

/**
 * A run's repository on a machine that has no checkout. A commit is on the remote before the store
 * hears of it, so any id in the store can be fetched, and is when it is first used here.
 */
export async function openRemoteRepository(
  options: RemoteRepositoryOptions,
): Promise<RunRepository> {
  const { directory, cacheDirectory, url, refs, base, env } = options;
  const cache = await cacheOfRemote(join(cacheDirectory, "repositories"), url, base);
  const local = await openRunRepository({ directory, checkout: cache, cacheDirectory, env });
  const gitDirectory = join(directory, "git");
  const inbound = new Remote(cache, url, env);
  const outbound = new Remote(gitDirectory, url, env);
  const have = fetchingOnce(Git.at(gitDirectory, env), inbound, refs);
  const having = async <T>(ids: readonly Tree[], work: () => Promise<T>): Promise<T> => {
    for (const id of ids) await have(id);
    return work();
  };
  return {
    copy: (name) => fetchingCopy(local.copy(name), having),
    async commit(tree, parents, message) {
      const commit = await having([tree, ...parents], () => local.commit(tree, parents, message));
      await outbound.push([`${commit}:${commitRef(refs, commit)}`]);
      return commit;
    },
    treeOf: (tree) => having([tree], () => local.treeOf(tree)),
    merge: (from, ours, theirs, labels) =>
      having([from, ours, theirs], () => local.merge(from, ours, theirs, labels)),
    withFilesFrom: (tree, source, paths) =>
      having([tree, source], () => local.withFilesFrom(tree, source, paths)),
    changes: (from, to) => having([from, to], () => local.changes(from, to)),
    diff: (from, to, maxBytes) => having([from, to], () => local.diff(from, to, maxBytes)),
    patch: (from, to) => having([from, to], () => local.patch(from, to)),
    diffSize: (from, to) => having([from, to], () => local.diffSize(from, to)),
    readFile: (tree, path) => having([tree], () => local.readFile(tree, path)),
    tipOf: async (ref) => (await inbound.list(remoteName(refs, ref))).get(remoteName(refs, ref)),
    publish: (ref, commit) =>
      having([commit], () => outbound.push([`+${commit}:${remoteName(refs, ref)}`])),
  };
}

/** One fetch at a time, so that tasks which start together download the base once. */
function fetchingOnce(git: Git, remote: Remote, refs: string): (id: Tree) => Promise<void> {
  const present = new Set<Tree>();
  let last: Promise<unknown> = Promise.resolve();
  const fetch = async (id: Tree): Promise<void> => {
    if (present.has(id)) return;
    if ((await lookUp(git, [id]))[0] === undefined)
      await remote.fetch([`${commitRef(refs, id)}:${commitRef(refs, id)}`]);
    present.add(id);
  };
  return async (id) => {
    if (present.has(id)) return;
    const fetching = last.then(() => fetch(id));
    last = fetching.catch(() => {});
    await fetching;
  };
}

function fetchingCopy(
  copy: Copy,
  having: <T>(ids: readonly Tree[], work: () => Promise<T>) => Promise<T>,
): Copy {
  return {
    directory: copy.directory,
    exists: () => copy.exists(),
    create: (head, files = head) => having([head, files], () => copy.create(head, files)),
    setUp: (request) => copy.setUp(request),
    snapshot: () => copy.snapshot(),
    setFiles: (tree) => having([tree], () => copy.setFiles(tree)),
    discard: () => copy.discard(),
    remove: () => copy.remove(),
  };
}
