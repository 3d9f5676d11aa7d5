import type { Commit } from "../../workspace/repository.ts";

/** A run's pull request, as Muster last saw it. Only rules/pull-request.ts changes it. */
export interface PullRequestRecord {
  number: number;
  url: string;
  state: "open" | "merged" | "closed";
  /** Of its head, without Muster's own status. `none` also until the run has followed it. */
  ci: "none" | "pending" | "green" | "red";
  review: "none" | "approved" | "changes-requested";
  /** How often feedback has gone to the worker. */
  rounds: number;
  /** Of its head: the first 50, with the red ones before the others. */
  results?: { name: string; state: "pending" | "green" | "red"; url: string | null }[];
  /** The verdicts that stand. */
  reviews?: { author: string; verdict: "approved" | "changes-requested" }[];
  /** The last 20 rounds, oldest first. */
  pastRounds?: { number: number; at: number; asked: string[] }[];
  /** The forge's ids of all that has reached the worker. */
  heard: string[];
  /** Those of what a person said to keep from it. */
  passedOver?: string[];
  /** Those of what strangers wrote. A resume asks about their authors again. */
  leftOut?: string[];
  /** What Muster last pushed to its branch, or took in from there. */
  head?: Commit;
  /** Set once the run has followed it. Only checked work is then pushed unasked. */
  isFollowed?: boolean;
  /** Someone else's commits are on its branch, and have been taken into the work. */
  hasOthersCommits?: boolean;
  /** Set once the repository is known to have CI. */
  hasCi?: boolean;
  /** Set once the person has been told that it is green. */
  wasGreen?: boolean;
  /** The last round, until its comment is posted. */
  unanswered?: Unanswered;
}

interface Unanswered extends Pick<Round, "asked"> {
  /** The head that it was about. */
  from: Commit;
  /** The number of the worker's attempt before it. */
  attempt: number;
}

/** The tip of the branch that a pull request leads to, and the last commit that the two share. */
export interface MovedBase {
  name: string;
  commit: Commit;
  from: Commit | undefined;
}

/** Feedback that arrived together, ready for the worker. */
export interface Round {
  ids: string[];
  /** One line for each piece. */
  asked: string[];
  /** The worker's message. Empty if there is only a conflict, which the merge tells it of. */
  message: string;
  /** The same without logs, for reviewers. */
  brief: string;
  /** Set for a conflict. */
  base?: MovedBase;
}

/** What the `follow` stage keeps between polls. It starts empty for each landing. */
export interface Polling {
  /** The landing is on the pull request, with its body, its status and its round's comment. */
  isShown?: boolean;
  /** The name of the token's owner. */
  login?: string;
  lookedAt?: number;
  /** Since when every poll has found the head green. */
  greenSince?: number;
  /** The polls in a row that have failed. */
  failures?: number;
  /** What it last said that it waits for. */
  waitingFor?: string;
  /** The round that a person is being asked about. */
  held?: Round;
}
