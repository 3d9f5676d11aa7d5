// Muster's own status on GitLab, where it becomes a job of a pipeline and counts towards its result.
import { setTimeout as sleep } from "node:timers/promises";
import type { PipelineSchema } from "@gitbeaker/core";
import { messageOf } from "../../errors.ts";
import { firstLine } from "../../text.ts";
import type { Commit } from "../../workspace/repository.ts";
import { ForgeTrouble, type Status } from "../forge.ts";
import type { Projects } from "./api.ts";
import { isOfTrain, pipelinesOf } from "./pipelines.ts";
import { LONGEST_LINE } from "./text.ts";

const STATES = { pending: "pending", green: "success", red: "failed" } as const;
/** GitLab starts a pipeline some seconds after the push. */
const PAUSES_MS = [500, 1500, 3000, 5000];

export async function setStatus(projects: Projects, commit: Commit, status: Status): Promise<void> {
  const { api, target, source } = projects;
  const pipeline = await pipelineToJoin(projects, commit);
  if (pipeline === undefined && target.only_allow_merge_if_pipeline_succeeds) {
    throw new ForgeTrouble(
      "refused",
      "The commit has no pipeline, and GitLab would take the status for one that has succeeded.",
    );
  }
  const { project_id, sha } = pipeline ?? { project_id: source.id, sha: commit };
  try {
    await api.Commits.editStatus(project_id, sha, STATES[status.state], {
      name: "muster",
      description: firstLine(status.text, LONGEST_LINE),
      ...(pipeline && { pipelineId: pipeline.id, ref: pipeline.ref }),
    });
  } catch (error) {
    const isPendingAlready = messageOf(error).includes("Cannot transition status");
    if (!isPendingAlready) throw error;
  }
}

/** A status that comes first gets a pipeline of its own, which the merge request then does not show. */
async function pipelineToJoin(
  projects: Projects,
  commit: Commit,
): Promise<PipelineSchema | undefined> {
  const look = async (): Promise<PipelineSchema | undefined> =>
    (await pipelinesOf(projects, commit)).findLast((each) => !isOfTrain(each));
  let pipeline = await look();
  if (pipeline !== undefined || !(await expectsPipeline(projects))) return pipeline;
  for (const ms of PAUSES_MS) {
    if (pipeline !== undefined || projects.site.runner.hurry.aborted) break;
    await sleep(ms);
    pipeline = await look();
  }
  return pipeline;
}

async function expectsPipeline({ api, target, source }: Projects): Promise<boolean> {
  if (target.only_allow_merge_if_pipeline_succeeds) return true;
  const latest = source.jobs_enabled ? await api.Pipelines.all(source.id, { page: 1 }) : [];
  return latest.some((pipeline) => pipeline.source !== "external");
}
