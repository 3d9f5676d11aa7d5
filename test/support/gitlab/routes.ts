// The routes of GitLab's API that Muster uses. Each names the types that Gitbeaker publishes for its
// reply and for its parameters, which test/forge/gitlab/types.test.ts holds it to.
import { MergeRequest, ROLES } from "./project.ts";
import * as shown from "./replies.ts";

export class Refusal extends Error {
  constructor(status, message, field = "message") {
    super(message);
    this.status = status;
    this.body = { [field]: message };
  }
}

function refuse(status, message) {
  throw new Refusal(status, message);
}

const found = (thing) => thing || refuse(404, "404 Not found");
const isLike = (value, wanted) => wanted === undefined || value === wanted;
const sorted = (oldestFirst, sort) => (sort === "asc" ? oldestFirst : oldestFirst.toReversed());
const nameOf = (server, id) =>
  found(Object.keys(server.users).find((name) => server.users[name].id === Number(id)));
const issueAt = ({ project, path }) => found(project.issues[path.iid - 1]);
const requestAt = ({ project, path }) => found(project.requests[path.iid - 1]);
const pipelineAt = ({ project, path }) =>
  found(project.pipelines.find(({ id }) => id === Number(path.pipeline)));
const commitAt = ({ project, path }) =>
  project.attempt(["show", "-s", "--format=%H %P", path.sha])?.split(" ") ??
  refuse(404, "404 Commit Not Found");
/** Child pipelines are in no list. */
const pipelinesOn = ({ pipelines }, sha) =>
  pipelines.filter((each) => isLike(each.sha, sha) && each.source !== "parent_pipeline");

const REQUEST = "/projects/:project/merge_requests/:iid";
const COMMIT = "/projects/:project/repository/commits/:sha";
const PIPELINE = "/projects/:project/pipelines/:pipeline";
const TRAIN = "/projects/:project/merge_trains/merge_requests/:iid";

export const ROUTES = {
  "GET /user": {
    gives: "ExpandedUserSchema",
    answer: ({ server, user }) => shown.userOf(server, user),
  },
  "GET /users": {
    gives: "SimpleUserSchema[]",
    takes: "AllUsersOptions",
    answer: ({ server, given }) =>
      Object.keys(server.users)
        .filter((name) => !given.username || name === given.username.toLowerCase())
        .map((name) => shown.userOf(server, name)),
  },
  "GET /users/:user": {
    gives: "UserSchema",
    answer({ server, path }) {
      const name = nameOf(server, path.user);
      return { ...shown.userOf(server, name), bot: server.users[name].isBot };
    },
  },
  "GET /personal_access_tokens/self": {
    gives: "PersonalAccessTokenSchema",
    answer: ({ server, user }) => ({
      scopes: server.users[user].scopes ?? refuse(400, "This needs a personal access token"),
    }),
  },
  "GET /projects/:project": {
    gives: "ProjectSchema",
    answer: ({ project }) => shown.projectOf(project),
  },
  "GET /projects/:project/members/all/:user": {
    gives: "MemberSchema",
    answer({ server, project, path }) {
      const name = nameOf(server, path.user);
      return { ...shown.userOf(server, name), access_level: found(project.roleOf(name)) };
    },
  },

  "GET /projects/:project/issues": {
    gives: "IssueSchema[]",
    takes: "AllIssuesOptions",
    answer: ({ project, given: { labels, state, sort } }) =>
      sorted(project.issues, sort)
        .filter((issue) => isLike(issue.state, state))
        .filter((issue) =>
          /^any$/i.test(labels) ? issue.labels[0] : issue.labels.includes(labels),
        )
        .map((issue) => shown.issueOf(project, issue)),
  },
  "GET /projects/:project/issues/:iid": {
    gives: "IssueSchema",
    answer: (call) => shown.issueOf(call.project, issueAt(call)),
  },
  "GET /projects/:project/issues/:iid/discussions": {
    gives: "DiscussionSchema[]",
    answer: (call) => shown.discussionsOf(call.project, issueAt(call)),
  },
  "GET /projects/:project/uploads/:secret/:name": {
    answer: ({ project, path }) => found(project.uploads.get(`${path.secret}/${path.name}`)),
  },

  "GET /projects/:project/merge_requests": {
    gives: "MergeRequestSchema[]",
    takes: "AllMergeRequestsOptions",
    answer: ({ project, given }) =>
      sorted(project.requests, given.sort)
        .filter(({ branch }) => isLike(branch, given.source_branch))
        .map(shown.requestOf),
  },
  "POST /projects/:project/merge_requests": {
    gives: "ExpandedMergeRequestSchema",
    takes: "CreateMergeRequestOptions & { sourceBranch: string; targetBranch: string }",
    answer: openRequest,
  },
  [`GET ${REQUEST}`]: {
    gives: "ExpandedMergeRequestSchema",
    answer: (call) => shown.wholeRequestOf(requestAt(call), call.user),
  },
  [`PUT ${REQUEST}`]: {
    gives: "ExpandedMergeRequestSchema",
    takes: "EditMergeRequestOptions",
    answer(call) {
      const request = requestAt(call);
      request.title = call.given.title ?? request.title;
      request.description = call.project.interpret(request, call.given.description);
      return shown.wholeRequestOf(request, call.user);
    },
  },
  [`POST ${REQUEST}/notes`]: {
    gives: "MergeRequestNoteSchema",
    takes: "{ body: string }",
    answer: ({ project, user, given, path }) =>
      shown.noteOf(project, project.addNote(requestAt({ project, path }), user, given.body)),
  },
  [`GET ${REQUEST}/discussions`]: {
    gives: "(DiscussionSchema | { id: string; notes: MergeRequestDiscussionNoteSchema[] })[]",
    answer: (call) => shown.discussionsOf(call.project, requestAt(call)),
  },
  [`GET ${REQUEST}/reviewers`]: {
    gives: "MergeRequestReviewerSchema[]",
    answer: (call) =>
      [...requestAt(call).reviewers].map(([name, state]) => ({
        user: shown.userOf(call.server, name),
        state,
      })),
  },
  [`GET ${REQUEST}/approvals`]: {
    gives: "MergeRequestLevelMergeRequestApprovalSchema",
    answer: (call) => ({
      approved_by: requestAt(call).approvers.map((name) => ({
        user: shown.userOf(call.server, name),
      })),
    }),
  },
  [`PUT ${REQUEST}/merge`]: {
    gives: "ExpandedMergeRequestSchema",
    takes: "AcceptMergeRequestOptions",
    answer(call) {
      const request = requireMergeable(call, 405, "405 Method Not Allowed");
      request.merge();
      return shown.wholeRequestOf(request, call.user);
    },
  },
  [`GET ${TRAIN}`]: {
    gives: "MergeTrainSchema",
    answer(call) {
      const { trainPipeline, state } = requestAt(call);
      const pipeline = shown.pipelineOf(found(trainPipeline));
      return { status: state === "merged" ? "merged" : "fresh", pipeline };
    },
  },
  [`POST ${TRAIN}`]: {
    gives: "MergeTrainSchema[]",
    takes: 'Parameters<MergeTrains["addMergeRequest"]>[2]',
    answer(call) {
      const request = requireMergeable(call, 400, "Failed to merge");
      request.trainPipeline = request.addPipeline("train");
      call.project.addJob(request.trainPipeline, "test", "running");
      return [{ status: "idle" }];
    },
  },

  [`GET ${COMMIT}`]: {
    gives: "ExpandedCommitSchema",
    answer(call) {
      const [id, ...parent_ids] = commitAt(call);
      return { id, parent_ids };
    },
  },
  [`GET ${COMMIT}/merge_requests`]: {
    gives: "MergeRequestSchema[]",
    answer(call) {
      const requests = call.project.requests.map(shown.requestOf);
      const [sha] = commitAt(call);
      return requests.filter((request) => request.sha === sha);
    },
  },
  [`GET ${REQUEST}/pipelines`]: {
    gives: "PipelineSchema[]",
    answer: (call) => requestAt(call).pipelines.map(shown.pipelineOf),
  },
  "GET /projects/:project/pipelines": {
    gives: "PipelineSchema[]",
    takes: "AllPipelinesOptions",
    answer({ project, given }) {
      if (!project.settings.jobs_enabled) refuse(403, "403 Forbidden");
      return pipelinesOn(project, given.sha).reverse().map(shown.pipelineOf);
    },
  },
  [`GET ${PIPELINE}`]: {
    gives: "ExpandedPipelineSchema",
    answer(call) {
      const pipeline = pipelineAt(call);
      return { ...shown.pipelineOf(pipeline), yaml_errors: pipeline.yaml_errors ?? null };
    },
  },
  [`GET ${PIPELINE}/jobs`]: { gives: "JobSchema[]", answer: (call) => jobsOf(call, "build") },
  [`GET ${PIPELINE}/bridges`]: {
    gives: "BridgeSchema[]",
    answer: (call) => jobsOf(call, "bridge"),
  },
  "GET /projects/:project/jobs/:job/trace": {
    answer({ project, path }) {
      const jobs = project.pipelines.flatMap((pipeline) => pipeline.jobs);
      const job = jobs.find(({ id, kind }) => id === Number(path.job) && kind === "build");
      return Buffer.from(found(job).log ?? "");
    },
  },
  [`GET ${COMMIT}/statuses`]: {
    gives: "CommitStatusSchema[]",
    takes: 'Parameters<Commits["allStatuses"]>[2]',
    answer: (call) =>
      pipelinesOn(call.project, commitAt(call)[0])
        .flatMap(({ jobs }) => jobs)
        .filter((job) => !job.isRetried && isLike(job.stage ?? job.kind, call.given.stage))
        .map(shown.commitStatusOf),
  },
  "POST /projects/:project/statuses/:sha": {
    gives: "CommitStatusSchema",
    takes: "EditPipelineStatusOptions & { state: string }",
    answer: postStatus,
  },
};

function openRequest({ server, project: source, user, given }) {
  const { source_branch: branch, target_branch: base, title, squash = false } = given;
  const target = server.projectAt(given.target_project_id ?? source.id);
  if (source.roleOf(user) < ROLES.developer) refuse(403, "403 Forbidden");
  if (title.length > 255) refuse(400, { title: ["is too long (maximum is 255 characters)"] });
  if (!source.tip(branch) || !target.tip(base)) refuse(400, { source_branch: ["does not exist"] });
  const isTwin = (each) =>
    each.state === "opened" && each.source === source && each.branch === branch;
  if (target.requests.some(isTwin))
    refuse(409, ["Another open merge request already exists for this source branch"]);
  const request = new MergeRequest(target, { source, branch, base, title, squash });
  request.description = target.interpret(request, given.description);
  return shown.wholeRequestOf(request, user);
}

/** In the order in which GitLab looks. */
function requireMergeable(call, status, message) {
  const { project, user, given } = call;
  const request = requestAt(call);
  if (project.roleOf(user) < project.rules.mayMerge) refuse(401, "401 Unauthorized");
  if (given.sha !== request.head) refuse(409, "SHA does not match HEAD of source branch");
  if (request.obstacle() !== "mergeable") refuse(status, message);
  request.squash ||= given.squash === true;
  if (project.settings.squash_option === "always" && !request.squash)
    refuse(422, "Branch cannot be merged");
  return request;
}

function jobsOf(call, kind) {
  const jobs = pipelineAt(call).jobs.filter((job) => job.kind === kind && !job.isRetried);
  return jobs.reverse().map((job) => shown.jobOf(call.project, job));
}

/** A status joins the commit's newest pipeline. Where there is none, it gets one of its own. */
export function postStatus(call) {
  const { project, user, given } = call;
  const { name, state, description, pipeline_id, ref } = given;
  const [sha] = commitAt(call);
  if (project.roleOf(user) < ROLES.developer) refuse(403, "403 Forbidden");
  if (description?.length > 255) refuse(400, { description: ["is too long"] });
  const matching = pipelinesOn(project, sha).findLast(
    (each) => isLike(each.id, pipeline_id) && isLike(each.ref, ref),
  );
  if (pipeline_id && !matching) refuse(404, "404 Pipeline for pipeline_id, sha and ref Not Found");
  const [branch] = project
    .git(["branch", "--format=%(refname:short)", "--contains", sha])
    .split("\n");
  const pipeline =
    matching ?? project.addPipeline(sha, { source: "external", ref: found(ref ?? branch) });
  const open = pipeline.jobs.find((job) => job.name === name && job.status === "pending");
  if (open && state === "pending")
    refuse(400, "Cannot transition status via :enqueue from :pending");
  const job = open ?? project.addJob(pipeline, name, state, { kind: "external" });
  return shown.commitStatusOf(Object.assign(job, { status: state, description }));
}
