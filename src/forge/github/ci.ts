// GitHub keeps a commit's CI in three places: check runs, commit statuses, and workflow runs.
import { firstLine, paragraphs } from "../../text.ts";
import type { Commit } from "../../workspace/repository.ts";
import { type CiResult, ForgeTrouble, nameOfJob, type Status } from "../forge.ts";
import { type Client, isRefusalThat, unless, WHOLE_PAGES } from "./client.ts";

const LOG_BYTES = 1024 * 1024;
const MOST_ANNOTATIONS = 30;
const LONGEST_STATUS = 140;
const STATUS_STATES = { pending: "pending", green: "success", red: "failure" } as const;

type Id = number | bigint;

interface Standing {
  id: Id;
  status: string | null;
  conclusion: string | null;
  html_url: string | null;
}

interface WorkflowRun extends Standing {
  name?: string | null;
  run_attempt?: number;
  workflow_id: Id;
  event: string;
  head_branch: string | null;
}

/** A job of Actions is one too, with the same id. */
interface Check extends Standing {
  name: string;
  started_at: string | null;
  app?: { slug?: string } | null;
  output?: { title: string | null };
}

export async function ciOf(client: Client, commit: Commit): Promise<CiResult[]> {
  try {
    // Runs come first: one that has ended by then can have no jobs that are still to appear.
    const runs = await workflowRunsOf(client, commit);
    const checks = await checksOf(client, commit, runs);
    return [...resultsOf(runs ?? [], checks), ...(await statusesOf(client, commit))];
  } catch (error) {
    if (!isRefusalThat(error, /not accessible/i)) throw error;
    const needs = "Let it read actions, checks and commit statuses.";
    throw new ForgeTrouble("refused", `The token for ${client.host.name} cannot read CI. ${needs}`);
  }
}

/** Undefined on a server without Actions, and for a token that may not read them. */
function workflowRunsOf(
  { paginate, at }: Client,
  commit: Commit,
): Promise<WorkflowRun[] | undefined> {
  const route = "GET /repos/{owner}/{repo}/actions/runs";
  return unless([403, 404], paginate(route, { ...at, ...WHOLE_PAGES, head_sha: commit }));
}

async function checksOf(
  { paginate, at }: Client,
  commit: Commit,
  runs: WorkflowRun[] | undefined,
): Promise<Check[]> {
  const pages = { ...at, ...WHOLE_PAGES };
  try {
    return await paginate("GET /repos/{owner}/{repo}/commits/{ref}/check-runs", {
      ...pages,
      ref: commit,
    });
  } catch (error) {
    // A fine-grained token cannot be given the checks of a private repository, only its jobs.
    if (runs === undefined || !isRefusalThat(error, /personal access token/)) throw error;
    const checks: Check[] = [];
    const route = "GET /repos/{owner}/{repo}/actions/runs/{run_id}/jobs";
    for (const { id } of runs)
      checks.push(...(await paginate(route, { ...pages, run_id: Number(id) })));
    return checks;
  }
}

/** A workflow that starts again on a commit leaves its earlier run there, often as cancelled. */
function resultsOf(runs: WorkflowRun[], checks: Check[]): CiResult[] {
  const jobsOf = ({ id }: WorkflowRun): Check[] =>
    checks.filter((check) => runOf(check) === `${id}`);
  const known = new Set<string | undefined>(runs.map(({ id }) => `${id}`));
  const current = newest(runs, (run) => [run.workflow_id, run.event, run.head_branch]);
  const others = newest(
    checks.filter((check) => !known.has(runOf(check))),
    (check) => [check.app?.slug, runOf(check), check.name],
  );
  return [
    ...current.flatMap((run) => resultsOfRun(run, jobsOf(run))),
    ...others.map((check) => resultOfCheck(check, nameOfJob(check.name))),
  ];
}

/**
 * The run itself is a result where its jobs do not tell how it stands: it waits for approval, it
 * could not start, or its next jobs do not exist yet.
 */
function resultsOfRun(run: WorkflowRun, checks: Check[]): CiResult[] {
  const name = nameOfJob(run.name || "Workflow");
  const isHeld = run.conclusion === "action_required";
  const state = isHeld ? "pending" : stateOf(run);
  const jobs = oldestFirst(checks).map((job) => resultOfCheck(job, `${name} / ${job.name}`));
  // A red job of a green run is one that is allowed to fail.
  if (state === "green") return jobs.map((job) => (job.state === "red" ? { ...job, state } : job));
  if (jobs.some((job) => job.state === state)) return jobs;
  const id = `workflow:${run.id}:${run.run_attempt ?? 1}`;
  return [...jobs, { id, name, state, isHeld, summary: wordsFor(run), url: run.html_url }];
}

function resultOfCheck(check: Check, name: string): CiResult {
  // Other apps may run a check again under its old id.
  const id = runOf(check) ? `job:${check.id}` : `check:${check.id}:${check.started_at}`;
  const summary = check.output?.title || wordsFor(check);
  // A job is `waiting` for the reviewers of its environment.
  const isHeld = check.status === "waiting";
  return { id, name, state: stateOf(check), isHeld, summary, url: check.html_url };
}

/** Only its address tells a job from a check that some step has reported with the job's token. */
function runOf({ html_url }: Check): string | undefined {
  return /\/actions\/runs\/(\d+)\/jobs?\/\d+$/.exec(html_url ?? "")?.[1];
}

function stateOf({ status, conclusion }: Standing): CiResult["state"] {
  if (status !== "completed") return "pending";
  return ["success", "neutral", "skipped"].includes(conclusion ?? "") ? "green" : "red";
}

function wordsFor({ status, conclusion }: Standing): string {
  return (conclusion ?? status ?? "").replaceAll("_", " ");
}

async function statusesOf({ paginate, at }: Client, commit: Commit): Promise<CiResult[]> {
  const route = "GET /repos/{owner}/{repo}/commits/{ref}/statuses";
  const all = await paginate(route, { ...at, ...WHOLE_PAGES, ref: commit });
  return newest(all, ({ context }) => [context.toLowerCase()]).map((status) => ({
    id: `status:${status.id}`,
    name: status.context,
    state: status.state === "pending" ? "pending" : status.state === "success" ? "green" : "red",
    summary: status.description ?? "",
    url: status.target_url,
  }));
}

/** The last of each kind. */
function newest<Item extends { id: Id }>(items: Item[], kindOf: (item: Item) => unknown[]): Item[] {
  const byKind = new Map(oldestFirst(items).map((item) => [kindOf(item).join("\0"), item]));
  return oldestFirst([...byKind.values()]);
}

function oldestFirst<Item extends { id: Id }>(items: Item[]): Item[] {
  return items.toSorted((a, b) => Number(a.id) - Number(b.id));
}

export async function logOf(client: Client, { id }: CiResult): Promise<string | undefined> {
  const [kind, number] = id.split(":");
  if (kind !== "job" && kind !== "check") return undefined;
  const log = kind === "job" ? await logOfJob(client, Number(number)) : undefined;
  const told = log ?? (await outputOf(client, Number(number)));
  return paragraphs(told, await annotationsOf(client, Number(number))) || undefined;
}

/** Up to its last error, since all that follows is the runner cleaning up. */
async function logOfJob(
  { request, at, fetchWith }: Client,
  job: number,
): Promise<string | undefined> {
  const asking = request("GET /repos/{owner}/{repo}/actions/jobs/{job_id}/logs", {
    ...at,
    job_id: job,
    request: {
      fetch: fetchWith({ mostBytes: LOG_BYTES, keepsEnd: true }),
      parseSuccessResponseBody: false,
    },
  });
  const found = await unless([403, 404, 410], asking);
  if (found === undefined) return undefined;
  const text = await new Response(found.data as ReadableStream | null).text();
  const lines = text.split(/\r?\n/).map((line) => line.replace(/^\d{4}-[\d-]+T[\d:.]+Z /, ""));
  const last = lines.findLastIndex((line) => line.startsWith("##[error]"));
  return (last === -1 ? lines : lines.slice(0, last + 1)).join("\n").trimEnd();
}

async function outputOf({ request, at }: Client, check: number): Promise<string> {
  const route = "GET /repos/{owner}/{repo}/check-runs/{check_run_id}";
  const found = await unless([403, 404], request(route, { ...at, check_run_id: check }));
  return paragraphs(found?.data.output.summary, found?.data.output.text);
}

/** A log has their messages, but not their files and lines. */
async function annotationsOf({ paginate, at }: Client, check: number): Promise<string> {
  const route = "GET /repos/{owner}/{repo}/check-runs/{check_run_id}/annotations";
  const all = await unless(
    [403, 404],
    paginate(route, { ...at, ...WHOLE_PAGES, check_run_id: check }),
  );
  return (all ?? [])
    .filter(({ annotation_level }) => annotation_level === "failure")
    .filter(({ message }) => !message?.startsWith("Process completed with exit code"))
    .slice(0, MOST_ANNOTATIONS)
    .map(({ path, start_line, message }) => `${path}:${start_line}: error: ${message ?? ""}`)
    .join("\n");
}

export async function setStatus(
  { request, at }: Client,
  commit: Commit,
  status: Status,
): Promise<void> {
  await request("POST /repos/{owner}/{repo}/statuses/{sha}", {
    ...at,
    sha: commit,
    context: "muster",
    state: STATUS_STATES[status.state],
    // GitHub refuses a character of four bytes here.
    description: firstLine(status.text.replace(/[\u{10000}-\u{10ffff}]/gu, "?"), LONGEST_STATUS),
  });
}
