// GitLab's REST API, through Gitbeaker and the `fetch` that all forges share.
import { Gitlab, type ProjectSchema } from "@gitbeaker/core";
import {
  createRequesterFn,
  type FormattedResponse,
  type RequestOptions,
} from "@gitbeaker/requester-utils";
import { jsonOf } from "../../json.ts";
import { ForgeTrouble } from "../forge.ts";
import { forgeFetch, type Limits, refusalOf, tokenIn } from "../http.ts";
import type { Site } from "../site.ts";

export type Api = InstanceType<typeof Gitlab<false>>;

/** The project that merge requests lead to and the one that they come from, with their settings. */
export interface Projects {
  site: Site;
  api: Api;
  target: ProjectSchema;
  /** The same as `target`, unless it is a fork. */
  source: ProjectSchema;
}

/** GitLab's largest page. Gitbeaker reads on to the last. */
export const WHOLE = { perPage: 100, showExpanded: false } as const;

class Missing extends ForgeTrouble {}

/** With `file`, an answer is a `Blob` of a limited size. Without, it is JSON. */
export function apiOf(site: Site, file?: Limits): Api {
  const { env, hurry } = site.runner;
  const send = forgeFetch({ env, hurry, howToLogIn: howToLogIn(site), ...file });
  const request = async (path: string, options: RequestOptions = {}) => {
    const { prefixUrl = "", searchParams = "", method, headers, body } = options;
    const url = new URL(path, prefixUrl.replace(/\/?$/, "/"));
    url.search = searchParams;
    const response = await send(url, { method, headers, body });
    if (!response.ok) throw await troubleOf(site, response);
    return {
      status: response.status,
      headers: Object.fromEntries(response.headers),
      body: file ? await response.blob() : await dataOf(site, response),
    };
  };
  return new Gitlab({
    host: site.address,
    // As a bearer's, GitLab takes an access token and an OAuth token alike.
    oauthToken: async () => tokenOf(site),
    requesterFn: createRequesterFn(async (_, options) => options, request),
    // The shared `fetch` sees to both.
    rateLimits: {},
    queryTimeout: null,
  });
}

export async function unlessMissing<T>(asked: Promise<T>): Promise<T | undefined> {
  try {
    return await asked;
  } catch (error) {
    if (error instanceof Missing) return undefined;
    throw error;
  }
}

export function howToLogIn({ address }: Site): string {
  return (
    "Set GITLAB_TOKEN to a personal, project or group access token with the scope api, " +
    `such as one from ${address}/-/user_settings/personal_access_tokens.`
  );
}

function tokenOf(site: Site): string {
  const { env } = site.runner;
  const given = env.GITLAB_TOKEN?.trim() || env.CI_JOB_TOKEN;
  if (given && (given === env.CI_JOB_TOKEN || given.startsWith("glcbt-"))) {
    throw new ForgeTrouble(
      "auth",
      `A CI job token cannot open a merge request, and there is no other. ${howToLogIn(site)}`,
    );
  }
  return tokenIn(env, ["GITLAB_TOKEN"], howToLogIn(site));
}

async function troubleOf(site: Site, response: Response): Promise<ForgeTrouble> {
  const refusal = await refusalOf(response);
  if (response.status === 404) return new Missing("refused", refusal.message);
  if (!/insufficient_\w*scope/.test(refusal.message)) return refusal;
  return new ForgeTrouble("auth", `GITLAB_TOKEN lacks a scope. ${howToLogIn(site)}`);
}

async function dataOf({ address }: Site, response: Response): Promise<FormattedResponse["body"]> {
  const data = jsonOf(await response.text());
  if (typeof data === "object" && data !== null) return data as FormattedResponse["body"];
  throw new ForgeTrouble(
    "away",
    `${address} does not answer as GitLab does. If its address is another, give --forge-url.`,
  );
}
