// What the token may do, and who may write to the repository.
import { ForgeTrouble } from "../forge.ts";
import { type Client, isRefusalThat, nameOf, Refusal, unless } from "./client.ts";
import { howToLogIn } from "./host.ts";

export async function requireLogin(client: Client, pushed: string): Promise<string | undefined> {
  const { host, at } = client;
  const lacking = (what: string): ForgeTrouble =>
    new ForgeTrouble("auth", `The token for ${host.name} ${what}. ${howToLogIn(host)}`);
  const read = async (name: string) => {
    const found = await unless(
      [403, 404],
      client.request("GET /repos/{owner}/{repo}", nameOf(name)),
    );
    if (found === undefined) throw lacking(`cannot see ${name}, if that exists`);
    return found;
  };
  const target = `${at.owner}/${at.repo}`;
  const { data: repository, headers } = await read(target);
  if (repository.archived) {
    throw new ForgeTrouble("refused", `${target} is archived, so it takes no pull requests.`);
  }
  // Only classic and OAuth tokens have scopes.
  const scopes = headers["x-oauth-scopes"]?.split(/,\s*/);
  const enough = repository.private ? ["repo"] : ["repo", "public_repo"];
  if (scopes?.some((scope) => enough.includes(scope)) === false)
    throw lacking("lacks the scope repo");
  const pulls = client.request("GET /repos/{owner}/{repo}/pulls", { ...at, per_page: 1 });
  if (!(await unless([403, 404], pulls)))
    throw lacking(`cannot read the pull requests of ${target}`);

  // The token of an App or of Actions is no user's, and GitHub does not tell what it may write.
  const user = await unless([403], client.request("GET /user"));
  if (user === undefined) return undefined;
  const { login } = user.data;
  const { permissions } = pushed === target ? repository : (await read(pushed)).data;
  if (permissions?.push !== false) return login;
  throw new ForgeTrouble(
    "auth",
    `${login} may not push to ${pushed}. Use another login, or a fork: \`gh repo fork --remote\`.`,
  );
}

/** GitHub tells only those who may write who else may. Others learn it of a pull request's reviewers. */
export async function mayWrite(
  client: Client,
  username: string,
  reviewers: () => Promise<Set<string>>,
): Promise<boolean> {
  const route = "GET /repos/{owner}/{repo}/collaborators/{username}/permission";
  try {
    const { data } = await client.request(route, { ...client.at, username });
    return ["admin", "write"].includes(data.permission);
  } catch (error) {
    if (error instanceof Refusal && error.status === 404) return false;
    if (!isRefusalThat(error, /push access|not accessible/i)) throw error;
    const name = username.toLowerCase();
    return name === client.at.owner.toLowerCase() || (await reviewers()).has(name);
  }
}

const REVIEWERS = `query ($owner: String!, $repo: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $repo) {
    pullRequest(number: $number) {
      reviews(first: 100, after: $after) {
        nodes { author { __typename login } authorCanPushToRepository }
        pageInfo { hasNextPage endCursor }
      }
    }
  }
}`;

interface Reviews {
  nodes: {
    author: { __typename: string; login: string } | null;
    authorCanPushToRepository: boolean;
  }[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

/** The people among its reviewers who may write, in lower case. */
export async function writersWhoReviewed(client: Client, number: number): Promise<Set<string>> {
  const writers = new Set<string>();
  for (let after: string | null = null; ; ) {
    const data: { repository: { pullRequest: { reviews: Reviews } } } = await client.graphql(
      REVIEWERS,
      { ...client.at, number, after },
    );
    const { nodes, pageInfo } = data.repository.pullRequest.reviews;
    for (const { author, authorCanPushToRepository } of nodes) {
      // Here a bot's name has no `[bot]`, so it could be a person's too.
      if (authorCanPushToRepository && author?.__typename === "User") {
        writers.add(author.login.toLowerCase());
      }
    }
    if (!pageInfo.hasNextPage) return writers;
    after = pageInfo.endCursor;
  }
}
