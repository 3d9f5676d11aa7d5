// The stand-in's things, as GitLab's API shows them.
import { statusOf } from "./project.ts";

export function userOf(server, name) {
  const { id, state } = server.users[name];
  return { id, username: name, name, state };
}

export function projectOf({ id, path, url, settings, parent }) {
  const fork = parent && {
    forked_from_project: { id: parent.id, path_with_namespace: parent.path },
    mr_default_target_self: false,
  };
  return { id, path_with_namespace: path, web_url: url, ...fork, ...settings };
}

export function issueOf(project, { id, iid, author, title, body, labels, state }) {
  const web_url = `${project.url}/-/issues/${iid}`;
  const user = userOf(project.server, author);
  return { id, iid, title, description: body, labels, state, web_url, author: user };
}

export function noteOf(
  { server },
  { id, author, body, system = false, internal = false, position },
) {
  return { id, body, system, internal, position, author: userOf(server, author) };
}

export function discussionsOf(project, { notes }) {
  return [...new Set(notes.map(({ thread }) => thread))].map((thread) => ({
    id: thread.toString(16),
    notes: notes.filter((note) => note.thread === thread).map((note) => noteOf(project, note)),
  }));
}

export function requestOf(request) {
  const { id, iid, title, description, state, squash, target, source } = request;
  const obstacle = request.obstacle();
  const merge_status = { checking: "checking", conflict: "cannot_be_merged" }[obstacle];
  return {
    id,
    iid,
    title,
    description,
    state,
    squash,
    draft: request.isDraft,
    sha: request.head,
    source_branch: request.branch,
    target_branch: request.base,
    source_project_id: source.id,
    target_project_id: target.id,
    web_url: `${target.url}/-/merge_requests/${iid}`,
    has_conflicts: obstacle === "conflict",
    merge_status: merge_status ?? "can_be_merged",
    detailed_merge_status: obstacle,
  };
}

export function wholeRequestOf(request, user) {
  const can_merge = request.target.roleOf(user) >= request.target.rules.mayMerge;
  return { ...requestOf(request), merge_error: null, user: { can_merge } };
}

export function pipelineOf(pipeline) {
  const { id, project, sha, ref, source } = pipeline;
  const web_url = `${project.url}/-/pipelines/${id}`;
  return { id, project_id: project.id, sha, ref, source, status: statusOf(pipeline), web_url };
}

export function jobOf(project, { id, kind, name, status, allow_failure, failure_reason, child }) {
  const web_url = `${project.url}/-/jobs/${id}`;
  const downstream_pipeline = kind === "bridge" ? (child ? pipelineOf(child) : null) : undefined;
  return { id, name, status, allow_failure, failure_reason, web_url, downstream_pipeline };
}

export function commitStatusOf({
  id,
  name,
  status,
  allow_failure,
  description = null,
  url = null,
}) {
  return { id, name, status, allow_failure, description, target_url: url };
}
