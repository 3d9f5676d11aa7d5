// What the GitHub stand-in answers, by the route's name in GitHub's description.
import { account } from "./repository.ts";

/** A reply other than a plain 200. */
export class Reply {
  constructor(status, body, headers = {}) {
    Object.assign(this, { status, body, headers });
  }
}

/** A list, which the server pages. Some lists come inside an object, under a key. */
export class List {
  constructor(items, key?) {
    Object.assign(this, { items, key });
  }
}

export const failure = (status, message, headers?) => new Reply(status, { message }, headers);
export const NOT_FOUND = failure(404, "Not Found");
const NO_DRAFTS = "Draft pull requests are not supported in this repository.";

const invalid = (error) => new Reply(422, { message: "Validation Failed", errors: [error] });
const custom = (message) => invalid({ resource: "PullRequest", code: "custom", message });
const tooLong = ({ body = "" }) =>
  body.length > 65_536 && custom("body is too long (maximum is 65536 characters)");

const REPO = "/repos/{owner}/{repo}";

export const ROUTES = {
  "GET /user": ({ login }) =>
    account(login).type === "Bot"
      ? failure(403, "Resource not accessible by integration")
      : account(login),

  [`GET ${REPO}`]: ({ repository, login }) => ({
    ...repositoryOf(repository),
    private: repository.settings.isPrivate,
    default_branch: "main",
    archived: repository.settings.isArchived ?? false,
    // GitHub reports no permission at all for an App.
    permissions: {
      admin: false,
      pull: account(login).type === "User",
      push: account(login).type === "User" && repository.mayWrite(login),
    },
  }),

  [`GET ${REPO}/collaborators/{username}/permission`]({ repository, login, username }) {
    if (!repository.mayWrite(login)) {
      return failure(403, "Must have push access to view collaborator permission.");
    }
    if (username === "nobody") return failure(404, "nobody is not a user");
    return { permission: repository.roles[username] ?? "read" };
  },

  [`GET ${REPO}/issues`]({ repository, query }) {
    const labels = query.labels?.toLowerCase().split(",") ?? [];
    const found = repository.issues
      .filter(({ state }) => state === (query.state ?? "open"))
      .filter((issue) =>
        labels.every((label) => issue.labels.some((has) => has.toLowerCase() === label)),
      );
    return new List(inOrder(found, query).map(issueOf));
  },
  [`GET ${REPO}/issues/{issue_number}`]: ({ issue }) => issueOf(issue),
  [`GET ${REPO}/issues/{issue_number}/comments`]: ({ issue }) => new List(issue.comments),
  [`POST ${REPO}/issues/{issue_number}/comments`]: ({ repository, login, issue, body }) =>
    tooLong(body) || new Reply(201, repository.comment(login, issue.number, body.body)),

  [`GET ${REPO}/pulls`]({ repository, query }) {
    const found = repository.pulls
      .filter(({ state }) => [state, "all"].includes(query.state ?? "open"))
      .filter(({ pull }) => query.head === `${pull.from.owner}:${pull.branch}`);
    return new List(inOrder(found, query).map((issue) => listedPullOf(repository, issue)));
  },
  [`POST ${REPO}/pulls`]: openPull,
  [`GET ${REPO}/pulls/{pull_number}`]: ({ repository, issue }) => pullOf(repository, issue),
  [`PATCH ${REPO}/pulls/{pull_number}`]: ({ repository, issue, body }) =>
    tooLong(body) || pullOf(repository, Object.assign(issue, body)),
  [`GET ${REPO}/pulls/{pull_number}/reviews`]: ({ issue }) => new List(issue.pull.reviews),
  [`GET ${REPO}/pulls/{pull_number}/comments`]: ({ issue }) => new List(issue.pull.comments),
  [`PUT ${REPO}/pulls/{pull_number}/merge`]: mergePull,
  [`GET ${REPO}/rules/branches/{branch}`]: ({ repository }) => new List(repository.settings.rules),

  [`GET ${REPO}/commits/{ref}/statuses`]({ repository, ref }) {
    const found = repository.statuses.filter(({ sha }) => sha === ref);
    return new List(found.map(({ status }) => status).reverse());
  },
  [`POST ${REPO}/statuses/{sha}`]({ repository, login, sha, body }) {
    if (!repository.mayWrite(login)) return NOT_FOUND;
    if (body.description.length > 140) return custom("description is too long");
    if (/[^\0-\uffff]/u.test(body.description)) {
      return custom("description doesn't accept 4-byte Unicode");
    }
    return new Reply(201, repository.setStatus(sha, body));
  },
  [`GET ${REPO}/commits/{ref}/check-runs`]: ({ repository, ref }) =>
    new List(latestChecks(repository, ref), "check_runs"),
  [`GET ${REPO}/check-runs/{check_run_id}`]: ({ repository, check_run_id }) =>
    keptCheck(repository, check_run_id).check,
  [`GET ${REPO}/check-runs/{check_run_id}/annotations`]: ({ repository, check_run_id }) =>
    new List(keptCheck(repository, check_run_id).annotations),
  [`GET ${REPO}/actions/runs`]({ repository, query }) {
    const found = repository.runs.filter(({ head_sha }) => head_sha === query.head_sha);
    return new List(found.reverse(), "workflow_runs");
  },
  [`GET ${REPO}/actions/runs/{run_id}/jobs`]({ repository, run_id }) {
    const run = repository.runs.find(({ id }) => id === Number(run_id));
    const jobs = latestChecks(repository, run.head_sha)
      .filter(({ check_suite }) => check_suite.id === run.check_suite_id)
      .map(({ app, check_suite, output, ...job }) => job);
    return new List(jobs, "jobs");
  },
  [`GET ${REPO}/actions/jobs/{job_id}/logs`]({ site, repository, job_id }) {
    const { log } = keptCheck(repository, job_id);
    if (log === undefined) return NOT_FOUND;
    return new Reply(302, undefined, { location: site.store(log) });
  },

  "POST /markdown"({ site, body }) {
    const address = /\(<?(.*?)>?\)/.exec(body.text)[1];
    const upload = body.mode === "gfm" && body.context && site.uploads.get(address);
    const source = upload ? site.store(upload).replaceAll("&", "&amp;") : address;
    const html = `<p><a href="${source}"><img src="${source}" alt=""></a></p>`;
    return new Reply(200, html, { "content-type": "text/html;charset=utf-8" });
  },

  "POST /graphql"({ site, body: { query, variables } }) {
    const { owner, repo, number, id = `${owner}/${repo}#${number}` } = variables;
    const [fullName, place] = id.split("#");
    const repository = site.find(fullName);
    const field = /\{\s*(\w+)/.exec(query)[1];
    const answer = GRAPHQL[field]({
      repository,
      issue: repository.issues[place - 1],
      ...variables,
      query,
    });
    return typeof answer === "string"
      ? { data: { [field]: null }, errors: [{ type: "UNPROCESSABLE", message: answer }] }
      : { data: { [field]: answer } };
  },
};

const DONE = { clientMutationId: null };

/** By the first field of the query. A string is an error's message. */
const GRAPHQL = {
  repository: (asked) => (asked.query.includes("reviews(") ? reviewersOf : mergingOf)(asked),
  markPullRequestReadyForReview({ issue }) {
    issue.pull.isDraft = false;
    return DONE;
  },
  convertPullRequestToDraft({ repository, issue }) {
    if (!repository.settings.hasDrafts) return NO_DRAFTS;
    issue.pull.isDraft = true;
    return DONE;
  },
  enqueuePullRequest({ repository, issue, head }) {
    if (head !== repository.headOf(issue)) return "Head branch was modified.";
    if (repository.lacksApproval(issue)) return "At least 1 approving review is required.";
    issue.pull.isQueued = true;
    return DONE;
  },
};

function reviewersOf({ repository, issue, after }) {
  const from = Number(after ?? 0);
  const nodes = issue.pull.reviews.slice(from, from + 100).map(({ user: { login, type } }) => ({
    author: { __typename: type, login },
    authorCanPushToRepository: repository.mayWrite(login),
  }));
  const hasNextPage = from + 100 < issue.pull.reviews.length;
  const pageInfo = { hasNextPage, endCursor: String(from + 100) };
  return { pullRequest: { reviews: { nodes, pageInfo } } };
}

function mergingOf({ repository, issue }) {
  const { settings } = repository;
  const { pull } = issue;
  const state = repository.mergeStateOf(issue);
  const last = pull.leftQueue
    ? { __typename: "RemovedFromMergeQueueEvent", reason: pull.leftQueue }
    : { __typename: "PullRequestCommit" };
  return {
    mergeCommitAllowed: settings.methods.includes("merge"),
    squashMergeAllowed: settings.methods.includes("squash"),
    rebaseMergeAllowed: settings.methods.includes("rebase"),
    viewerDefaultMergeMethod: settings.usualMethod.toUpperCase(),
    pullRequest: {
      id: `${repository.fullName}#${issue.number}`,
      state: pull.mergedBy ? "MERGED" : issue.state.toUpperCase(),
      title: issue.title,
      isDraft: pull.isDraft,
      headRefOid: repository.headOf(issue),
      baseRefName: pull.base,
      baseRef: { refUpdateRule: { requiresLinearHistory: settings.hasLinearHistory } },
      mergeStateStatus: state.toUpperCase(),
      reviewDecision: repository.lacksApproval(issue) ? "REVIEW_REQUIRED" : null,
      isMergeQueueEnabled: settings.hasQueue,
      isInMergeQueue: pull.isQueued ?? false,
      timelineItems: { nodes: [last] },
    },
  };
}

function openPull({ site, repository, login, body }) {
  const [branch, owner = repository.owner] = body.head.split(":").reverse();
  const from = body.head_repo
    ? site.find(body.head_repo)
    : [repository, ...site.repositories.filter(({ parent }) => parent === repository)].find(
        (one) => one.owner === owner,
      );
  const unknown = (field) => invalid({ resource: "PullRequest", field, code: "invalid" });
  if (!from?.tip(branch)) return unknown("head");
  if (!repository.tip(body.base)) return unknown("base");
  if (body.draft && !repository.settings.hasDrafts) return custom(NO_DRAFTS);
  if (from !== repository && from.owner !== login && body.maintainer_can_modify !== false) {
    return custom("fork_collab Fork collab can't be granted by someone without permission");
  }
  const isTwin = ({ state, pull }) =>
    state === "open" && pull.from === from && pull.branch === branch;
  if (repository.pulls.some(isTwin)) {
    return custom(`A pull request already exists for ${owner}:${branch}.`);
  }
  if (body.title.length > 256) return custom("title is too long (maximum is 256 characters)");
  const { base, draft: isDraft = false } = body;
  const pull = { from, branch, base, isDraft, reviews: [], comments: [] };
  return (
    tooLong(body) ||
    new Reply(201, pullOf(repository, repository.addIssue(login, { ...body, pull })))
  );
}

function mergePull({ repository, login, issue, body: { sha, merge_method = "merge" } }) {
  const { settings } = repository;
  const state = repository.mergeStateOf(issue);
  if (!repository.mayWrite(login)) return NOT_FOUND;
  if (state === "draft") return failure(405, "Pull Request is still a draft");
  if (issue.state !== "open" || state === "dirty") {
    return failure(405, "Pull Request is not mergeable");
  }
  if (sha && sha !== repository.headOf(issue)) {
    return failure(409, "Head branch was modified. Review and try the merge again.");
  }
  if (!settings.methods.includes(merge_method)) {
    return failure(405, `${merge_method} merges are not allowed on this repository.`);
  }
  if (repository.roles[login] !== "admin" && (state !== "clean" || settings.hasQueue)) {
    return failure(405, "Repository rule violations found");
  }
  const merged = repository.merge(issue, merge_method);
  return { sha: merged, merged: true, message: "Pull Request successfully merged" };
}

/** GitHub leaves out a check that was run again, but only within one suite. */
function latestChecks(repository, sha) {
  const all = repository.checks.map(({ check }) => check).filter((one) => one.head_sha === sha);
  const latest = new Map(all.map((check) => [`${check.check_suite.id} ${check.name}`, check]));
  return [...latest.values()].reverse();
}

const keptCheck = (repository, id) =>
  repository.checks.find(({ check }) => check.id === Number(id));
const inOrder = (issues, { direction }) => (direction === "asc" ? issues : issues.toReversed());
const repositoryOf = ({ fullName, owner }) => ({ full_name: fullName, owner: account(owner) });

function issueOf({ number, url, title, body, author, state, labels, pull }) {
  return {
    number,
    html_url: url,
    title,
    body,
    user: account(author),
    state,
    labels: labels.map((name) => ({ name })),
    ...(pull && { pull_request: { html_url: url } }),
  };
}

function listedPullOf(repository, issue) {
  const { number, url, title, body, state, pull } = issue;
  return {
    number,
    node_id: `${repository.fullName}#${number}`,
    html_url: url,
    title,
    body,
    state,
    draft: pull.isDraft,
    head: { ref: pull.branch, sha: repository.headOf(issue), repo: repositoryOf(pull.from) },
    base: { ref: pull.base },
  };
}

function pullOf(repository, issue) {
  const state = repository.mergeStateOf(issue);
  return {
    ...listedPullOf(repository, issue),
    merged: issue.pull.mergedBy !== undefined,
    mergeable: state === "unknown" ? null : state !== "dirty",
    mergeable_state: state,
  };
}
