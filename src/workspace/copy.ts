import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { MusterError } from "../errors.ts";
import { inBackground } from "./background.ts";
import { conversionsOf } from "./checkout-facts.ts";
import type { FilterRules } from "./conversion.ts";
import { filtering } from "./conversion.ts";
import { lookAt, readIfPresent, replaceFile, statOf, writingTo } from "./disk.ts";
import { driversOf } from "./drivers.ts";
import type { Fence, FencedFolder } from "./fence.ts";
import { fenceVariables, pathThrough } from "./fence.ts";
import { type Git, GitError } from "./git.ts";
import { copyIgnoredFiles } from "./ignored-files.ts";
import type { RawPath } from "./paths.ts";
import { readablePath } from "./paths.ts";
import type {
  Commit,
  Copy,
  CopyName,
  SetupRequest,
  SetupResult,
  Tree,
  Treeish,
} from "./repository.ts";
import type { RunGit } from "./run-git.ts";
import {
  fingerprint,
  fingerprintsOf,
  foreseeSetup,
  ignoreRules,
  planSetup,
  runSetup,
  survey,
} from "./setup.ts";
import {
  ignoreFlags,
  listNew,
  type StagingRules,
  settleIndex,
  stageAgain,
  stageFiles,
  unstage,
  updatingIndex,
  withIndexCopy,
} from "./staging.ts";
import { type Submodule, Submodules } from "./submodules.ts";
import { differences, writeTree } from "./trees.ts";
import {
  type Filling,
  fill,
  resetDotGit,
  type WorkTree,
  workTreeAt,
  writeFiles,
} from "./work-tree.ts";

/** Written last when a copy is made, so it also marks the copy as ready. */
interface CopyState {
  /** The files that Muster last put there. */
  given: Treeish;
  submodules: Submodule[];
  /** The files that setup made or changed. Snapshots leave them out until they change again. */
  afterSetup: Record<RawPath, string>;
}

/** With fewer files, a copy is made and read in moments, and nothing is gained by working ahead. */
const MANY_FILES = 1000;

type SaveState = (state: CopyState) => Promise<void>;

export class RunCopy implements Copy {
  readonly directory: string;
  readonly path: string;
  readonly #run: RunGit;
  readonly #isWorkspace: boolean;
  /** Holds what Muster knows of the copy, where nothing in the copy can write. */
  readonly #records: string;
  readonly #stateFile: string;
  /** Names the commit whose files `prepare` has written, until anything uses them. */
  readonly #preparedFile: string;
  readonly #excludes: string;
  /** The same folder by its real path, which outlasts the fence. */
  readonly #realRecords: string;
  readonly #tree: WorkTree;
  readonly #submodules: Submodules;

  constructor(run: RunGit, name: CopyName, fence: Fence | undefined) {
    const through = (folder: FencedFolder): string => pathThrough(run.directory, fence, folder);
    const git = run.git.with(fenceVariables(run.directory, fence));
    this.directory = join(run.directory, name);
    this.path = join(through(dirname(name) as FencedFolder), basename(name));
    this.#run = { ...run, git };
    this.#isWorkspace = dirname(name) === "work";
    this.#records = join(through("records"), encodeURIComponent(name));
    this.#realRecords = join(run.gitDirectory, "copies", encodeURIComponent(name));
    this.#stateFile = join(this.#records, "state.json");
    this.#preparedFile = join(this.#records, "prepared");
    this.#excludes = join(this.#records, "exclude");
    this.#tree = workTreeAt(git, this.path, join(this.#records, "index"));
    this.#submodules = new Submodules(this.#run, this.path, this.#records);
  }

  async exists(): Promise<boolean> {
    const [state, folder] = await Promise.all([statOf(this.#stateFile), statOf(this.path)]);
    // A power cut can leave a renamed file empty.
    return Boolean(state?.size && folder?.isDirectory());
  }

  prepare(head: Commit): Promise<void> {
    return writingTo(this.directory, async () => {
      const { known } = this.#run;
      if (await statOf(this.#preparedFile)) return;
      if ((await known.filesIn(head)) < MANY_FILES) return;
      if ((await known.submodulesOf(head)).length > 0) return;
      await this.#empty();
      mkdirSync(this.path);
      await writeFiles(this.#tree, head);
      await settleIndex(this.#tree.git, this.#tree.index);
      await replaceFile(this.#preparedFile, head);
    });
  }

  create(head: Commit, files: Treeish = head): Promise<void> {
    return writingTo(this.directory, async () => {
      const run = this.#run;
      // Setup is about to need the same listing.
      const count = run.known.filesIn(files).catch(() => 0);
      const write = async (): Promise<void> => {
        if (!(await this.#takePrepared(files))) await this.#empty();
        await fill(this.#tree, { ...fillingOf(run, head), files });
      };
      const [links] = await Promise.all([run.known.submodulesOf(files), write()]);
      const submodules = await this.#submodules.fill(links);
      await this.#exclude([]);
      await this.#save({ given: files, submodules, afterSetup: {} });
      if (this.#isWorkspace && (await count) >= MANY_FILES)
        inBackground(settleIndex(this.#tree.git, this.#tree.index));
    });
  }

  async foreseeSetup(request: Omit<SetupRequest, "run">): Promise<SetupResult | null | undefined> {
    return foreseeSetup(this.#run, await planSetup(this.#run, request));
  }

  setUp(request: SetupRequest): Promise<SetupResult | null> {
    return writingTo(this.directory, async () => {
      const state = await this.#load();
      const plan = await planSetup(this.#run, request);
      if (!plan.command && plan.files.length === 0 && !plan.isRepair) return null;
      const { git } = this.#tree;
      const checkout = this.#run.checkout.directory;
      const before = plan.isRepair ? await this.#listUnexcluded() : new Set();
      const copiedNow = await copyIgnoredFiles(checkout, this.path, plan.files);
      const copied = plan.isRepair ? plan.files : copiedNow;
      const { result, found } = await runSetup(this.#run, {
        plan,
        copy: this,
        run: (command) => request.run(command),
        look: () => survey(git),
      });
      const brought = found.untracked.filter((path) => !before.has(path));
      const made = await this.#excludeAllButMade([...copied, ...brought], new Set(copied));
      await this.#save({
        given: state.given,
        submodules: await this.#submodules.accept(state.submodules),
        afterSetup: await fingerprintsOf(this.path, [...found.touched, ...made]),
      });
      return result;
    });
  }

  snapshot(): Promise<Tree> {
    return this.#read(
      (work) => updatingIndex(this.#tree.git, this.#tree.index, work),
      (state) => this.#save(state),
    );
  }

  peek(): Promise<Tree> {
    return this.#read(
      (work) => withIndexCopy(this.#tree.git, this.#tree.index, work),
      async () => {},
    );
  }

  async edits(): Promise<{ from: Tree; to: Tree }> {
    const from = await withIndexCopy(this.#tree.git, this.#tree.index, (git) => writeTree(git));
    return { from: this.#run.known.noteTree(from), to: await this.peek() };
  }

  resetGit(head: Commit): Promise<void> {
    return writingTo(this.directory, () => resetDotGit(this.path, fillingOf(this.#run, head)));
  }

  setFiles(tree: Treeish): Promise<void> {
    return this.#moveTo(tree, async () => {});
  }

  resetFiles(tree: Treeish): Promise<void> {
    return this.#moveTo(tree, (git, { afterSetup }) =>
      stageFiles(git, {
        excludes: this.#excludes,
        skip: async (path) => Object.hasOwn(afterSetup, path),
      }),
    );
  }

  async discard(): Promise<void> {
    for (const mark of [this.#stateFile, this.#preparedFile]) rmSync(mark, { force: true });
    await this.#run.trash.discard([this.path, this.#records]);
  }

  async remove(): Promise<void> {
    await this.discard();
    await this.#run.trash.empty();
  }

  async #empty(): Promise<void> {
    await this.discard();
    for (const real of [this.directory, this.#realRecords])
      mkdirSync(dirname(real), { recursive: true });
    mkdirSync(this.#records, { recursive: true });
  }

  /**
   * Whether the prepared files can be moved to `files`, and then be as a new copy's. Nothing has run
   * there, but without a sandbox a worker could have added a file. Git writes again any that was changed.
   */
  async #takePrepared(files: Treeish): Promise<boolean> {
    const prepared = (await readIfPresent(this.#preparedFile, "utf8")) as Commit | undefined;
    if (!prepared || !(await statOf(this.path))?.isDirectory()) return false;
    rmSync(this.#preparedFile);
    const [added, changes] = await Promise.all([
      this.#tree.git.fields(["ls-files", "-z", "--others", "--directory"]),
      differences(this.#run.git, prepared, files),
    ]);
    // Other attributes may give an unchanged file other line ends, or another filter.
    const isAlike = changes.every(({ path }) => basename(path) !== ".gitattributes");
    return isAlike && added.length === 0 && !(await statOf(join(this.path, ".git")));
  }

  #read(
    withIndex: (work: (git: Git) => Promise<Tree>) => Promise<Tree>,
    save: SaveState,
  ): Promise<Tree> {
    return writingTo(this.directory, async () => {
      const state = await this.#load();
      await this.#submodules.requireUnchanged(state.submodules);
      return withIndex(async (git) => {
        await this.#stage(git, state, save);
        return this.#run.known.noteTree(await writeTree(git));
      });
    });
  }

  /** Writes the paths where `tree` differs from the index, as `first` leaves that. */
  #moveTo(tree: Treeish, first: (git: Git, state: CopyState) => Promise<unknown>): Promise<void> {
    return writingTo(this.directory, async () => {
      const state = await this.#load();
      const links = await this.#run.known.submodulesOf(tree);
      const { kept, missing } = await this.#submodules.keepOnly(state.submodules, links);
      await updatingIndex(this.#tree.git, this.#tree.index, async (git) => {
        await first(git, state);
        await filtering(git, ["read-tree", "--reset", "-u", await writeTree(git), tree]);
      });
      const submodules = [...kept, ...(await this.#submodules.fill(missing))];
      await this.#save({ ...state, given: tree, submodules });
    });
  }

  async #stage(git: Git, state: CopyState, save: SaveState): Promise<void> {
    const { given, afterSetup } = state;
    const rules: StagingRules = {
      excludes: this.#excludes,
      // What a check leaves in a clean copy is never committed.
      ...(this.#isWorkspace && { filters: filterRulesOf(this.#run, given) }),
      skip: async (path) =>
        Object.hasOwn(afterSetup, path) &&
        afterSetup[path] === (await fingerprint(this.path, path)),
    };
    try {
      const changed = await stageFiles(git, rules);
      // From here on they are the agent's, even if it puts them back as setup left them.
      const taken = changed.filter((path) => Object.hasOwn(afterSetup, path));
      for (const path of taken) delete afterSetup[path];
      if (taken.length > 0) await save(state);
      if (changed.some((path) => /(^|\/)\.gitignore$/.test(path))) {
        await unstageNewlyIgnored(git, given, rules);
      }
      if (changed.some((path) => /(^|\/)\.gitattributes$/.test(path))) {
        await stageAgain(git, given, rules);
      }
    } catch (error) {
      // A git that was killed names no file, and that is no fault of the agent's.
      const isOfFile =
        error instanceof GitError &&
        error.command === "update-index" &&
        /^fatal:/m.test(error.complaint);
      if (!isOfFile) throw error;
      throw new MusterError(
        "refused",
        `A file in the workspace cannot be saved. Mend it, delete it or ignore it.\n${error.complaint}`,
      );
    }
  }

  async #load(): Promise<CopyState> {
    if (await this.exists()) return JSON.parse(readFileSync(this.#stateFile, "utf8"));
    throw new MusterError(
      "failed",
      `The workspace ${this.directory} is gone. \`muster resume\` or \`muster path\` rebuilds it from its last snapshot.`,
    );
  }

  #save(state: CopyState): Promise<void> {
    return replaceFile(this.#stateFile, JSON.stringify(state));
  }

  /** Among them are the agent's ignored files, which become its work if it drops their rule. */
  async #listUnexcluded(): Promise<Set<string>> {
    const rules = new Set(readFileSync(this.#excludes, "latin1").split(/(?<=\n)/));
    const { untracked } = await survey(this.#tree.git);
    return new Set(untracked.filter((path) => !rules.has(ignoreRules([path]))));
  }

  /** Gives the files that setup made singly and that no rule ignores, which an agent may change. */
  async #excludeAllButMade(brought: string[], copied: Set<string>): Promise<RawPath[]> {
    await this.#exclude(brought.filter((path) => path.endsWith("/") || copied.has(path)));
    const listed = await listNew(this.#tree.git, { excludes: this.#excludes });
    const made = listed.filter((path) => !path.endsWith("/"));
    const isMade = new Set(made.map(readablePath));
    await this.#exclude(brought.filter((path) => !isMade.has(path)));
    return made;
  }

  /** Snapshots leave out these paths, along with what the person's own rules ignore. */
  async #exclude(paths: readonly string[]): Promise<void> {
    const rules = Buffer.from(this.#run.facts.excludes + ignoreRules(paths), "latin1");
    await replaceFile(this.#excludes, rules);
    // So does the copy's own git, unless setup has taken its folder away or put a link there.
    const own = ".git/info/exclude";
    if (lookAt(this.path, own).obstacle || !(await statOf(join(this.path, dirname(own))))) return;
    await replaceFile(join(this.path, own), rules);
  }
}

function fillingOf(run: RunGit, head: Commit): Omit<Filling, "files"> {
  const { facts, env } = run;
  return {
    head,
    source: facts,
    likeness: run.likeness(),
    borrows: [join(run.gitDirectory, "objects")],
    config: { ...conversionsOf(facts, env), ...driversOf(facts.config, facts.directory, env) },
  };
}

function filterRulesOf({ drivers, isCache, facts, known }: RunGit, given: Treeish): FilterRules {
  return {
    config: drivers,
    checkout: isCache ? undefined : facts.directory,
    before: () => known.withAttributesOf(given),
  };
}

/** An earlier snapshot may have taken in a file before a rule was written for it. */
async function unstageNewlyIgnored(git: Git, given: Treeish, rules: StagingRules): Promise<void> {
  const [ignored, added] = await Promise.all([
    git.fields(["ls-files", "-z", "--cached", "--ignored", ...ignoreFlags(rules)], "latin1"),
    git.fields(["diff-index", "-z", "--cached", "--name-only", "--diff-filter=A", given], "latin1"),
  ]);
  const isNew = new Set(added);
  await unstage(
    git,
    ignored.filter((path) => isNew.has(path)),
  );
}
