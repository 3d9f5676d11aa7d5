import type { Copy, RunRepository, Treeish } from "./repository.ts";

/** Where a run's objects come from when this machine may lack them. */
export interface Supply {
  /** Does `work` once these objects are here, with all of their files. */
  having<T>(ids: readonly Treeish[], work: () => Promise<T>): Promise<T>;
  /** For one that has just been made here. */
  note<Id extends Treeish>(id: Id): Id;
}

/** The same repository, which fetches each commit when it is first used. */
export function fetchingFirst(local: RunRepository, supply: Supply): RunRepository {
  const { having, note } = supply;
  return {
    copy: (name, fence) => fetchingCopy(local.copy(name, fence), supply),
    commit: (tree, parents, message) =>
      having([tree, ...parents], () => local.commit(tree, parents, message)),
    treeOf: (tree) => having([tree], () => local.treeOf(tree)).then(note),
    async merge(from, ours, theirs, labels) {
      const ids = [from, ours, theirs];
      const merge = await having(ids, () => local.merge(from, ours, theirs, labels));
      note(merge.tree);
      return merge;
    },
    withFilesFrom: (tree, source, paths) =>
      having([tree, source], () => local.withFilesFrom(tree, source, paths)),
    withTexts: (tree, texts) => having([tree], () => local.withTexts(tree, texts)),
    changes: (from, to) => having([from, to], () => local.changes(from, to)),
    diff: (from, to, maxBytes) => having([from, to], () => local.diff(from, to, maxBytes)),
    patch: (from, to, part) => having([from, to], () => local.patch(from, to, part)),
    diffSize: (from, to) => having([from, to], () => local.diffSize(from, to)),
    diffStat: (from, to, columns) => having([from, to], () => local.diffStat(from, to, columns)),
    readFile: (tree, path) => having([tree], () => local.readFile(tree, path)),
    readFiles: (tree, paths, maxBytes) =>
      having([tree], () => local.readFiles(tree, paths, maxBytes)),
    filesHolding: (tree, strings) => having([tree], () => local.filesHolding(tree, strings)),
    filesWithMarkers: (tree, paths, labels) =>
      having([tree], () => local.filesWithMarkers(tree, paths, labels)),
    tipOf: (ref) => local.tipOf(ref),
    publish: (ref, commit, replacing) =>
      having([commit], () => local.publish(ref, commit, replacing)),
  };
}

function fetchingCopy(copy: Copy, { having, note }: Supply): Copy {
  return {
    directory: copy.directory,
    path: copy.path,
    exists: () => copy.exists(),
    create: (head, files = head) => having([head, files], () => copy.create(head, files)),
    prepare: (head) => having([head], () => copy.prepare(head)),
    foreseeSetup: (request) => having([request.tree], () => copy.foreseeSetup(request)),
    setUp: (request) => copy.setUp(request),
    snapshot: () => copy.snapshot().then(note),
    peek: () => copy.peek().then(note),
    edits: () => copy.edits(),
    resetGit: (head) => copy.resetGit(head),
    setFiles: (tree) => having([tree], () => copy.setFiles(tree)),
    resetFiles: (tree) => having([tree], () => copy.resetFiles(tree)),
    discard: () => copy.discard(),
    remove: () => copy.remove(),
  };
}
