// What a backlog leaves on the remote, for a machine whose store knows nothing of its runs.
// An issue that was taken has a ref there. Git lets only one of several pushes make a ref.
import { identityOf, identityVariables, readConfig } from "../workspace/checkout-facts.ts";
import { Git } from "../workspace/git.ts";
import type { Commit, Tree } from "../workspace/repository.ts";
import { commitTree } from "../workspace/trees.ts";
import { type ProgramRunner, runAsPerson } from "./program.ts";
import { remotesOf } from "./remotes.ts";

const MARKS = "refs/muster/issues";
const FIXED_DATE = "2000-01-01T00:00:00Z";

export class IssueMarks {
  readonly #runner: ProgramRunner;
  readonly #remote: string;
  readonly #own: Commit;

  private constructor(runner: ProgramRunner, remote: string, own: Commit) {
    this.#runner = runner;
    this.#remote = remote;
    this.#own = own;
  }

  /** A store's marks all name one empty commit, so it knows one that it left just before a crash. */
  static async of(runner: ProgramRunner, store: number): Promise<IssueMarks> {
    const { checkout, env } = runner;
    const git = Git.at(checkout, env);
    const author = git.with({
      ...identityVariables(identityOf(await readConfig(git), env)),
      GIT_AUTHOR_DATE: FIXED_DATE,
      GIT_COMMITTER_DATE: FIXED_DATE,
    });
    const empty = (await git.text(["mktree"], { input: "" })) as Tree;
    const own = await commitTree(author, empty, [], `Take an issue for Muster's store ${store}`);
    return new IssueMarks(runner, (await remotesOf(runner)).pushed.name, own);
  }

  /** The numbers of the issues that other stores have taken. */
  async ofOthers(): Promise<Set<number>> {
    const marks = [...(await this.#read("*"))];
    return new Set(marks.filter(([, commit]) => commit !== this.#own).map(([issue]) => issue));
  }

  /** Gives false if another store was first. */
  async leave(issue: number): Promise<boolean> {
    const refspec = `${this.#own}:${MARKS}/${issue}`;
    try {
      // A hook is for the person's code, of which this pushes none.
      await this.#git(
        "push",
        "--quiet",
        "--no-verify",
        "--no-follow-tags",
        "--",
        this.#remote,
        refspec,
      );
      return true;
    } catch (error) {
      const commit = (await this.#read(String(issue))).get(issue);
      if (commit === undefined) throw error;
      return commit === this.#own;
    }
  }

  async #read(pattern: string): Promise<Map<number, string>> {
    const listed = await this.#git("ls-remote", "--", this.#remote, `${MARKS}/${pattern}`);
    const marks = listed.matchAll(new RegExp(`^(\\w+)\\t${MARKS}/(\\d+)$`, "gm"));
    return new Map([...marks].map(([, commit = "", issue]) => [Number(issue), commit]));
  }

  #git(...args: string[]): Promise<string> {
    return runAsPerson(this.#runner, "git", args);
  }
}
