import { join } from "node:path";
import type { Environment } from "../environment.ts";
import { commitRef, Remote } from "./remote.ts";
import { cacheOfRemote, LocalObjects } from "./remote-cache.ts";
import type { Commit, Copy, RunRepository } from "./repository.ts";
import { openRunRepository } from "./run-repository.ts";

interface RemoteRepositoryOptions {
  directory: string;
  cacheDirectory: string;
  url: string;
  /** Where the run's refs are on the remote, such as `refs/muster/k3f9`. */
  refs: string;
  base: Commit;
  env: Environment;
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
  const remote = new Remote(gitDirectory, url, env);
  const objects = new LocalObjects(gitDirectory, new Remote(cache, url, env), refs, env);
  const { having, note } = objects;
  const onRemote = (ref: string): string =>
    ref.startsWith("refs/heads/") ? `${refs}/branch` : ref;
  return {
    copy: (name) => fetchingCopy(local.copy(name), objects),
    async commit(tree, parents, message) {
      const commit = await having([tree, ...parents], () => local.commit(tree, parents, message));
      await remote.push([`${commit}:${commitRef(refs, commit)}`]);
      return note(commit);
    },
    treeOf: (tree) => having([tree], () => local.treeOf(tree)).then(note),
    async merge(from, ours, theirs, labels) {
      const ids = [from, ours, theirs];
      const merge = await having(ids, () => local.merge(from, ours, theirs, labels));
      note(merge.tree);
      return merge;
    },
    withFilesFrom: (tree, source, paths) =>
      having([tree, source], () => local.withFilesFrom(tree, source, paths)),
    changes: (from, to) => having([from, to], () => local.changes(from, to)),
    diff: (from, to, maxBytes) => having([from, to], () => local.diff(from, to, maxBytes)),
    patch: (from, to) => having([from, to], () => local.patch(from, to)),
    diffSize: (from, to) => having([from, to], () => local.diffSize(from, to)),
    readFile: (tree, path) => having([tree], () => local.readFile(tree, path)),
    tipOf: async (ref) => (await remote.list(onRemote(ref))).get(onRemote(ref)),
    publish: (ref, commit) => having([commit], () => remote.push([`+${commit}:${onRemote(ref)}`])),
  };
}

function fetchingCopy(copy: Copy, { having, note }: LocalObjects): Copy {
  return {
    directory: copy.directory,
    exists: () => copy.exists(),
    create: (head, files = head) => having([head, files], () => copy.create(head, files)),
    setUp: (request) => copy.setUp(request),
    snapshot: () => copy.snapshot().then(note),
    setFiles: (tree) => having([tree], () => copy.setFiles(tree)),
    resetFiles: (tree) => having([tree], () => copy.resetFiles(tree)),
    discard: () => copy.discard(),
    remove: () => copy.remove(),
  };
}
