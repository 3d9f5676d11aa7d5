// Finding, opening and updating a pull request.
import { ends, firstLine } from "../../text.ts";
import type { Commit } from "../../workspace/repository.ts";
import type { Proposal, PullRequest } from "../forge.ts";
import { type Client, isRefusalThat, nameOf, WHOLE_PAGES } from "./client.ts";

/** GitHub refuses a body or a comment of more than 65,536 characters, and a title of more than 256. */
const LONGEST_TEXT = 65_000;
const LONGEST_TITLE = 240;
/** Marks unfinished work in a repository that has no drafts. */
const DRAFT_MARK = "[Draft] ";
const NO_DRAFTS = /draft pull requests are not supported/i;

const MARK_READY = `mutation ($id: ID!) {
  markPullRequestReadyForReview(input: { pullRequestId: $id }) { clientMutationId }
}`;
const MAKE_DRAFT = `mutation ($id: ID!) {
  convertPullRequestToDraft(input: { pullRequestId: $id }) { clientMutationId }
}`;

interface Pull {
  number: number;
  html_url: string;
  title: string;
  body: string | null;
  state: "open" | "closed";
  draft?: boolean;
  merged: boolean;
  mergeable: boolean | null;
  head: { sha: string };
  base: { ref: string };
}

export async function readPullRequest(
  { request, at }: Client,
  number: number,
): Promise<PullRequest> {
  const route = "GET /repos/{owner}/{repo}/pulls/{pull_number}";
  return pullRequestOf((await request(route, { ...at, pull_number: number })).data);
}

export async function findPullRequest(
  client: Client,
  pushed: string,
  branch: string,
): Promise<PullRequest | undefined> {
  const from = await repositoryNamed(client, pushed);
  const listed = await client.paginate("GET /repos/{owner}/{repo}/pulls", {
    ...client.at,
    ...WHOLE_PAGES,
    head: `${from.owner.login}:${branch}`,
    state: "all",
  });
  // An organisation can own both a repository and its fork.
  const newest = listed.find(({ head }) => head.repo?.full_name === from.full_name);
  // A list does not tell of conflicts.
  return newest && readPullRequest(client, newest.number);
}

export async function openPullRequest(
  client: Client,
  pushed: string,
  { branch, base, title, body, isDraft }: Proposal,
): Promise<PullRequest> {
  const { request, at } = client;
  const from = await repositoryNamed(client, pushed);
  const target = await repositoryNamed(client, `${at.owner}/${at.repo}`);
  const asked = {
    ...at,
    head: `${from.owner.login}:${branch}`,
    ...(from.full_name !== target.full_name && { head_repo: from.full_name }),
    base: base ?? target.default_branch,
    title: firstLine(title, LONGEST_TITLE),
    body: fitted(body),
    draft: isDraft,
  };
  const open = async (changes = {}): Promise<PullRequest> => {
    try {
      const { data } = await request("POST /repos/{owner}/{repo}/pulls", { ...asked, ...changes });
      return pullRequestOf(data);
    } catch (error) {
      const more = { ...changes, ...concessionTo(error, asked.title) };
      if (Object.keys(more).length === Object.keys(changes).length) throw error;
      return open(more);
    }
  };
  return open();
}

/** What to ask for instead, where GitHub refuses only a part of a new pull request. */
function concessionTo(error: unknown, title: string): object {
  if (isRefusalThat(error, NO_DRAFTS)) return { draft: false, title: DRAFT_MARK + title };
  // Only the person who owns a fork can let maintainers push to it.
  return isRefusalThat(error, /fork_collab/) ? { maintainer_can_modify: false } : {};
}

export async function updatePullRequest(
  { request, graphql, at }: Client,
  number: number,
  { body, isDraft }: Proposal,
): Promise<void> {
  const edit = (changes: { title?: string; body?: string }) =>
    request("PATCH /repos/{owner}/{repo}/pulls/{pull_number}", {
      ...at,
      pull_number: number,
      ...changes,
    });
  const { node_id: id, draft, title } = (await edit({ body: fitted(body) })).data;
  const isMarked = isMarkedAsDraft(title);
  if (!isDraft && isMarked) await edit({ title: title.slice(DRAFT_MARK.length) });
  if (!isDraft && draft) await graphql(MARK_READY, { id });
  if (!isDraft || draft || isMarked) return;
  try {
    await graphql(MAKE_DRAFT, { id });
  } catch (error) {
    if (!isRefusalThat(error, NO_DRAFTS)) throw error;
    await edit({ title: DRAFT_MARK + title });
  }
}

export async function comment(
  { request, at }: Client,
  number: number,
  text: string,
): Promise<void> {
  await request("POST /repos/{owner}/{repo}/issues/{issue_number}/comments", {
    ...at,
    issue_number: number,
    body: fitted(text),
  });
}

export function isMarkedAsDraft(title: string): boolean {
  return title.startsWith(DRAFT_MARK);
}

/** A remote keeps working under a repository's old name, which `OWNER:branch` does not. */
async function repositoryNamed({ request }: Client, name: string) {
  return (await request("GET /repos/{owner}/{repo}", nameOf(name))).data;
}

/** The end stays too, since Muster's marks are there. */
function fitted(text: string): string {
  return ends(text, LONGEST_TEXT);
}

function pullRequestOf(pull: Pull): PullRequest {
  return {
    number: pull.number,
    url: pull.html_url,
    state: pull.merged ? "merged" : pull.state,
    isDraft: pull.draft === true || isMarkedAsDraft(pull.title),
    body: pull.body ?? "",
    head: pull.head.sha as Commit,
    base: pull.base.ref,
    hasConflict: pull.state === "open" && pull.mergeable === false,
  };
}
