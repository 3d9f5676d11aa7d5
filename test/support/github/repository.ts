// One repository of the GitHub stand-in: real git, and what people and CI have done there.
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";

export const ACTIONS = { id: 15368, slug: "github-actions" };

let last = 0;
/** Each thing that is made gets a higher id and a later time. */
export const nextId = () => ++last;
const timeOf = (id) => new Date(Date.UTC(2026, 0, 1, 0, 0, id)).toISOString().replace(".000", "");

export const account = (login) => ({ login, type: login.endsWith("[bot]") ? "Bot" : "User" });

export class Repository {
  roles = { colleague: "write" };
  settings = {
    isPrivate: true,
    hasDrafts: true,
    methods: ["merge", "squash", "rebase"],
    usualMethod: "merge",
    hasQueue: false,
    /** Branch protection, which an admin's merge gets past. */
    approvals: 0,
    mustBeUpToDate: false,
    hasLinearHistory: false,
    /** The rules of its rulesets, as GitHub lists them. */
    rules: [],
  };
  /** Pull requests are among them, as those with a `pull`. */
  issues = [];
  statuses = [];
  checks = [];
  runs = [];

  constructor(site, fullName, parent) {
    [this.owner, this.name] = fullName.split("/");
    this.fullName = fullName;
    this.parent = parent;
    this.url = `${site.origin}/${fullName}`;
    this.path = join(site.folder, `${fullName}.git`);
    this.roles[this.owner] = "admin";
    mkdirSync(this.path, { recursive: true });
    if (parent) this.git(["clone", "-q", "--bare", parent.path, "."]);
    else this.git(["init", "-q", "--bare", "-b", "main"]);
  }

  git(args, input?) {
    const identity = ["-c", "user.name=GitHub", "-c", "user.email=noreply@example.com"];
    const env = { PATH: process.env.PATH };
    const options = { cwd: this.path, env, input, encoding: "utf8", stdio: "pipe" };
    return execFileSync("git", [...identity, ...args], options).trimEnd();
  }

  tip(branch) {
    return this.git(["for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`]);
  }

  /** Commits files to a branch. A new branch starts from `main`. */
  commit(branch, files) {
    const parent = this.tip(branch) || this.tip("main");
    const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
    const stream = [
      `commit refs/heads/${branch}\ncommitter Test <test@example.com> ${nextId()} +0000\n`,
      data("Change files"),
      parent && `from ${parent}\n`,
      ...Object.entries(files).map(([path, text]) => `M 644 inline ${path}\n${data(text)}`),
    ];
    this.git(["fast-import", "--quiet"], stream.join(""));
    return this.tip(branch);
  }

  mayWrite(login) {
    return ["admin", "write"].includes(this.roles[login]);
  }

  get pulls() {
    return this.issues.filter(({ pull }) => pull);
  }

  addIssue(author, { title, body = null, labels = [], pull = undefined }) {
    const number = this.issues.length + 1;
    const url = `${this.url}/${pull ? "pull" : "issues"}/${number}`;
    const issue = { number, url, author, title, body, labels, pull, state: "open", comments: [] };
    this.issues.push(issue);
    return issue;
  }

  comment(author, number, body) {
    const id = nextId();
    const comment = { id, user: account(author), body, created_at: timeOf(id) };
    this.issues[number - 1].comments.push(comment);
    return comment;
  }

  review(author, number, state, body, comments = []) {
    const { pull } = this.issues[number - 1];
    const id = nextId();
    const user = account(author);
    const review = { id, user, state, body };
    if (state !== "PENDING") review.submitted_at = timeOf(id);
    pull.reviews.push(review);
    for (const comment of comments) {
      const made = { id: nextId(), pull_request_review_id: id, user, created_at: timeOf(id) };
      pull.comments.push({ ...made, side: "RIGHT", diff_hunk: "@@ -0,0 +1 @@\n+x", ...comment });
    }
    return review;
  }

  setStatus(sha, { context, state, description = null, target_url = null }) {
    const status = { id: nextId(), context, state, description, target_url };
    this.statuses.push({ sha, status });
    return status;
  }

  /** `result` is a conclusion, or the status of one that has not ended. */
  addRun(sha, name, result, more = {}) {
    const id = nextId();
    const workflow_id = this.runs.find((run) => run.name === name)?.workflow_id ?? id;
    const run = { id, name, workflow_id, check_suite_id: id, head_sha: sha, run_attempt: 1 };
    const html_url = `${this.url}/actions/runs/${id}`;
    this.runs.push({ ...run, event: "pull_request", html_url, ...standing(result), ...more });
    return this.runs.at(-1);
  }

  addJob(run, name, result, more = {}) {
    const suite = run.check_suite_id;
    const job = this.addCheck(run.head_sha, name, result, { app: ACTIONS, suite, ...more });
    job.html_url = `${run.html_url}/job/${job.id}`;
    return job;
  }

  addCheck(sha, name, result, more = {}) {
    const { app = { id: 1, slug: "other-ci" }, suite = nextId(), output, ...kept } = more;
    const id = nextId();
    const check = {
      id,
      name,
      head_sha: sha,
      app,
      check_suite: { id: suite },
      html_url: `${this.url}/runs/${id}`,
      started_at: timeOf(id),
      output: { title: null, summary: null, text: null, ...output },
      ...standing(result),
    };
    this.checks.push({ check, annotations: [], ...kept });
    return check;
  }

  /** An open pull request follows its branch, also in a fork. */
  headOf({ number, state, pull }) {
    const tip = state === "open" && pull.from.tip(pull.branch);
    if (tip && tip !== pull.head) {
      this.git(["fetch", "-q", pull.from.path, `+${tip}:refs/pull/${number}/head`]);
      Object.assign(pull, { head: tip, leftQueue: undefined });
    }
    return pull.head;
  }

  /** Undefined where the two conflict. */
  mergedTree(issue) {
    const sides = [issue.pull.base, this.headOf(issue)];
    try {
      return this.git(["merge-tree", "--write-tree", ...sides]);
    } catch {
      return undefined;
    }
  }

  mergeStateOf(issue) {
    const { pull } = issue;
    if (issue.state !== "open" || pull.isUnknown) return "unknown";
    if (!this.mergedTree(issue)) return "dirty";
    if (pull.isDraft) return "draft";
    if (this.settings.mustBeUpToDate && this.git(["rev-list", `${pull.head}..${pull.base}`])) {
      return "behind";
    }
    return this.lacksApproval(issue) ? "blocked" : "clean";
  }

  lacksApproval({ pull }) {
    const approvals = pull.reviews.filter(({ state }) => state === "APPROVED");
    return approvals.length < this.settings.approvals;
  }

  merge(issue, method) {
    const { pull } = issue;
    const tree = this.mergedTree(issue);
    const parents = ["-p", pull.base, ...(method === "merge" ? ["-p", pull.head] : [])];
    const sha = this.git(["commit-tree", ...parents, "-m", issue.title, tree]);
    this.git(["update-ref", `refs/heads/${pull.base}`, sha]);
    Object.assign(pull, { mergedBy: method, isQueued: false });
    issue.state = "closed";
    const closed = /^Closes #(\d+)/im.exec(issue.body)?.[1];
    if (closed) this.issues[closed - 1].state = "closed";
    return sha;
  }
}

function standing(result) {
  return ["queued", "in_progress", "waiting"].includes(result)
    ? { status: result, conclusion: null }
    : { status: "completed", conclusion: result };
}
