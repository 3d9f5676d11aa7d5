// One project of the GitLab stand-in: a real bare repository, and what people and CI have done there.
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";

export const ROLES = { reporter: 20, developer: 30, maintainer: 40 };
const DRAFT = /^(draft:|\[draft\]|\(draft\))/i;

let last = 1000;
/** Far above any `iid`, so that the one is never taken for the other. */
export const nextId = () => ++last;

export class Project {
  id = nextId();
  members = {};
  /** Those who have their role from a group above. */
  inherited = {};
  /** As GitLab's API names them. */
  settings = {
    default_branch: "main",
    archived: false,
    merge_requests_enabled: true,
    jobs_enabled: true,
    merge_method: "merge",
    squash_option: "default_off",
    only_allow_merge_if_pipeline_succeeds: false,
  };
  rules = { approvals: 0, mayMerge: ROLES.developer };
  issues = [];
  requests = [];
  pipelines = [];
  uploads = new Map();
  /** The lines that GitLab took for quick actions. */
  quickActions = [];

  constructor(server, path, parent?) {
    Object.assign(this, { server, path, parent, url: `${server.address}/${path}` });
    this.folder = join(server.folder, `${path}.git`);
    mkdirSync(this.folder, { recursive: true });
    if (parent) this.git(["clone", "-q", "--bare", parent.folder, "."]);
    else this.git(["init", "-q", "--bare", "-b", "main"]);
  }

  git(args, input?) {
    const identity = ["-c", "user.name=GitLab", "-c", "user.email=gitlab@example.com"];
    const options = { cwd: this.folder, env: { PATH: process.env.PATH }, input, stdio: "pipe" };
    return execFileSync("git", [...identity, ...args], options)
      .toString()
      .trimEnd();
  }

  /** Undefined where git says no. */
  attempt(args) {
    try {
      return this.git(args);
    } catch {
      return undefined;
    }
  }

  tip(branch) {
    return this.attempt(["rev-parse", "--verify", `refs/heads/${branch}`]);
  }

  /** A new branch starts from `main`. */
  commit(branch, path, text) {
    const parent = this.tip(branch) ?? this.tip("main");
    const from = parent ? `from ${parent}\n` : "";
    const header = `commit refs/heads/${branch}\ncommitter T <t@example.com> ${nextId()} +0000\n`;
    const file = `M 644 inline ${path}\ndata ${Buffer.byteLength(text)}\n${text}\n`;
    this.git(["fast-import", "--quiet"], `${header}data 7\nChange\n${from}${file}`);
    return this.tip(branch);
  }

  roleOf(user) {
    return this.members[user] ?? this.inherited[user] ?? 0;
  }

  addIssue(author, { title, body = null, labels = [] }) {
    const iid = this.issues.length + 1;
    this.issues.push({
      id: nextId(),
      iid,
      author,
      title,
      body,
      labels,
      state: "opened",
      notes: [],
    });
    return this.issues.at(-1);
  }

  /** Takes the quick actions out of a text, and carries out `/close`. */
  interpret(subject, text) {
    return text
      .replaceAll("\r", "")
      .replace(/^\/(close|merge|approve|label|assign)( .*)?$\n?/gim, (line, action) => {
        this.quickActions.push(line.trim());
        if (action.toLowerCase() === "close") subject.state = "closed";
        return "";
      })
      .trimEnd();
  }

  /** `more` may name the `thread` that it answers. */
  addNote(subject, author, text, more = {}) {
    const id = nextId();
    subject.notes.push({ id, thread: id, author, body: this.interpret(subject, text), ...more });
    return subject.notes.at(-1);
  }

  addPipeline(sha, { ref = "branch", source = "push", ...more } = {}) {
    this.pipelines.push({ id: nextId(), project: this, sha, ref, source, jobs: [], ...more });
    return this.pipelines.at(-1);
  }

  /** Its `kind` is `build`, `bridge` or `external`. One with the name of an earlier one retries it. */
  addJob(pipeline, name, status, more = {}) {
    for (const job of pipeline.jobs) job.isRetried ||= job.name === name;
    pipeline.jobs.push({
      id: nextId(),
      kind: "build",
      name,
      status,
      allow_failure: false,
      ...more,
    });
    return pipeline.jobs.at(-1);
  }
}

/** Of the jobs and of the statuses from outside alike. */
export function statusOf({ jobs, yaml_errors }) {
  const counted = jobs.filter((job) => !job.isRetried && !job.allow_failure);
  const has = (...states) => counted.some(({ status }) => states.includes(status));
  if (has("created", "pending", "running")) return "running";
  if (has("manual")) return "manual";
  if (yaml_errors || has("failed", "canceled")) return "failed";
  return jobs.length === 0 ? "skipped" : "success";
}

export class MergeRequest {
  id = nextId();
  state = "opened";
  notes = [];
  /** Each reviewer's state, by name. */
  reviewers = new Map();

  constructor(target, fields) {
    Object.assign(this, { target, iid: target.requests.length + 1, ...fields });
    target.requests.push(this);
  }

  get isDraft() {
    return DRAFT.test(this.title);
  }

  get approvers() {
    return [...this.reviewers].filter(([, state]) => state === "approved").map(([name]) => name);
  }

  /** It follows its branch while it is open, and its target keeps a copy. */
  get head() {
    const tip = this.state === "opened" && this.source.tip(this.branch);
    if (tip && tip !== this.seen) {
      const refspec = `+${tip}:refs/merge-requests/${this.iid}/head`;
      this.target.git(["fetch", "-q", this.source.folder, refspec]);
      this.seen = tip;
    }
    return this.seen;
  }

  /** Its own first, then its branch's, and the newest first among each. */
  get pipelines() {
    const own = this.target.pipelines.filter(({ request }) => request === this);
    const ofBranch = this.source.pipelines.filter(({ ref }) => ref === this.branch);
    return [...ofBranch, ...own].reverse();
  }

  /** Undefined for a conflict. */
  mergedTree() {
    return this.target.attempt(["merge-tree", "--write-tree", this.base, this.head]);
  }

  commitOn(...parents) {
    const flags = parents.flatMap((parent) => ["-p", parent]);
    return this.target.git(["commit-tree", ...flags, "-m", this.title, this.mergedTree()]);
  }

  /** `on` is `head`, or for a commit that GitLab makes, `merge` or `train`. */
  addPipeline(on) {
    const sha = on === "head" ? this.head : this.commitOn(this.base, this.head);
    const ref = `refs/merge-requests/${this.iid}/${on}`;
    const more = { ref, source: "merge_request_event", request: this, head: this.head };
    return this.target.addPipeline(sha, more);
  }

  review(user, state) {
    const notes = {
      approved: "approved this merge request",
      unapproved: "unapproved this merge request",
      requested_changes: "requested changes",
      reviewed: "left review comments",
    };
    this.reviewers.set(user, state);
    if (notes[state]) this.target.addNote(this, user, notes[state], { system: true });
  }

  /** Its `detailed_merge_status`. */
  obstacle() {
    const { settings, rules } = this.target;
    if (this.state !== "opened") return "not_open";
    if (this.isUnchecked) return "checking";
    if (this.isDraft) return "draft_status";
    if (!this.mergedTree()) return "conflict";
    if (this.approvers.length < rules.approvals) return "not_approved";
    if (
      settings.merge_method !== "merge" &&
      this.target.git(["rev-list", `${this.head}..${this.base}`])
    )
      return "need_rebase";
    if (!settings.only_allow_merge_if_pipeline_succeeds) return "mergeable";
    const pipeline = this.pipelines.find(({ sha, head }) => (head ?? sha) === this.head);
    const status = pipeline && statusOf(pipeline);
    return { success: "mergeable", running: "ci_still_running" }[status] ?? "ci_must_pass";
  }

  merge() {
    const { target, base } = this;
    const work = this.squash
      ? this.commitOn(target.git(["merge-base", base, this.head]))
      : this.head;
    const isForward = target.settings.merge_method === "ff";
    target.git(["update-ref", `refs/heads/${base}`, isForward ? work : this.commitOn(base, work)]);
    this.state = "merged";
    for (const [, iid] of this.description.matchAll(/closes #(\d+)/gi))
      target.issues[iid - 1].state = "closed";
  }
}
