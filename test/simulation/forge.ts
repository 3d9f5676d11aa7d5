// A forge in memory, with one repository. It counts what Muster writes, and holds it to its promises.
import assert from "node:assert/strict";
import { MusterError } from "../../src/errors.ts";
import { ForgeTrouble } from "../../src/forge/forge.ts";

/** Each is a write that must not be doubled, as it is named among the points of a process. */
export const WRITES = [
  "push",
  "open a pull request",
  "update a pull request",
  "comment",
  "set a status",
  "merge a pull request",
  "close an issue",
];

export const ISSUE = { number: 7, url: "issues/7", title: "Do it" };

export class Forge {
  pullRequests = [];
  /** These three are Muster's own. */
  comments = [];
  statuses = [];
  merges = [];
  isIssueOpen = true;
  /** The tip of the run's branch. */
  tip;
  /** Set these: what people do before a look or a push, what CI says of a commit, and what goes wrong. */
  beforeLook = () => {};
  beforePush = (_commit) => {};
  isRed = (_commit) => false;
  trouble = () => undefined;
  lags = () => false;
  mustBeUpToDate = false;
  cutsOffMerge = false;
  #closings = 0;
  #remarks = [];
  #ci = new Map();
  #pushedByOthers = [];
  #marks = 0;
  #world;

  constructor(world) {
    this.#world = world;
  }

  get open() {
    return this.pullRequests.find(({ state }) => state === "open");
  }

  /** The ledger sees to it that a worker hears each such mark once. */
  #mark = () => `MSG-9${++this.#marks}9999.`;

  remark(author, verdict?) {
    const text = author === "stranger" ? "STRANGER" : this.#mark();
    this.#remarks.push({ id: `remark:${this.#remarks.length}`, author, text, verdict });
  }

  pushAsColleague() {
    const { git } = this.#world;
    const word = `c${++this.#marks}`;
    const tree = git.writeTree({ ...git.filesOf(this.tip), [word]: `${word}\n` });
    this.tip = git.commit(tree, [this.tip], "Theirs");
    this.#pushedByOthers.push(this.tip);
  }

  /** What one process is given of git's side of the forge. */
  checkout(effect) {
    const { git, updates } = this.#world;
    return {
      push: (_, push) => effect("push", () => this.#push(push)).then(unlessFailed),
      fetch: (_, { name }) => effect("fetch", () => (name === "main" ? updates.head : this.tip)),
      mergeBaseOf: async (_, commits) => git.mergeBase(...commits),
      hasCiFiles: async () => true,
    };
  }

  /** And of its API. A write can take effect and still seem to have failed. */
  client(effect) {
    const read = (answer) => async (subject) => {
      unlessFailed(this.#trouble());
      return structuredClone(answer(subject));
    };
    const write =
      (label, change) =>
      async (...args) => {
        const result = await effect(label, () => this.#world.noting(() => change(...args)));
        return unlessFailed(this.#trouble() ?? structuredClone(result));
      };
    return {
      gitRemote: "origin",
      requireLogin: read(() => "muster"),
      mayWrite: read((user) => user !== "stranger"),
      findPullRequest: read(() => this.#look(this.pullRequests.at(-1))),
      readPullRequest: read((number) => this.#look(this.pullRequests[number - 1])),
      remarksOnPullRequest: read((number) =>
        (number === 1 ? this.#remarks : []).concat(this.#own(number)),
      ),
      ciOf: read((commit) => this.#ciOf(commit)),
      logOf: read(() => "Red."),
      openPullRequest: write("open a pull request", (proposal) => this.#open(proposal)),
      updatePullRequest: write("update a pull request", ({ number }, { body, isDraft }) => {
        Object.assign(this.pullRequests[number - 1], { body, isDraft });
      }),
      comment: write("comment", (number, text) => this.comments.push({ number, text })),
      setStatus: write("set a status", (commit, status) => this.#setStatus(commit, status)),
      readIssue: read(() => ({ isOpen: this.isIssueOpen })),
      closeIssue: write("close an issue", () => {
        this.isIssueOpen = false;
        this.#closings += 1;
      }),
      // As on Gitea, a merge closes the issue last, and so not if its request is cut off.
      merge: async (...args) => {
        const merging = await write("merge a pull request", () => this.#merge(...args))();
        if (merging.outcome !== "merged") return merging;
        if (this.cutsOffMerge) throw new ForgeTrouble("away", "The request was cut off.");
        this.isIssueOpen = false;
        return merging;
      },
    };
  }

  #trouble() {
    const trouble = this.trouble();
    return trouble && new ForgeTrouble(trouble, "The forge is in trouble.");
  }

  #push({ commit, drafts }) {
    const { git } = this.#world;
    this.beforePush(commit);
    if (this.tip && !drafts.includes(this.tip) && !git.contains(commit, this.tip))
      return new MusterError("refused", "git push failed: not a fast-forward");
    this.tip = commit;
    return "main";
  }

  #open({ body, isDraft }) {
    if (this.open) return new ForgeTrouble("refused", "There is one already.");
    const number = this.pullRequests.length + 1;
    const fixed = { number, url: `pull/${number}`, base: "main", hasConflict: false };
    this.pullRequests.push({ ...fixed, state: "open", head: this.tip, body, isDraft });
    return this.open;
  }

  #look(found) {
    if (found?.state !== "open") return found;
    this.beforeLook();
    const { git, updates } = this.#world;
    if (!this.lags()) found.head = this.tip;
    const sides = [found.head, updates.head];
    found.hasConflict = git.merge(git.mergeBase(...sides), ...sides).conflicts.length > 0;
    return found;
  }

  #own(number) {
    const own = this.comments.filter((comment) => comment.number === number);
    return own.map(({ text }, at) => ({ id: `own:${at}`, author: "muster", text }));
  }

  /** The first look at a commit finds no result, the second a pending one, and the third its end. */
  #ciOf(commit) {
    const job = this.#ci.get(commit) ?? { looks: 0, id: `job:${commit}`, name: "ci", url: null };
    this.#ci.set(commit, job);
    job.looks += 1;
    if (job.looks === 2) Object.assign(job, { state: "pending", summary: "" });
    if (job.looks === 3) job.state = this.isRed(commit) ? "red" : "green";
    const own = this.statuses.findLast((status) => status.commit === commit);
    return [...(job.state ? [job] : []), ...(own ? [own] : [])];
  }

  #setStatus(commit, { state, text }) {
    if (state === "green") this.#requireChecked(commit, "has a green status");
    this.statuses.push({ id: "own", name: "muster", commit, state, summary: text });
  }

  #merge(number, head) {
    const { git, updates } = this.#world;
    const pullRequest = this.pullRequests[number - 1];
    if (pullRequest.state !== "open") return { outcome: "refused", reason: "It is not open." };
    if (head !== this.tip) return { outcome: "head-moved" };
    if (this.mustBeUpToDate && !git.contains(head, updates.head)) return { outcome: "behind" };
    this.#requireChecked(head, "was merged");
    assert.equal(this.#ci.get(head)?.state, "green", "A head was merged that is not green.");
    for (const commit of this.#pushedByOthers)
      assert(git.contains(head, commit), "A colleague's commit was lost.");
    pullRequest.state = "merged";
    this.merges.push(head);
    return { outcome: "merged" };
  }

  #requireChecked(commit, what) {
    const { git, commands } = this.#world;
    assert(commands.passedTrees.has(git.treeOf(commit)), `A tree that passed no check ${what}.`);
  }

  /** A process that is frozen between its look and its write cannot be kept from that write. */
  checkNothingDoubled() {
    const marks = this.comments.map(({ number, text }) => `${number} ${text.split("\n")[0]}`);
    assert.equal(new Set(marks).size, marks.length, "A round was answered twice.");
    assert(this.#closings <= 1, "The issue was closed twice.");
    for (const [at, status] of this.statuses.entries())
      assert.notDeepEqual(this.statuses[at + 1], status, "A status was set twice.");
    assert(
      this.pullRequests.slice(0, -1).every(({ state }) => state !== "open"),
      "A pull request was opened twice.",
    );
  }
}

function unlessFailed(result) {
  if (result instanceof Error) throw result;
  return result;
}
