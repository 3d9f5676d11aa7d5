// Merging a pull request by the repository's own method and rules.
import { firstLine } from "../../text.ts";
import type { Commit } from "../../workspace/repository.ts";
import type { Merging } from "../forge.ts";
import { type Client, isRefusalThat, Refusal, unless, WHOLE_PAGES } from "./client.ts";
import { isMarkedAsDraft } from "./pulls.ts";

const METHODS = ["merge", "squash", "rebase"] as const;
type Method = (typeof METHODS)[number];

const STANDING = `query ($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) {
    mergeCommitAllowed squashMergeAllowed rebaseMergeAllowed viewerDefaultMergeMethod
    pullRequest(number: $number) {
      id state title isDraft headRefOid baseRefName
      baseRef { refUpdateRule { requiresLinearHistory } }
      mergeStateStatus reviewDecision isMergeQueueEnabled isInMergeQueue
      timelineItems(last: 1, itemTypes: [PULL_REQUEST_COMMIT, REMOVED_FROM_MERGE_QUEUE_EVENT]) {
        nodes { __typename ... on RemovedFromMergeQueueEvent { reason } }
      }
    }
  }
}`;

const ENQUEUE = `mutation ($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $head }) { clientMutationId }
}`;

interface Repository {
  mergeCommitAllowed: boolean;
  squashMergeAllowed: boolean;
  rebaseMergeAllowed: boolean;
  /** The one that this login used last here, or else the repository's default. */
  viewerDefaultMergeMethod: Uppercase<Method>;
  pullRequest: Pull;
}

interface Pull {
  id: string;
  state: "OPEN" | "CLOSED" | "MERGED";
  title: string;
  isDraft: boolean;
  headRefOid: string;
  baseRefName: string;
  baseRef: { refUpdateRule: { requiresLinearHistory: boolean } | null } | null;
  mergeStateStatus: string;
  reviewDecision: string | null;
  isMergeQueueEnabled: boolean;
  isInMergeQueue: boolean;
  timelineItems: { nodes: { __typename: string; reason?: string | null }[] };
}

const refused = (reason: string): Merging => ({ outcome: "refused", reason });

export async function merge(client: Client, number: number, head: Commit): Promise<Merging> {
  const variables = { ...client.at, number };
  const { repository } = await client.graphql<{ repository: Repository }>(STANDING, variables);
  const pull = repository.pullRequest;
  if (pull.state === "MERGED") return { outcome: "merged" };
  if (pull.state === "CLOSED") return refused("It is closed.");
  if (pull.headRefOid !== head) return { outcome: "head-moved" };
  if (pull.isDraft || isMarkedAsDraft(pull.title)) return refused("It is a draft.");
  try {
    if (pull.isMergeQueueEnabled) return await enqueue(client, pull);
    return hindranceTo(pull) ?? (await mergeNow(client, number, repository));
  } catch (error) {
    if (isRefusalThat(error, /head branch was modified/i)) return { outcome: "head-moved" };
    if (isRefusalThat(error, /out of date|not up to date/i)) return { outcome: "behind" };
    if (!(error instanceof Refusal)) throw error;
    return refused(error.status === 404 ? "This login may not merge there." : error.said);
  }
}

/** GitHub lets an admin's request through the branch's protection, so it is not left to refuse. */
function hindranceTo({ mergeStateStatus, reviewDecision, baseRefName }: Pull): Merging | undefined {
  switch (mergeStateStatus) {
    case "CLEAN":
    case "HAS_HOOKS":
    case "UNSTABLE":
      return undefined;
    case "BEHIND":
      return { outcome: "behind" };
    case "DIRTY":
      return refused(`It conflicts with ${baseRefName}.`);
    case "BLOCKED":
      return refused(
        reviewDecision === "REVIEW_REQUIRED" || reviewDecision === "CHANGES_REQUESTED"
          ? `The rules of ${baseRefName} ask for an approval.`
          : `The rules of ${baseRefName} block it, such as by a required check or an open conversation.`,
      );
    default:
      return refused("GitHub is still working out whether it can be merged.");
  }
}

/** What the queue has thrown out would only be thrown out again, until it has a new commit. */
async function enqueue({ graphql }: Client, pull: Pull): Promise<Merging> {
  const queued = refused("It is in the merge queue.");
  if (pull.isInMergeQueue) return queued;
  const [last] = pull.timelineItems.nodes;
  if (last?.__typename === "RemovedFromMergeQueueEvent") {
    const reason = firstLine(last.reason ?? "no reason was given");
    return refused(`It was taken out of the merge queue: ${reason}.`);
  }
  await graphql(ENQUEUE, { id: pull.id, head: pull.headRefOid });
  return queued;
}

async function mergeNow(client: Client, number: number, repository: Repository): Promise<Merging> {
  const { baseRefName, headRefOid } = repository.pullRequest;
  const allowed = await methodsOf(client, repository);
  const usual = repository.viewerDefaultMergeMethod.toLowerCase();
  const method = allowed.find((each) => each === usual) ?? allowed[0];
  if (method === undefined) return refused(`No way of merging is allowed on ${baseRefName}.`);
  await client.request("PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge", {
    ...client.at,
    pull_number: number,
    sha: headRefOid,
    merge_method: method,
  });
  return { outcome: "merged" };
}

/** Those that the repository's settings, the base's protection and all of its rulesets allow. */
async function methodsOf({ paginate, at }: Client, repository: Repository): Promise<Method[]> {
  const { baseRefName, baseRef } = repository.pullRequest;
  const route = "GET /repos/{owner}/{repo}/rules/branches/{branch}";
  // A private repository on the free plan has no rulesets, and refuses to list them.
  const rules = await unless(
    [403, 404],
    paginate(route, { ...at, ...WHOLE_PAGES, branch: baseRefName }),
  );
  const isOn: Record<Method, boolean> = {
    merge: repository.mergeCommitAllowed && !baseRef?.refUpdateRule?.requiresLinearHistory,
    squash: repository.squashMergeAllowed,
    rebase: repository.rebaseMergeAllowed,
  };
  const isRuledOut = (method: Method): boolean =>
    (rules ?? []).some((rule) =>
      rule.type === "pull_request"
        ? rule.parameters?.allowed_merge_methods?.includes(method) === false
        : rule.type === "required_linear_history" && method === "merge",
    );
  return METHODS.filter((method) => isOn[method] && !isRuledOut(method));
}
