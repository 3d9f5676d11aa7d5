// GitLab's merge requests. Their `iid` is the number that people see.
import type { MergeRequestSchema } from "@gitbeaker/core";
import type { Commit } from "../../workspace/repository.ts";
import type { Proposal, PullRequest } from "../forge.ts";
import { type Projects, WHOLE } from "./api.ts";
import { titled, withoutQuickActions } from "./text.ts";

export async function findMergeRequest(
  { api, target, source }: Projects,
  branch: string,
): Promise<PullRequest | undefined> {
  const requests = await api.MergeRequests.all({
    projectId: target.id,
    sourceBranch: branch,
    orderBy: "created_at",
    sort: "desc",
    ...WHOLE,
  });
  // Anyone's fork may have a branch of that name.
  const newest = requests.find((request) => request.source_project_id === source.id);
  return newest && pullRequestOf(newest);
}

export async function readMergeRequest(
  { api, target }: Projects,
  number: number,
): Promise<PullRequest> {
  return pullRequestOf(await api.MergeRequests.show(target.id, number));
}

/** One from a fork is made through the fork, and then belongs to its target. */
export async function openMergeRequest(
  { api, target, source }: Projects,
  { branch, base = target.default_branch, title, body, isDraft, template }: Proposal,
): Promise<PullRequest> {
  const request = await api.MergeRequests.create(source.id, branch, base, titled(title, isDraft), {
    targetProjectId: target.id,
    description: withoutQuickActions(body, template),
    squash: ["always", "default_on"].includes(target.squash_option),
  });
  return pullRequestOf(request);
}

export async function updateMergeRequest(
  { api, target }: Projects,
  { number }: PullRequest,
  { body, isDraft, template }: Proposal,
): Promise<void> {
  const { title, draft } = await api.MergeRequests.show(target.id, number);
  await api.MergeRequests.edit(target.id, number, {
    description: withoutQuickActions(body, template),
    ...(draft !== isDraft && { title: titled(title, isDraft) }),
  });
}

export async function comment(
  { api, target }: Projects,
  number: number,
  text: string,
): Promise<void> {
  await api.MergeRequestNotes.create(target.id, number, withoutQuickActions(text));
}

function pullRequestOf(request: MergeRequestSchema): PullRequest {
  const { state, has_conflicts, merge_status } = request;
  return {
    number: request.iid,
    url: request.web_url,
    // It is `locked` while it is being merged.
    state: state === "merged" || state === "closed" ? state : "open",
    isDraft: request.draft,
    body: request.description ?? "",
    head: request.sha as Commit,
    base: request.target_branch,
    hasConflict: has_conflicts && merge_status === "cannot_be_merged",
  };
}
