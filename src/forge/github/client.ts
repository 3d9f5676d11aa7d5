// Octokit, set up for one repository. Whatever goes wrong comes out as a `ForgeTrouble`.
import { Octokit } from "@octokit/core";
import { type PaginateInterface, paginateRest } from "@octokit/plugin-paginate-rest";
import { firstLine } from "../../text.ts";
import { ForgeTrouble } from "../forge.ts";
import { forgeFetch, type Limits, troubleIn } from "../http.ts";
import type { Site } from "../site.ts";
import { type Host, hostOf, howToLogIn, tokenFor } from "./host.ts";

/** GitHub would make it 30. */
export const WHOLE_PAGES = { per_page: 100 };

/** A type, since Octokit takes no interface as its parameters. */
type RepositoryName = { owner: string; repo: string };

export interface Client {
  host: Host;
  /** The repository that pull requests lead to. */
  at: RepositoryName;
  request: Octokit["request"];
  paginate: PaginateInterface;
  graphql<Data>(query: string, variables: Record<string, unknown>): Promise<Data>;
  /** For an answer that is no JSON, or is not from the API. It adds no token. */
  fetchWith(limits: Limits): typeof fetch;
}

/** GitHub understood, and said no. */
export class Refusal extends ForgeTrouble {
  /** 200 for GraphQL. */
  readonly status: number;
  /** GitHub's own words. */
  readonly said: string;

  constructor(host: Host, asked: string, status: number, said: string) {
    super("refused", `${host.name} refused ${asked}: ${said}`);
    this.status = status;
    this.said = said;
  }
}

interface Complaint {
  message?: string;
  errors?: (string | { message?: string; field?: string; code?: string; type?: string })[];
}

/** What Octokit throws for a reply. A GraphQL error has the reply's body as its `response`. */
interface Failure {
  status?: number;
  response?: Complaint & { data?: Complaint | string };
}

export async function clientFor(site: Site): Promise<Client> {
  const { env, hurry } = site.runner;
  const host = hostOf(site.address);
  const fetchWith: Client["fetchWith"] = (limits) =>
    forgeFetch({ env, hurry, howToLogIn: howToLogIn(host), ...limits });
  const quiet = (): void => {};
  const octokit = new (Octokit.plugin(paginateRest))({
    auth: await tokenFor(site),
    baseUrl: host.api,
    userAgent: "muster",
    request: { fetch: fetchWith({}), log: { warn: quiet } },
  });
  octokit.hook.wrap("request", async (send, options) => {
    const { method, url } = octokit.request.endpoint.parse(options);
    const { origin, pathname } = new URL(url);
    // A list names its own next page.
    if (origin !== new URL(host.api).origin) throw strayed(host, origin);
    try {
      const response = await send(options);
      if (isPage(response.headers["content-type"]) && !pathname.endsWith("/markdown")) {
        throw notGitHub(host);
      }
      return response;
    } catch (error) {
      throw troubleOf(error, host, `${method} ${pathname}`);
    }
  });
  return {
    host,
    at: nameOf(site.repository),
    request: octokit.request,
    paginate: octokit.paginate,
    graphql: <Data>(query: string, variables: Record<string, unknown>) =>
      octokit.graphql<Data>(query, variables).catch((error: unknown) => {
        throw troubleOf(error, host, /\{\s*(\w+)/.exec(query)?.[1] ?? "a query");
      }),
    fetchWith,
  };
}

export function nameOf(repository: string): RepositoryName {
  const [owner = "", repo = ""] = repository.split("/");
  return { owner, repo };
}

/** Undefined where GitHub refuses with one of these statuses. */
export async function unless<T>(statuses: number[], asking: Promise<T>): Promise<T | undefined> {
  try {
    return await asking;
  } catch (error) {
    if (error instanceof Refusal && statuses.includes(error.status)) return undefined;
    throw error;
  }
}

export function isRefusalThat(error: unknown, says: RegExp): error is Refusal {
  return error instanceof Refusal && says.test(error.said);
}

function troubleOf(error: unknown, host: Host, asked: string): unknown {
  const { status = 200, response } = error as Failure;
  if (response === undefined) return troubleIn(error) ?? error;
  const complaint = status === 200 ? response : response.data;
  const { message, errors = [] }: Complaint = typeof complaint === "object" ? complaint : {};
  const details = errors.map((each) =>
    typeof each === "string" ? each : (each.message ?? `${each.field} is ${each.code}`),
  );
  const words = [message, ...details].filter(Boolean).join(": ").replace(/\s+/g, " ");
  const said = firstLine(words, 500) || `HTTP ${status}`;
  // GraphQL tells of its limit, and of its own failures, with the status 200.
  if (status === 200 && /rate limit|^Something went wrong/i.test(said)) {
    return new ForgeTrouble("away", `${host.name} put off ${asked}: ${said}`, 60_000);
  }
  if (/SAML enforcement|IP allow list|OAuth App access restrictions/i.test(said)) {
    return new ForgeTrouble("auth", `${host.name} refused the token: ${said}`);
  }
  return new Refusal(host, asked, status, said);
}

/** Such as the login page of a proxy, which Octokit would hand on as if it were data. */
function isPage(contentType: string | undefined): boolean {
  return contentType?.startsWith("text/html") === true;
}

function notGitHub({ api }: Host): ForgeTrouble {
  const next = "Check the remote, or give --forge or --forge-url.";
  return new ForgeTrouble(
    "refused",
    `${api} answers with a web page, not as GitHub's API. ${next}`,
  );
}

function strayed({ name }: Host, origin: string): ForgeTrouble {
  const next = "If that is its real address, give it with --forge-url.";
  return new ForgeTrouble("refused", `${name} continues a list at ${origin}. ${next}`);
}
