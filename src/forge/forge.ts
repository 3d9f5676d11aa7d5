// What Muster needs of a host of pull requests. All text that comes from one is other people's.
import { MusterError } from "../errors.ts";
import type { Commit } from "../workspace/repository.ts";

export interface Issue {
  number: number;
  url: string;
  title: string;
  body: string;
  author: string;
  isOpen: boolean;
}

/** What a pull request should say, and where it should lead. */
export interface Proposal {
  branch: string;
  /** The branch to merge into. By default, the repository's own default. */
  base: string | undefined;
  title: string;
  body: string;
  /** The repository's own, which the body follows. GitLab carries out the quick actions in it. */
  template?: string;
  isDraft: boolean;
}

export interface PullRequest {
  number: number;
  url: string;
  state: "open" | "merged" | "closed";
  isDraft: boolean;
  /** As it stands, with what people have changed in it. */
  body: string;
  /** A forge can take some seconds to show a push here. */
  head: Commit;
  /** The branch that it merges into. */
  base: string;
  /** False also while the forge is still working that out. */
  hasConflict: boolean;
}

/** The newest result of one CI job or status on a commit. */
export interface CiResult {
  /** The forge's own, with its kind in front. A job that is run again gets another. */
  id: string;
  name: string;
  /** `green` also for one that was skipped, is neutral or is allowed to fail. */
  state: "pending" | "green" | "red";
  /** It is pending until a person lets it run. */
  isHeld?: boolean;
  /** What the forge shows beside it. */
  summary: string;
  url: string | null;
}

/** For a result that is no commit status: under Muster's own name it would not count. */
export function nameOfJob(name: string): string {
  return name === "muster" ? "muster (job)" : name;
}

/** Something that a person or a bot wrote on an issue or a pull request, and has sent. */
export interface Remark {
  /** The forge's own, with its kind in front. */
  id: string;
  author: string;
  isBot: boolean;
  text: string;
  /** For a review that still counts: one that was dismissed has none. */
  verdict?: "approved" | "changes-requested";
  /** For a comment on the diff. */
  place?: { path: string; line: number | null };
}

export interface Status {
  state: "pending" | "green" | "red";
  /** One line, which a forge may cut. */
  text: string;
}

/** `refused` is by the repository's rules, which may be met later. */
export type Merging =
  /** `wasInBase`: the forge had nothing left to merge, and so has closed no issue. */
  | { outcome: "merged"; wasInBase?: true }
  | { outcome: "head-moved" }
  | { outcome: "behind" }
  | { outcome: "refused"; reason: string };

/**
 * One repository on a forge: the one that pull requests lead to, which for a fork is its upstream.
 * Every list is whole, however many pages it takes, and oldest first. No write looks before it acts:
 * that is the caller's to do. A method rejects with a `ForgeTrouble`.
 */
export interface Forge {
  /** Where git reaches that repository, as a remote's name or a URL. */
  readonly gitRemote: string;
  /** Rejects unless the login is good for opening pull requests here. Gives its name, if it has one. */
  requireLogin(): Promise<string | undefined>;
  mayWrite(user: string): Promise<boolean>;

  readIssue(number: number): Promise<Issue>;
  /** The open ones, without pull requests. */
  issuesLabelled(label: string): Promise<Issue[]>;
  remarksOnIssue(number: number): Promise<Remark[]>;
  /** Only on a forge that may merge and yet leave the issue open, if the request is cut off. */
  closeIssue?(number: number): Promise<void>;
  /** A file that was uploaded to this forge. Undefined for any other address, which is not asked. */
  download(address: string, mostBytes: number): Promise<Uint8Array | undefined>;

  /** The newest one from this branch, in any state. */
  findPullRequest(branch: string): Promise<PullRequest | undefined>;
  openPullRequest(proposal: Proposal): Promise<PullRequest>;
  /** Its body and whether it is a draft. The words of its title stay, since a person may change them. */
  updatePullRequest(open: PullRequest, proposal: Proposal): Promise<void>;
  readPullRequest(number: number): Promise<PullRequest>;
  /** Its comments, its reviews and their comments on the diff. */
  remarksOnPullRequest(number: number): Promise<Remark[]>;
  comment(pullRequest: number, text: string): Promise<void>;
  /** By the repository's own method, and only if `head` is still its head. */
  merge(pullRequest: number, head: Commit): Promise<Merging>;

  /** Muster's own status is among them, by the name `muster`. */
  ciOf(commit: Commit): Promise<CiResult[]>;
  /** The end of its log, where the forge keeps one. */
  logOf(result: CiResult): Promise<string | undefined>;
  /** Sets the status `muster`. */
  setStatus(commit: Commit, status: Status): Promise<void>;
}

/**
 * - `auth`: the token is missing or was refused, and the message says how to get one.
 * - `away`: the forge is out of reach, failing or limiting the rate, so it is asked again later.
 * - `refused`: it understood the request, and said no.
 */
export class ForgeTrouble extends MusterError {
  readonly trouble: "auth" | "away" | "refused";
  /** How long the forge has asked to be left alone, if it has. */
  readonly retryAfterMs: number | undefined;

  constructor(trouble: ForgeTrouble["trouble"], message: string, retryAfterMs?: number) {
    super("refused", message);
    this.trouble = trouble;
    this.retryAfterMs = retryAfterMs;
  }
}
