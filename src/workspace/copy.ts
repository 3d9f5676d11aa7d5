import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { MusterError } from "../errors.ts";
import { fingerprint, ignoreRules, NO_DIFFERENCE, type Survey, survey } from "./brought.ts";
import { copyIgnoredFiles } from "./copied-files.ts";
import { readIfPresent, replaceFile, statOf, writingTo } from "./disk.ts";
import { type Git, GitError } from "./git.ts";
import type { Commit, Copy, SetupRequest, Tree } from "./repository.ts";
import type { RunGit } from "./run-git.ts";
import { planSetup, runSetup, type SetupResult } from "./setup.ts";
import { ignoreFlags, type StagingRules, stageFiles, unstage, updatingIndex } from "./staging.ts";
import { type Submodule, Submodules } from "./submodules.ts";
import { fill, type WorkTree, workTreeAt } from "./work-tree.ts";

/** Written last when a copy is made, so it also marks the copy as ready. */
interface CopyState {
  /** The files that Muster last put there. */
  given: Tree;
  submodules: Submodule[];
  /** What `copy` and setup brought, which snapshots leave out. */
  brought: Survey;
  /** The folder as it was before a setup that has not finished. */
  beforeSetup?: Survey;
}

export class RunCopy implements Copy {
  readonly directory: string;
  readonly #run: RunGit;
  /** Holds what Muster knows of the copy, where nothing in the copy can write. */
  readonly #records: string;
  readonly #stateFile: string;
  readonly #excludes: string;
  readonly #tree: WorkTree;
  readonly #submodules: Submodules;

  constructor(run: RunGit, name: string) {
    this.directory = join(run.directory, name);
    this.#run = run;
    this.#records = join(run.gitDirectory, "copies", encodeURIComponent(name));
    this.#stateFile = join(this.#records, "state.json");
    this.#excludes = join(this.#records, "exclude");
    this.#tree = workTreeAt(run.git, this.directory, join(this.#records, "index"));
    this.#submodules = new Submodules(run, this.directory, this.#records);
  }

  async exists(): Promise<boolean> {
    const [state, folder] = await Promise.all([statOf(this.#stateFile), statOf(this.directory)]);
    // A power cut can leave a renamed file empty.
    return Boolean(state?.size && folder?.isDirectory());
  }

  create(head: Commit, files: Tree = head): Promise<void> {
    return writingTo(this.directory, async () => {
      const run = this.#run;
      await this.discard();
      await mkdir(this.#records, { recursive: true });
      const storage = { ...run.facts, commonDirectory: run.gitDirectory };
      const config = { "core.excludesFile": this.#excludes };
      const links = await run.known.submodulesOf(files);
      await fill(run, this.#tree, { head, files, storage, config });
      const submodules = await this.#submodules.fill(links);
      await this.#save({ given: files, submodules, brought: NO_DIFFERENCE });
    });
  }

  setUp(request: SetupRequest): Promise<SetupResult | null> {
    return writingTo(this.directory, async () => {
      const state = await this.#load();
      const plan = await planSetup(this.#run, request);
      if (!plan.command && plan.files.length === 0) return null;

      // What setup does to submodules is accepted below, so nothing else may be there to accept.
      if (!state.beforeSetup) await this.#submodules.requireUnchanged(state.submodules);
      const before = state.beforeSetup ?? (await survey(this.#tree.git));
      const fresh = !state.beforeSetup && isEmpty(before);
      await this.#save({ ...state, beforeSetup: before });
      const copied = await copyIgnoredFiles(
        this.#run.checkout.directory,
        this.directory,
        plan.files,
      );
      const { result, brought } = await runSetup(this.#run, {
        plan,
        directory: this.directory,
        fresh,
        run: (command) => request.run(command),
        look: () => survey(this.#tree.git, before),
      });
      await this.#save({
        given: state.given,
        submodules: await this.#submodules.accept(state.submodules),
        brought: {
          untracked: [...new Set([...state.brought.untracked, ...copied, ...brought.untracked])],
          touched: { ...state.brought.touched, ...brought.touched },
        },
      });
      return result;
    });
  }

  snapshot(): Promise<Tree> {
    return writingTo(this.directory, async () => {
      const state = await this.#load();
      await this.#submodules.requireUnchanged(state.submodules);
      return updatingIndex(this.#tree.git, this.#tree.index, async (git) => {
        await this.#stage(git, state);
        return this.#run.known.noteTree(await git.text(["write-tree"]));
      });
    });
  }

  setFiles(tree: Tree): Promise<void> {
    return writingTo(this.directory, async () => {
      const state = await this.#load();
      const links = await this.#run.known.submodulesOf(tree);
      const { kept, missing } = await this.#submodules.keepOnly(state.submodules, links);
      await updatingIndex(this.#tree.git, this.#tree.index, async (git) => {
        // Git deletes only the files that the index has.
        await this.#stage(git, state);
        await git.bytes(["read-tree", "--reset", "-u", tree]);
      });
      const submodules = [...kept, ...(await this.#submodules.fill(missing))];
      await this.#save({ ...state, given: tree, submodules });
    });
  }

  async discard(): Promise<void> {
    await rm(this.#stateFile, { force: true });
    await this.#run.trash.discard([this.directory, this.#records]);
  }

  async remove(): Promise<void> {
    await this.discard();
    await this.#run.trash.empty();
  }

  async #stage(git: Git, { given, brought }: CopyState): Promise<void> {
    const rules: StagingRules = {
      excludes: this.#excludes,
      skip: async (path) =>
        Object.hasOwn(brought.touched, path) &&
        brought.touched[path] === (await fingerprint(this.directory, path)),
    };
    try {
      const changed = await stageFiles(git, rules);
      if (changed.some((path) => /(^|\/)\.gitignore$/.test(path))) {
        await unstageNewlyIgnored(git, given, rules);
      }
    } catch (error) {
      if (!(error instanceof GitError && error.complaint.includes("Unable to process")))
        throw error;
      throw new MusterError(
        "refused",
        `A file in the workspace cannot be saved. Make it readable, delete it or ignore it.\n${error.complaint}`,
      );
    }
  }

  async #load(): Promise<CopyState> {
    const text = (await this.exists()) && (await readIfPresent(this.#stateFile, "utf8"));
    if (text) return JSON.parse(text);
    throw new MusterError(
      "failed",
      `The workspace ${this.directory} is gone. \`muster resume\` rebuilds it from its last snapshot.`,
    );
  }

  async #save(state: CopyState): Promise<void> {
    const theirs = Buffer.from(this.#run.facts.excludes, "latin1");
    const ours = Buffer.from(ignoreRules(state.brought.untracked));
    await replaceFile(this.#excludes, Buffer.concat([theirs, ours]));
    await replaceFile(this.#stateFile, JSON.stringify(state));
  }
}

function isEmpty({ untracked, touched }: Survey): boolean {
  return untracked.length === 0 && Object.keys(touched).length === 0;
}

/** An earlier snapshot may have taken in a file before a rule was written for it. */
async function unstageNewlyIgnored(git: Git, given: Tree, rules: StagingRules): Promise<void> {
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
