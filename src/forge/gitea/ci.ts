// Every CI system reports to Gitea by commit statuses, and so do its own Actions.
import * as z from "zod";
import { firstLine } from "../../text.ts";
import type { Commit } from "../../workspace/repository.ts";
import type { CiResult, Status } from "../forge.ts";
import type { Api } from "./api.ts";

const LOG_BYTES = 1024 * 1024;

/** Its `id` counts the statuses of one commit. */
const CommitStatus = z.object({
  id: z.number(),
  context: z.string(),
  status: z.string(),
  description: z.string(),
  target_url: z.string(),
});
const Page = z.object({ id: z.number(), html_url: z.string() });
const Runs = z.object({ workflow_runs: z.array(Page) }).transform((all) => all.workflow_runs);
const Jobs = z.object({ jobs: z.array(Page) }).transform(({ jobs }) => jobs);

const STATES: Readonly<Record<string, CiResult["state"]>> = {
  success: "green",
  warning: "green",
  skipped: "green",
  failure: "red",
  error: "red",
};
const WORDS = { pending: "pending", green: "success", red: "failure" };

export async function ciOf(api: Api, commit: Commit): Promise<CiResult[]> {
  // The usual order, by time, is not the same from one page to the next.
  const query = { sort: "highestindex" };
  const all = await api.list(`${api.repository}/statuses/${commit}`, CommitStatus, query);
  all.sort((one, other) => one.id - other.id);
  const newest = new Map(all.map((each) => [each.context, each]));
  return [...newest.values()].map(({ id, context, status, description, target_url }) => ({
    id: `status:${commit}:${id}`,
    name: context,
    state: STATES[status] ?? "pending",
    summary: description,
    // That of an Actions job has no host.
    url: target_url.startsWith("/")
      ? new URL(api.site.address).origin + target_url
      : target_url || null,
  }));
}

/** Gitea has had an API for jobs since 1.25. A status names its job only by the job's page. */
export async function logOf(api: Api, { id, url }: CiResult): Promise<string | undefined> {
  const [jobPage, runPage] = /(\/actions\/runs\/\d+)\/jobs\/\d+$/.exec(url ?? "") ?? [];
  if (jobPage === undefined || runPage === undefined) return undefined;
  const actions = `${api.repository}/actions`;
  const head_sha = id.split(":")[1] ?? "";
  if (!(await api.attempt("GET", `${actions}/jobs?limit=1`)).ok) return undefined;
  const run = await idOf(runPage, api.each(`${actions}/runs`, Runs, { head_sha }));
  const job = run && (await idOf(jobPage, api.each(`${actions}/runs/${run}/jobs`, Jobs)));
  if (job === undefined) return undefined;
  const limits = { mostBytes: LOG_BYTES, keepsEnd: true };
  const response = await api.fetch(`/api/v1${actions}/jobs/${job}/logs`, {}, limits);
  return response.ok ? response.text() : undefined;
}

async function idOf(
  page: string,
  all: AsyncIterable<z.infer<typeof Page>>,
): Promise<number | undefined> {
  for await (const { id, html_url } of all) if (html_url.endsWith(page)) return id;
  return undefined;
}

export async function setStatus(api: Api, commit: Commit, { state, text }: Status): Promise<void> {
  const status = { context: "muster", state: WORDS[state], description: firstLine(text, 255) };
  await api.send("POST", `${api.repository}/statuses/${commit}`, status);
}
