// GitLab's CI on one commit. A status from outside, Muster's too, is a job in one of its pipelines.
import type { BridgeSchema, CommitStatusSchema, JobSchema, PipelineSchema } from "@gitbeaker/core";
import { grouped } from "../../grouped.ts";
import type { Commit } from "../../workspace/repository.ts";
import { type CiResult, nameOfJob } from "../forge.ts";
import { apiOf, type Projects, unlessMissing, WHOLE } from "./api.ts";

const LOG_BYTES = 4_000_000;

export async function ciOf(projects: Projects, commit: Commit): Promise<CiResult[]> {
  const pipelines = await pipelinesOf(projects, commit);
  const ownRuns = pipelines.filter(({ source }) => source !== "external");
  const current = newestOfEach(ownRuns, ({ project_id, ref }) => `${project_id} ${ref}`);
  const [ofPipelines, statuses] = await Promise.all([
    Promise.all(current.map((pipeline) => resultsOf(projects, pipeline))),
    statusesIn(projects, pipelines),
  ]);
  const jobs = newestOfEach(ofPipelines.flat(), ({ name }) => name);
  // A project may call a stage of its own `external`.
  const jobIds = new Set(ofPipelines.flat().map(({ id }) => id.split("-").at(-1)));
  return [...jobs, ...statuses.filter(({ id }) => !jobIds.has(String(id))).map(resultOfStatus)];
}

export async function logOf({ site }: Projects, { id }: CiResult): Promise<string | undefined> {
  const [kind, project, job] = id.split("-");
  if (kind !== "job") return undefined;
  const { Jobs } = apiOf(site, { mostBytes: LOG_BYTES, keepsEnd: true });
  const trace: unknown = await unlessMissing(Jobs.showLog(Number(project), Number(job)));
  return trace instanceof Blob && trace.size > 0 ? trace.text() : undefined;
}

/** The one that counts most is last. GitLab ranks a merge request's own above a branch's. */
export async function pipelinesOf(projects: Projects, commit: Commit): Promise<PipelineSchema[]> {
  const withCi = [...new Set([projects.target, projects.source])].filter(
    (project) => project.jobs_enabled,
  );
  const found = await Promise.all([
    ...withCi.map(({ id }) => projects.api.Pipelines.all(id, { sha: commit, ...WHOLE })),
    withCi.length === 0 ? [] : pipelinesOnMergesOf(projects, commit),
  ]);
  const rank = ({ source }: PipelineSchema): number => (source === "merge_request_event" ? 1 : 0);
  return found.flat().sort((one, other) => rank(one) - rank(other) || one.id - other.id);
}

/**
 * A pipeline for merged results runs on a merge of the head that GitLab made, and only that commit's
 * parents tell which head it was. A merge train's pipeline comes after it.
 */
async function pipelinesOnMergesOf(projects: Projects, commit: Commit): Promise<PipelineSchema[]> {
  const { api, target } = projects;
  if (!target.merge_pipelines_enabled) return [];
  const requests = await unlessMissing(api.Commits.allMergeRequests(target.id, commit));
  const request = requests?.find(({ sha, state }) => sha === commit && state === "opened");
  if (request === undefined) return [];
  const all = await api.MergeRequests.allPipelines(target.id, request.iid, WHOLE);
  const own = all.filter(({ source }) => source === "merge_request_event");
  const merged = own.find(({ ref }) => ref.endsWith("/merge"));
  if (merged === undefined) return [];
  const { parent_ids } = await api.Commits.show(merged.project_id, merged.sha);
  if (!parent_ids?.includes(commit)) return [];
  return [merged, ...own.filter((pipeline) => isOfTrain(pipeline) && pipeline.id > merged.id)];
}

export function isOfTrain({ source, ref }: PipelineSchema): boolean {
  return source === "merge_request_event" && ref.endsWith("/train");
}

/** GitLab leaves out the jobs that were run again. */
async function resultsOf(projects: Projects, pipeline: PipelineSchema): Promise<CiResult[]> {
  const { project_id: project, id } = pipeline;
  const [jobs, bridges] = await Promise.all([
    projects.api.Jobs.all(project, { pipelineId: id, ...WHOLE }),
    projects.api.Jobs.allPipelineBridges(project, id, WHOLE),
  ]);
  if (jobs.length + bridges.length === 0) return [await resultOfEmpty(projects, pipeline)];
  const triggered = await Promise.all(
    bridges.map((each) => resultsOfBridge(projects, pipeline, each)),
  );
  return [...jobs.map((job) => resultOfJob(`job-${project}`, job)).reverse(), ...triggered.flat()];
}

/** A mistake in `.gitlab-ci.yml` fails a pipeline before it has a job. */
async function resultOfEmpty(
  { api }: Projects,
  { project_id, id }: PipelineSchema,
): Promise<CiResult> {
  const { status, yaml_errors, web_url } = await api.Pipelines.show(project_id, id);
  return {
    id: `pipeline-${id}`,
    name: "pipeline",
    state: stateOf({ status, allow_failure: false }),
    summary: typeof yaml_errors === "string" ? yaml_errors : status,
    url: web_url,
  };
}

/** A child pipeline's jobs stand for the job that started it. Another project's are its own. */
async function resultsOfBridge(
  projects: Projects,
  parent: PipelineSchema,
  bridge: BridgeSchema,
): Promise<CiResult[]> {
  const child = bridge.downstream_pipeline as PipelineSchema | null;
  const isChild = child?.project_id === parent.project_id && child.sha === parent.sha;
  if (!isChild || bridge.allow_failure) return [resultOfJob("trigger", bridge)];
  const results = await resultsOf(projects, child);
  return results.map((result) => ({ ...result, name: `${bridge.name} / ${result.name}` }));
}

function resultOfJob(kind: string, job: JobSchema | BridgeSchema): CiResult {
  const reason = typeof job.failure_reason === "string" ? `: ${job.failure_reason}` : "";
  return {
    id: `${kind}-${job.id}`,
    name: nameOfJob(job.name),
    state: stateOf(job),
    summary: job.status === "manual" ? "waits for a person to start it" : job.status + reason,
    url: job.web_url,
  };
}

async function statusesIn(
  { api }: Projects,
  pipelines: PipelineSchema[],
): Promise<CommitStatusSchema[]> {
  const commits = newestOfEach(pipelines, ({ project_id, sha }) => `${project_id} ${sha}`);
  const options = { stage: "external", ...WHOLE };
  const found = await Promise.all(
    commits.map(({ project_id, sha }) => api.Commits.allStatuses(project_id, sha, options)),
  );
  const statuses = found.flat().sort((one, other) => one.id - other.id);
  return newestOfEach(statuses, ({ name }) => name);
}

function resultOfStatus(status: CommitStatusSchema): CiResult {
  return {
    id: `status-${status.id}`,
    name: status.name,
    state: stateOf(status),
    summary: status.description ?? "",
    url: status.target_url ?? null,
  };
}

/** A manual job that may not fail holds its pipeline up until someone starts it. */
function stateOf(job: { status: string; allow_failure: boolean }): CiResult["state"] {
  switch (job.status) {
    case "success":
    case "skipped":
      return "green";
    case "failed":
    case "canceled":
      return job.allow_failure ? "green" : "red";
    case "manual":
      return job.allow_failure ? "green" : "pending";
    default:
      return "pending";
  }
}

/** Of items that come oldest first, and in that order. */
function newestOfEach<Item>(items: Item[], keyOf: (item: Item) => string): Item[] {
  const newest = new Set([...grouped(items, keyOf).values()].map((group) => group.at(-1)));
  return items.filter((item) => newest.has(item));
}
