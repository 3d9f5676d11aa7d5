// What the suite in behaviour.ts needs of a forge, real or a stand-in: people acting on it by some
// way other than the client under test.
import type { Forge } from "../../src/forge/forge.ts";

/** Their logins are these words. `owner` owns the repository, and `colleague` may write to it. */
export type User = "owner" | "colleague" | "stranger";

export interface Review {
  /** `pending` is one that was begun and not sent. */
  verdict: "approved" | "changes-requested" | "comment" | "pending";
  text: string;
  /** On lines of the new side of the diff. */
  comments?: { path: string; line: number; text: string }[];
}

export type MergeMethod = "merge" | "squash" | "rebase";

/** A new public repository for one test. Its default branch is `main`, with a `README.md`. */
export interface Scene {
  /** The client under test, as `owner`. */
  forge: Forge;
  /** The same with another's token. That of `nobody` is refused. */
  forgeAs(user: User | "nobody"): Promise<Forge>;
  /** Forks it as `stranger`. Gives their client, whose pull requests lead here, and their `commit`. */
  fork(): Promise<Pick<Scene, "forge" | "commit">>;

  /** Writes a file on a branch, which starts from `main` if it is new. Gives the commit. */
  commit(branch: string, path: string, text: string): Promise<string>;
  /** Gives its number. Labels are made as needed. */
  openIssue(user: User, issue: { title: string; body: string; labels?: string[] }): Promise<number>;
  closeIssue(issue: number): Promise<void>;
  commentOnIssue(user: User, issue: number, text: string): Promise<void>;
  /** Attaches a file to an issue. Gives the address as the issue's text would have it. */
  upload(issue: number, bytes: Uint8Array): Promise<string>;

  commentOnPullRequest(user: User, pullRequest: number, text: string): Promise<void>;
  review(user: User, pullRequest: number, review: Review): Promise<void>;
  /** Dismisses or withdraws that user's last review. */
  dismiss(user: User, pullRequest: number): Promise<void>;
  closePullRequest(pullRequest: number): Promise<void>;
  /** Without any mark of a draft. */
  titleOf(pullRequest: number): Promise<string>;

  /** A CI result. A second one of the same name is a re-run. */
  report(commit: string, name: string, state: "pending" | "green" | "red"): Promise<void>;
  allowOnly(method: MergeMethod): Promise<void>;
  /** How a pull request was merged. */
  methodUsed(pullRequest: number): Promise<MergeMethod>;
  /** Makes `main` take only pull requests that have an approval, or that are up to date with it. */
  protect(rule: "approval" | "up-to-date"): Promise<void>;
  /** The next request is turned away, as this forge does it, for that many seconds. */
  limitRate(seconds: number): Promise<void>;
}
