import * as z from "zod";
import { messageOf } from "../../errors.ts";
import { jsonOf } from "../../json.ts";
import { firstLine, paragraphs } from "../../text.ts";
import { Git } from "../../workspace/git.ts";
import type { Commit } from "../../workspace/repository.ts";
import { fetchCommits } from "../branches.ts";
import { ForgeTrouble, type Merging, type Proposal, type PullRequest } from "../forge.ts";
import type { Site } from "../site.ts";
import { type Repository, readRepository } from "./access.ts";
import type { Api } from "./api.ts";

/** A draft is a pull request whose title starts so. */
const DRAFT = /^(\s*(WIP:|\[WIP\]))+\s*/i;
/** Gitea cannot list by branch, and a large repository's whole history takes minutes to list. */
const CLOSED_LOOKED_AT = 200;
/** In the body of one that was closed because its base has all of it. It then counts as merged. */
const IN_BASE = "<!-- muster found it merged -->";

const Side = z.object({
  /** The branch's name, which `ref` stops being once the branch is deleted. */
  label: z.string(),
  ref: z.string(),
  /** Empty once the branch is gone. */
  sha: z.string().regex(/^[0-9a-f]*$/),
  repo: z.object({ full_name: z.string() }).nullable(),
});
const Pull = z.object({
  id: z.number(),
  number: z.number(),
  html_url: z.string(),
  title: z.string(),
  body: z.string(),
  state: z.enum(["open", "closed"]),
  draft: z.boolean().optional(),
  merged: z.boolean(),
  mergeable: z.boolean(),
  merge_base: z.string(),
  head: Side,
  base: Side,
});
type Pull = z.infer<typeof Pull>;

export async function findPullRequest(api: Api, branch: string): Promise<PullRequest | undefined> {
  // A remote may still have a repository's old name, which Gitea sends on to the new one.
  const Named = z.object({ full_name: z.string() });
  const { full_name } = await api.get(`/repos/${api.site.pushedRepository}`, Named);
  const isOurs = ({ head }: Pull): boolean =>
    [head.label, head.ref].includes(branch) && head.repo?.full_name === full_name;
  const pulls = (query: Record<string, string>): AsyncIterable<Pull> =>
    api.each(`${api.repository}/pulls`, z.array(Pull), query);

  for await (const pull of pulls({ state: "open" }))
    if (isOurs(pull)) return readPullRequest(api, pull.number);
  const closed: Pull[] = [];
  for await (const pull of pulls({ state: "closed", sort: "recentupdate" }))
    if (closed.push(pull) === CLOSED_LOOKED_AT) break;
  const [newest] = closed.filter(isOurs).sort((one, other) => other.number - one.number);
  return newest && pullRequestOf(newest);
}

export async function openPullRequest(api: Api, proposal: Proposal): Promise<PullRequest> {
  const { branch, title, body, isDraft } = proposal;
  const { repository, pushedRepository } = api.site;
  const response = await api.send("POST", `${api.repository}/pulls`, {
    head: pushedRepository === repository ? branch : `${pushedRepository.split("/")[0]}:${branch}`,
    base: proposal.base ?? (await readRepository(api)).default_branch,
    title: marked(title, isDraft),
    body,
  });
  return pullRequestOf(await api.read(response, Pull));
}

export async function updatePullRequest(
  api: Api,
  { number }: PullRequest,
  { body, isDraft }: Proposal,
): Promise<void> {
  const { title } = await readPull(api, number);
  const change = DRAFT.test(title) === isDraft ? { body } : { body, title: marked(title, isDraft) };
  await api.send("PATCH", `${api.repository}/pulls/${number}`, change);
}

function marked(title: string, isDraft: boolean): string {
  return firstLine(`${isDraft ? "WIP: " : ""}${title.replace(DRAFT, "") || "Changes"}`, 255);
}

/** Gitea also calls a draft not mergeable, and one that it is still checking. So git is asked. */
export async function readPullRequest(api: Api, number: number): Promise<PullRequest> {
  const pull = await readPull(api, number);
  const isInDoubt = pull.state === "open" && !pull.mergeable && isBehind(pull);
  const hasConflict = isInDoubt && (await effectOfMerging(api.site, pull)) === "conflict";
  return { ...pullRequestOf(pull), hasConflict };
}

/** What its head would do to the tip of its base. */
async function effectOfMerging(
  { runner, gitRemote }: Site,
  { head, base }: Pull,
): Promise<"conflict" | "change" | "none"> {
  const commits = [head.sha, base.sha] as Commit[];
  await fetchCommits(runner, gitRemote, commits).catch((error: unknown) => {
    throw new ForgeTrouble("away", messageOf(error));
  });
  const git = Git.at(runner.checkout, runner.env);
  const { exit, stdout } = await git.attempt(["merge-tree", "--write-tree", ...commits]);
  if (exit !== 0) return "conflict";
  const before = await git.text(["rev-parse", `${base.sha}^{tree}`]);
  return stdout.toString().trim() === before ? "none" : "change";
}

function readPull(api: Api, number: number): Promise<Pull> {
  return api.get(`${api.repository}/pulls/${number}`, Pull);
}

function isBehind({ merge_base, base }: Pull): boolean {
  return base.sha !== "" && merge_base !== base.sha;
}

function isMerged({ merged, state, body }: Pull): boolean {
  return merged || (state === "closed" && body.includes(IN_BASE));
}

function pullRequestOf(pull: Pull): PullRequest {
  return {
    number: pull.number,
    url: pull.html_url,
    state: isMerged(pull) ? "merged" : pull.state,
    isDraft: pull.draft ?? DRAFT.test(pull.title),
    body: pull.body,
    head: pull.head.sha as Commit,
    base: pull.base.ref,
    hasConflict: false,
  };
}

export async function merge(api: Api, number: number, head: Commit): Promise<Merging> {
  const before = await readPull(api, number);
  if (before.head.sha === head && (await isInBase(api.site, before)))
    return closeAsMerged(api, before);
  const repository = await readRepository(api);
  const style = styleOf(repository);
  // Gitea answers this case with HTTP 500.
  if (style === "fast-forward-only" && isBehind(before)) return { outcome: "behind" };
  const response = await api.attempt("POST", `${api.repository}/pulls/${number}/merge`, {
    Do: style,
    head_commit_id: head,
    delete_branch_after_merge: repository.default_delete_branch_after_merge,
  });
  if (response.ok) return { outcome: "merged" };

  // Gitea checks its rules before the head, and can fail after the merge, at deleting the branch.
  const pull = await readPull(api, number);
  if (isMerged(pull)) return { outcome: "merged" };
  if (pull.head.sha !== head) return { outcome: "head-moved" };
  if (pull.state === "closed") return { outcome: "refused", reason: "It is closed." };
  if (![405, 409].includes(response.status)) throw await api.refusalOf(response);
  // For a conflict it gives git's output, and no message.
  const { message = "It does not merge cleanly." } = Object(jsonOf(await response.text()));
  if (/behind the base/i.test(message)) return { outcome: "behind" };
  return { outcome: "refused", reason: firstLine(String(message), 300) };
}

/**
 * If a request to merge is cut off, Gitea may move the base and leave the pull request open. Asked
 * again, it then refuses for ever, or adds a second squashed commit.
 */
async function isInBase(site: Site, pull: Pull): Promise<boolean> {
  const mayBe = pull.state === "open" && (isBehind(pull) || pull.base.sha === pull.head.sha);
  return mayBe && (await effectOfMerging(site, pull)) === "none";
}

/** Few repositories allow one to be marked as merged by hand. */
async function closeAsMerged(api: Api, { number, body }: Pull): Promise<Merging> {
  const note = `${IN_BASE}\n**Merged.** Muster closed this, since its base has all of its changes.`;
  const change = { state: "closed", body: body.includes(IN_BASE) ? body : paragraphs(body, note) };
  const response = await api.attempt("PATCH", `${api.repository}/pulls/${number}`, change);
  // Gitea may only have been slow, and closes none that it has marked as merged.
  if (!response.ok && !isMerged(await readPull(api, number))) throw await api.refusalOf(response);
  return { outcome: "merged", wasInBase: true };
}

/** The default one may have been turned off since it was chosen. */
function styleOf(repository: Repository): string {
  const allowed = Object.entries({
    merge: repository.allow_merge_commits,
    squash: repository.allow_squash_merge,
    rebase: repository.allow_rebase,
    "rebase-merge": repository.allow_rebase_explicit,
    "fast-forward-only": repository.allow_fast_forward_only_merge,
  }).flatMap(([style, isAllowed]) => (isAllowed ? [style] : []));
  return allowed.find((style) => style === repository.default_merge_style) ?? allowed[0] ?? "merge";
}
