// The one `fetch` that every forge's client goes through.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { type Environment, firstSet } from "../environment.ts";
import { causesOf, MusterError, messageOf } from "../errors.ts";
import { jsonOf } from "../json.ts";
import { patientFetch } from "../model/patient-fetch.ts";
import { HURRIED_SECONDS } from "../shell/hurry.ts";
import { firstLine } from "../text.ts";
import { ForgeTrouble } from "./forge.ts";

const MIB = 1024 * 1024;
const MOST_REDIRECTS = 5;
const MOST_KEPT_BYTES = 16 * MIB;
const MOST_KEPT_ANSWERS = 2000;
/** What GitHub asks for when it names no time. */
const USUAL_PAUSE_MS = 60_000;
const LONGEST_PAUSE_MS = 60 * 60_000;
const CREDENTIALS = ["authorization", "private-token", "job-token", "cookie"];

interface FetchOptions {
  env: Environment;
  /** Once it aborts, a forge that hangs is given up on. */
  hurry: AbortSignal;
  /** What to do about a token that is refused, as a sentence. */
  howToLogIn: string;
  /** A longer answer is refused. */
  mostBytes?: number;
  /** For a log: of a longer answer, the last `mostBytes` are given instead. */
  keepsEnd?: boolean;
  timeoutSeconds?: number;
}

/** How much of an answer is read. */
export type Limits = Pick<FetchOptions, "mostBytes" | "keepsEnd">;

interface Outgoing {
  url: URL;
  method: string;
  headers: Headers;
  body: Buffer | undefined;
}

interface Answer {
  status: number;
  headers: Headers;
  body: Buffer;
}

/** Both outlive a `Forge`, which is made for each look. The answer used last comes last. */
const kept = new Map<string, Answer>();
const pausedUntil = new Map<string, number>();

/**
 * It rejects with a `ForgeTrouble` for a forge that is out of reach, failing or limiting the rate,
 * and for a refused token. Any other answer is the caller's to read, or to give to `refusalOf`.
 * Nothing is sent twice, since a write may have been carried out though its answer was lost.
 */
export function forgeFetch(options: FetchOptions): typeof fetch {
  return async (input, init) => {
    const request = new Request(input, init);
    const { url, method, headers } = request;
    const body = request.body === null ? undefined : Buffer.from(await request.arrayBuffer());
    const answer = await askWithinRateLimit({ url: new URL(url), method, headers, body }, options);
    const response = new Response(answer.body.length === 0 ? null : answer.body, answer);
    // Octokit reads it to page.
    return Object.defineProperty(response, "url", { value: url });
  };
}

/** The token in the first of these variables that is set. */
export function tokenIn(env: Environment, names: readonly string[], howToLogIn: string): string {
  const token = firstSet(env, names);
  if (token === undefined) throw new ForgeTrouble("auth", `${names[0]} is not set. ${howToLogIn}`);
  if (isToken(token)) return token;
  const name = names.find((each) => env[each]?.trim());
  throw new ForgeTrouble("auth", `${name} holds more than a token. ${howToLogIn}`);
}

/** The error of `Headers` for any other value would quote it. */
export function isToken(text: string): boolean {
  return /^[!-~]+$/.test(text);
}

/** For an answer that the caller has no use for. */
export async function refusalOf(response: Response): Promise<ForgeTrouble> {
  const { host, pathname } = new URL(response.url);
  const said = wordAnswer(response.status, await response.text());
  return new ForgeTrouble("refused", `${host} refused ${pathname} with ${said}`);
}

/** Client libraries wrap what their `fetch` throws. */
export function troubleIn(error: unknown): ForgeTrouble | undefined {
  return causesOf(error).find((cause) => cause instanceof ForgeTrouble);
}

async function askWithinRateLimit(outgoing: Outgoing, options: FetchOptions): Promise<Answer> {
  const { origin, host } = outgoing.url;
  const login = JSON.stringify([origin, credentialsOf(outgoing)]);
  const limited = (ms: number): ForgeTrouble =>
    new ForgeTrouble("away", `${host} is limiting the rate of requests.`, ms);
  const leftMs = (pausedUntil.get(login) ?? 0) - Date.now();
  if (leftMs > 0) throw limited(leftMs);

  const answer = await askIfChanged(outgoing, options, login);
  const { status } = answer;
  if (status < 400) return answer;
  const text = credentialsOf(outgoing).reduce(
    (rest, token) => rest.replaceAll(token, "[token]"),
    answer.body.toString(),
  );
  const pauseMs = pauseAskedBy(answer);
  if (status === 429 || (status === 403 && (pauseMs !== undefined || /rate limit/i.test(text)))) {
    pausedUntil.set(login, Date.now() + (pauseMs ?? USUAL_PAUSE_MS));
    throw limited(pauseMs ?? USUAL_PAUSE_MS);
  }
  if (status === 408 || status >= 500)
    throw new ForgeTrouble("away", `${host} failed with ${wordAnswer(status, text)}`, pauseMs);
  if (status === 401)
    throw new ForgeTrouble("auth", `${host} refused the token. ${options.howToLogIn}`);
  return { ...answer, body: Buffer.from(text) };
}

function credentialsOf({ headers }: Outgoing): string[] {
  return CREDENTIALS.flatMap((name) => headers.get(name)?.split(" ").at(-1) || []);
}

/** GitHub has `X-RateLimit-*`, GitLab `RateLimit-*`, and Forgejo's hosts `RateLimit: r=0;t=60`. */
function pauseAskedBy({ headers }: Answer): number | undefined {
  const quota = (name: string): string | null =>
    headers.get(`x-ratelimit-${name}`) ?? headers.get(`ratelimit-${name}`);
  // The forge's own clock is the one that its times are by.
  const now = Date.parse(headers.get("date") ?? "") || Date.now();
  const after = headers.get("retry-after") || undefined;
  const resetMs =
    Number(quota("remaining") === "0" ? (quota("reset") ?? undefined) : undefined) * 1000;
  const ms = [
    Number(after) * 1000,
    Date.parse(after ?? "") - now,
    resetMs > now / 2 ? resetMs - now : resetMs,
    Number(/\br=0;\s*t=(\d+)/.exec(headers.get("ratelimit") ?? "")?.[1]) * 1000,
  ].find(Number.isFinite);
  return ms === undefined ? undefined : Math.min(Math.max(ms, 1000), LONGEST_PAUSE_MS);
}

function wordAnswer(status: number, text: string): string {
  const { message, error } = Object(jsonOf(text)) as { message?: unknown; error?: unknown };
  const said = message || error;
  if (!said) return `HTTP ${status}.`;
  return `HTTP ${status}: ${firstLine(typeof said === "string" ? said : JSON.stringify(said), 300)}`;
}

/** GitHub does not count a request that it answers with "not modified". */
async function askIfChanged(
  outgoing: Outgoing,
  options: FetchOptions,
  login: string,
): Promise<Answer> {
  if (outgoing.method !== "GET" || options.mostBytes) return askInTime(outgoing, options);
  const key = JSON.stringify([login, outgoing.url, outgoing.headers.get("accept")]);
  const old = kept.get(key);
  if (old !== undefined) outgoing.headers.set("if-none-match", old.headers.get("etag") ?? "");
  const fresh = await askInTime(outgoing, options);
  const answer = fresh.status === 304 && old !== undefined ? renewed(old, fresh) : fresh;
  kept.delete(key);
  if (answer.status === 200 && answer.headers.has("etag") && !mayHideNextPage(outgoing, answer))
    keep(key, answer);
  return answer;
}

function renewed(old: Answer, fresh: Answer): Answer {
  const headers = new Headers(old.headers);
  for (const [name, value] of fresh.headers)
    if (!name.startsWith("content-")) headers.set(name, value);
  return { ...old, headers };
}

/** A full last page keeps its tag when a page is added after it, and a 304 need not link to that. */
function mayHideNextPage({ url }: Outgoing, { headers, body }: Answer): boolean {
  const size = Number(url.searchParams.get("per_page") ?? url.searchParams.get("limit"));
  if (!size || headers.get("link")?.includes('rel="next"')) return false;
  const list = jsonOf(body.toString());
  return Array.isArray(list) && list.length >= size;
}

function keep(key: string, answer: Answer): void {
  kept.set(key, answer);
  let bytes = [...kept.values()].reduce((sum, { body }) => sum + body.length, 0);
  for (const [oldest, { body }] of kept) {
    if (bytes <= MOST_KEPT_BYTES && kept.size <= MOST_KEPT_ANSWERS) return;
    kept.delete(oldest);
    bytes -= body.length;
  }
}

async function askInTime(outgoing: Outgoing, options: FetchOptions): Promise<Answer> {
  const { hurry, timeoutSeconds = 60 } = options;
  const over = new AbortController();
  const giveUpAfter = async (seconds: number, start?: AbortSignal): Promise<void> => {
    if (start?.aborted === false) await once(start, "abort", over);
    await sleep(seconds * 1000, undefined, over);
    over.abort(new Error(`no answer within ${seconds} s`));
  };
  void Promise.allSettled([giveUpAfter(timeoutSeconds), giveUpAfter(HURRIED_SECONDS, hurry)]);
  try {
    return await follow(outgoing, options, over.signal);
  } catch (error) {
    if (error instanceof MusterError) throw error;
    // With several addresses to try, Node's error has a code and no message.
    const cause = messageOf(over.signal.reason ?? error) || "no connection";
    throw new ForgeTrouble("away", `${outgoing.url.host} is out of reach: ${cause}.`);
  } finally {
    over.abort();
  }
}

async function follow(
  outgoing: Outgoing,
  options: FetchOptions,
  signal: AbortSignal,
): Promise<Answer> {
  const { method, body } = outgoing;
  const headers = new Headers(outgoing.headers);
  // Each request has its own way through a proxy, which would otherwise stay open.
  headers.set("connection", "close");
  let { url } = outgoing;
  for (let left = MOST_REDIRECTS; ; left -= 1) {
    const response = await patientFetch(options.env)(url, { method, headers, body, signal });
    const { status } = response;
    const location = status >= 300 && status < 400 && response.headers.get("location");
    const isElsewhere = url.origin !== outgoing.url.origin;
    if (isElsewhere && status === 401) throw movedTo(url, outgoing);
    if (!location)
      return { status, headers: response.headers, body: await read(response, url, options) };
    await response.body?.cancel();
    url = new URL(location, url);
    const leaves = url.origin !== outgoing.url.origin;
    if (left === 0 || (method !== "GET" && (leaves || status === 303)))
      throw movedTo(url, outgoing);
    if (leaves) for (const name of CREDENTIALS) headers.delete(name);
  }
}

function movedTo({ origin }: URL, { url }: Outgoing): ForgeTrouble {
  return new ForgeTrouble(
    "refused",
    `${url.origin} sends its requests on to ${origin}, and Muster does not follow with the token. ` +
      "If the forge has moved, give its address with --forge-url.",
  );
}

async function read({ body, ok }: Response, { host }: URL, options: FetchOptions): Promise<Buffer> {
  const { mostBytes = 32 * MIB, keepsEnd = !ok } = options;
  const pieces: Uint8Array[] = [];
  let bytes = 0;
  for await (const piece of body ?? []) {
    pieces.push(piece);
    bytes += piece.length;
    if (bytes > mostBytes && !keepsEnd)
      throw new ForgeTrouble("refused", `${host} answered with more than ${mostBytes} bytes.`);
    while (bytes - (pieces[0]?.length ?? 0) > mostBytes) bytes -= pieces.shift()?.length ?? 0;
  }
  return Buffer.concat(pieces).subarray(-mostBytes);
}
