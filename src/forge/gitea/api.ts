// Gitea's API, which Forgejo shares. Its one client for JavaScript, gitea-js, stopped at Gitea 1.23,
// so it lacks the jobs of Actions, and it neither pages nor checks an answer.
import * as z from "zod";
import { jsonOf } from "../../json.ts";
import { ForgeTrouble } from "../forge.ts";
import { forgeFetch, type Limits, refusalOf, tokenIn } from "../http.ts";
import type { Site } from "../site.ts";

/** The most that a server gives by default. It may be set to give fewer. */
const PAGE_SIZE = 50;

type Query = Record<string, string>;

/** A deleted account is null in some answers, and `Ghost` in others. */
export const User = z.preprocess(
  (user) => user ?? { id: -1, login: "Ghost" },
  z.object({ id: z.number(), login: z.string() }),
);

/** A `path` is below `/api/v1`, and any text in it is already encoded. */
export class Api {
  readonly site: Site;
  /** The path of the repository that pull requests lead to. */
  readonly repository: string;
  readonly howToLogIn: string;
  readonly #token: string;

  constructor(site: Site) {
    this.site = site;
    this.repository = `/repos/${site.repository}`;
    this.howToLogIn =
      `Make a token at ${site.address}/user/settings/applications that may write to ` +
      "repositories and issues, and put it in GITEA_TOKEN.";
    this.#token = tokenIn(site.runner.env, ["GITEA_TOKEN", "FORGEJO_TOKEN"], this.howToLogIn);
  }

  async get<T>(path: string, shape: z.ZodType<T>): Promise<T> {
    return this.read(await this.attempt("GET", path), shape);
  }

  /** Undefined for what is not there, or not for this token to see. */
  async find<T>(path: string, shape: z.ZodType<T>): Promise<T | undefined> {
    const response = await this.attempt("GET", path);
    return response.ok ? this.read(response, shape) : undefined;
  }

  async send(method: "POST" | "PATCH", path: string, body: object): Promise<Response> {
    const response = await this.attempt(method, path, body);
    if (!response.ok) throw await this.refusalOf(response);
    return response;
  }

  async list<T extends { id: number }>(
    path: string,
    shape: z.ZodType<T>,
    query: Query = {},
  ): Promise<T[]> {
    const items: T[] = [];
    for await (const item of this.each(path, z.array(shape), query)) items.push(item);
    return items;
  }

  /** Not every list links to its next page, some ignore `page`, and some thin out a page. */
  async *each<T extends { id: number }>(
    path: string,
    shapeOfPage: z.ZodType<T[]>,
    query: Query = {},
  ): AsyncIterable<T> {
    const seen = new Set<number>();
    for (let page = 1; ; page += 1) {
      const search = new URLSearchParams({ ...query, limit: `${PAGE_SIZE}`, page: `${page}` });
      const response = await this.attempt("GET", `${path}?${search}`);
      const fresh = (await this.read(response, shapeOfPage)).filter(({ id }) => !seen.has(id));
      for (const { id } of fresh) seen.add(id);
      yield* fresh;
      const total = Number(response.headers.get("x-total-count") ?? Infinity);
      if (fresh.length === 0 || seen.size >= total) return;
    }
  }

  /** Gives a refusal as it came. */
  attempt(method: string, path: string, body?: object): Promise<Response> {
    return this.fetch(`/api/v1${path}`, { method, body: body && JSON.stringify(body) });
  }

  /** Here `path` is below the forge's front page. */
  fetch(path: string, init: RequestInit, limits?: Limits): Promise<Response> {
    const { address, runner } = this.site;
    const headers = {
      authorization: `token ${this.#token}`,
      accept: "application/json",
      "content-type": "application/json",
    };
    const options = { ...runner, ...limits, howToLogIn: this.howToLogIn };
    return forgeFetch(options)(address + path, { ...init, headers });
  }

  async read<T>(response: Response, shape: z.ZodType<T>): Promise<T> {
    if (!response.ok) throw await this.refusalOf(response);
    const { success, data } = shape.safeParse(jsonOf(await response.text()));
    if (success) return data;
    throw new ForgeTrouble(
      "refused",
      `${response.url} did not answer as Gitea does. Check --forge and --forge-url.`,
    );
  }

  async refusalOf(response: Response): Promise<ForgeTrouble> {
    const refusal = await refusalOf(response);
    const scope = /required scope\(s\)[^[]*\[([\w: ]+)\]/.exec(refusal.message)?.[1];
    if (scope === undefined) return refusal;
    return new ForgeTrouble("auth", `The token lacks the scope ${scope}. ${this.howToLogIn}`);
  }
}
