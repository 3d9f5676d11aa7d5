// Merging on GitLab, which picks the method itself: a merge commit or a fast-forward.
import type { ExpandedMergeRequestSchema } from "@gitbeaker/core";
import type { Commit } from "../../workspace/repository.ts";
import { ForgeTrouble, type Merging } from "../forge.ts";
import { type Projects, unlessMissing } from "./api.ts";

const STILL_CHECKING = "GitLab is still checking whether it can be merged";

/** By `detailed_merge_status`, which names one obstacle at a time. */
const OBSTACLES: Record<string, string> = {
  approvals_syncing: STILL_CHECKING,
  checking: STILL_CHECKING,
  preparing: STILL_CHECKING,
  unchecked: STILL_CHECKING,
  ci_must_pass: "a pipeline must succeed first",
  ci_still_running: "its pipeline has not finished",
  conflict: "it conflicts with its base",
  discussions_not_resolved: "all of its threads must be resolved first",
  draft_status: "it is a draft",
  merge_request_blocked: "another merge request must be merged first",
  merge_time: "it may not be merged before the time that is set on it",
  not_approved: "it needs approval",
  not_open: "it is not open",
  requested_changes: "a reviewer has requested changes",
  status_checks_must_pass: "its external status checks must pass first",
};

/** By the project's settings as they are at this moment. */
export async function merge(projects: Projects, request: number, head: Commit): Promise<Merging> {
  const { api } = projects;
  const target = await api.Projects.show(projects.target.id);
  // Otherwise the merge request's own choice holds, which a person may have changed.
  const options = { sha: head, ...(target.squash_option === "always" && { squash: true }) };
  try {
    if (target.merge_pipelines_enabled && target.merge_trains_enabled) {
      return await joinTrain(projects, request, options);
    }
    await api.MergeRequests.merge(target.id, request, options);
    return { outcome: "merged" };
  } catch (error) {
    // A 401 here also means that the account may not merge. A bad token fails the next request too.
    if (!(error instanceof ForgeTrouble) || error.trouble === "away") throw error;
    return whyNot(await api.MergeRequests.show(target.id, request), head, error);
  }
}

/** To merge at once would pass the train by. */
async function joinTrain(
  { api, target }: Projects,
  request: number,
  options: { sha: Commit },
): Promise<Merging> {
  const place = await unlessMissing(api.MergeTrains.showStatus(target.id, request));
  if (place?.status === "merged") return { outcome: "merged" };
  if (place === undefined) await api.MergeTrains.addMergeRequest(target.id, request, options);
  return { outcome: "refused", reason: "it is on the merge train" };
}

/** GitLab refuses a merge with a bare "405 Method Not Allowed", whatever the reason. */
function whyNot(request: ExpandedMergeRequestSchema, head: Commit, error: ForgeTrouble): Merging {
  const status: string = request.detailed_merge_status;
  if (request.sha !== head) return { outcome: "head-moved" };
  if (request.state === "merged") return { outcome: "merged" };
  if (status === "need_rebase") return { outcome: "behind" };
  if (!request.user.can_merge) {
    const reason = `the account of GITLAB_TOKEN may not merge into ${request.target_branch}`;
    return { outcome: "refused", reason };
  }
  if (error.trouble === "auth") throw error;
  const other = status === "mergeable" ? (request.merge_error ?? error.message) : undefined;
  return { outcome: "refused", reason: OBSTACLES[status] ?? other ?? `GitLab reports ${status}` };
}
