// GitLab as a `Forge`, on gitlab.com or self-hosted.
import { remembered } from "../../remembered.ts";
import type { Forge } from "../forge.ts";
import type { Site } from "../site.ts";
import { mayWrite, requireLogin, requireProject } from "./access.ts";
import { apiOf, type Projects } from "./api.ts";
import { download, issuesLabelled, readIssue } from "./issues.ts";
import {
  comment,
  findMergeRequest,
  openMergeRequest,
  readMergeRequest,
  updateMergeRequest,
} from "./merge-requests.ts";
import { merge } from "./merging.ts";
import { ciOf, logOf } from "./pipelines.ts";
import { remarksOnIssue, remarksOnMergeRequest } from "./remarks.ts";
import { setStatus } from "./status.ts";

export function connect(site: Site): Forge {
  const read = new Map<string, Promise<Projects>>();
  const projects = (): Promise<Projects> => remembered(read, "", () => projectsOf(site));
  const on =
    <Args extends unknown[], Result>(act: (projects: Projects, ...args: Args) => Promise<Result>) =>
    async (...args: Args): Promise<Result> =>
      act(await projects(), ...args);
  return {
    gitRemote: site.gitRemote,
    requireLogin: on(requireLogin),
    mayWrite: on(mayWrite),
    readIssue: on(readIssue),
    issuesLabelled: on(issuesLabelled),
    remarksOnIssue: on(remarksOnIssue),
    download: on(download),
    findPullRequest: on(findMergeRequest),
    openPullRequest: on(openMergeRequest),
    updatePullRequest: on(updateMergeRequest),
    readPullRequest: on(readMergeRequest),
    remarksOnPullRequest: on(remarksOnMergeRequest),
    comment: on(comment),
    merge: on(merge),
    ciOf: on(ciOf),
    logOf: on(logOf),
    setStatus: on(setStatus),
  };
}

/** A fork has a setting that says whether its merge requests lead upstream. */
export async function parentOf(site: Site): Promise<string | undefined> {
  const project = await requireProject(apiOf(site), site, site.repository);
  const parent = project.forked_from_project as { path_with_namespace: string } | undefined;
  return project.mr_default_target_self ? undefined : parent?.path_with_namespace;
}

async function projectsOf(site: Site): Promise<Projects> {
  const { repository, pushedRepository } = site;
  const api = apiOf(site);
  const target = await requireProject(api, site, repository);
  const isFork = pushedRepository !== repository;
  const source = isFork ? await requireProject(api, site, pushedRepository) : target;
  return { site, api, target, source };
}
