// Reads a provider's error: what it means, what to tell a person, and when to try again.

import { z } from "zod";
import {
  type Cause,
  causeOf,
  isRefusable,
  type Refusable,
  STREAM,
  type Symptoms,
} from "./causes.ts";
import type { Failure } from "./model.ts";
import { windowStatedIn } from "./window.ts";

/** The fields of the AI SDK's errors, and of the bare objects that arrive inside a stream. */
const ProviderError = z.object({
  name: z.string().catch(""),
  message: z.string().catch(""),
  type: z.string().catch(""),
  code: z.union([z.string(), z.number()]).catch(""),
  statusCode: z.number().optional().catch(undefined),
  url: z.string().optional().catch(undefined),
  responseBody: z.string().catch(""),
  responseHeaders: z.record(z.string(), z.string()).catch({}),
  data: z.unknown().optional(),
  cause: z.unknown().optional(),
});
type ProviderError = z.infer<typeof ProviderError>;

/** A failure, and what its words say of how the request could get through. */
export interface Refusal extends Failure {
  refused?: Refusable;
  windowTokens?: number;
}

const MOST_WORDS = 20_000;

export function failureOf(thrown: unknown, now: number): Refusal {
  const error = ProviderError.safeParse(thrown).data ?? ProviderError.parse({ message: thrown });
  const symptoms = symptomsOf(error);
  const { status, words } = symptoms;
  const otherwise = isTransient(error, status) ? "transient" : "fatal";
  const cause = causeOf(symptoms) ?? otherwise;
  const retryAfterMs = retryAfterOf(error.responseHeaders, words, now);
  const windowTokens = cause === "overflow" ? windowStatedIn(words) : undefined;
  return {
    ...(isRefusable(cause) ? { kind: otherwise, refused: cause } : { kind: cause }),
    message: describe(error, status, cause),
    ...(retryAfterMs !== undefined && { retryAfterMs }),
    ...(windowTokens !== undefined && { windowTokens }),
  };
}

/** The fields in which vendors name an error, at any depth of its body. */
const CODE_FIELD = /"(?:type|__type|code|error_code|error_type|status|reason)":\s*"([\w.#]+)"/g;

function symptomsOf(error: ProviderError): Symptoms {
  const { name, type, code, message, responseBody, responseHeaders, data } = error;
  const body = responseBody || JSON.stringify(data) || "";
  const words = `${message.slice(0, MOST_WORDS)} ${body.slice(0, MOST_WORDS)}`;
  const named = [...words.matchAll(CODE_FIELD)].map(([, value = ""]) => value);
  const [amazons = ""] = (responseHeaders["x-amzn-errortype"] ?? "").split(":");
  // Under a good status, a number in the error's code stands in for it.
  const status = [error.statusCode, Number(code)].find((each = 0) => each >= 300 && each < 1000);
  return { status: status ?? STREAM, codes: [name, type, `${code}`, amazons, ...named], words };
}

function isTransient({ responseHeaders }: ProviderError, status: number): boolean {
  const retry = responseHeaders["x-should-retry"];
  if (retry) return retry === "true";
  return status === STREAM || status === 408 || status === 409 || status >= 500;
}

function retryAfterOf(
  headers: Record<string, string>,
  words: string,
  now: number,
): number | undefined {
  const after = headers["retry-after"] || undefined;
  // Gemini gives the delay in the body, and so does OpenAI once a stream has begun.
  const [, amount, unit] =
    /(?:"retryDelay":\s*"|try again in )(\d+(?:\.\d+)?)(ms|s)\b/.exec(words) ?? [];
  const ms = [
    Number(headers["retry-after-ms"] || undefined),
    Number(after) * 1000,
    Date.parse(after ?? "") - now,
    Number(amount) * (unit === "s" ? 1000 : 1),
  ].find(Number.isFinite);
  return ms === undefined ? undefined : Math.max(0, Math.ceil(ms));
}

function describe(error: ProviderError, status: number, meaning: Cause): string {
  // For a body that it cannot read, the SDK's message is only the name of the status.
  const body = error.data === undefined ? error.responseBody : "";
  const cause = error.cause instanceof Error ? error.cause.message : "";
  // The SDK and Node word this as "Failed to process successful response: aborted".
  if (status === STREAM && cause === "aborted") return "The connection closed in mid-reply.";
  const said = [body, cause].reduce(
    (text, more) => (text.includes(more) ? text : `${text}: ${more}`),
    error.message || "The provider gave no reason",
  );
  if (status === 404 && meaning === "fatal") {
    return `HTTP 404 from ${error.url}. Check that the base URL includes the version, such as /v1. ${said}`;
  }
  return status === STREAM ? said : `HTTP ${status}: ${said}`;
}

/** A rate limit that lasts about two days is more likely a bill, in words that `causes.ts` lacks. */
const MOST_TRIES = { transient: 8, "rate-limit": 3000 };
const FIRST_DELAY_MS = 500;
const LONGEST_DELAY_MS = { transient: 30_000, "rate-limit": 60_000 };

/**
 * How long to wait before the next try, or undefined when there should be none.
 * `tries` counts the tries that have failed in a row, from 1. `random` is like `Math.random`.
 */
export function retryDelayMs(
  failure: Failure,
  tries: number,
  random: () => number,
): number | undefined {
  const { kind, retryAfterMs = 0 } = failure;
  if (kind !== "transient" && kind !== "rate-limit") return undefined;
  if (tries >= MOST_TRIES[kind]) return undefined;
  const doubled = Math.min(FIRST_DELAY_MS * 2 ** (tries - 1), LONGEST_DELAY_MS[kind]);
  // Agents that failed together should not all come back together.
  const spread = Math.round(doubled * (1 - random() / 4));
  return retryAfterMs > 0 ? retryAfterMs : spread;
}
