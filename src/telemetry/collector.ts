import { unescape as percentDecoded } from "node:querystring";
import { type Environment, firstSet } from "../environment.ts";
import { codeOf } from "../errors.ts";
import { poster } from "../model/post.ts";
import { proxyFor } from "../model/proxy.ts";
import { ENCODINGS, requestOf, type Span } from "./otlp.ts";

const DEFAULT_TIMEOUT_MS = 10_000;

/** Rejects with words for a person, which hold neither a header nor the address. */
export type Send = (spans: readonly Span[], signal: AbortSignal) => Promise<void>;

/** Speaks OTLP over HTTP. The official exporters read `process.env`, which a library must not. */
export function collectorOf(env: Environment): Send {
  let posting: Promise<typeof fetch> | undefined;
  return async (spans, closing) => {
    const url = urlOf(env);
    const protocol = option(env, "PROTOCOL") ?? "http/protobuf";
    const encoding = ENCODINGS.get(protocol);
    if (encoding === undefined)
      throw new Error("OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf or http/json");
    const headers = { ...pairsIn(option(env, "HEADERS")), "content-type": encoding.type };
    const body = encoding.encode(requestOf(resourceOf(env), spans));
    const timeout = AbortSignal.timeout(timeoutMsOf(env));
    const signal = AbortSignal.any([closing, timeout]);
    posting ??= proxyFor(url, env).then((agent) => poster(agent));
    const post = await posting;
    const answer = await post(url, { headers, body, signal }).catch((error: Error) => {
      if (signal.aborted) throw new Error("the collector did not answer in time");
      throw new Error(`the request failed with ${codeOf(error.cause) ?? "no usable answer"}`);
    });
    await answer.arrayBuffer().catch(() => {});
    if (!answer.ok) throw new Error(`the collector answered with HTTP ${answer.status}`);
  };
}

export function capturesContent(env: Environment): boolean {
  const value = firstSet(env, ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"]) ?? "";
  return /^(true|span_only|span_and_event)$/i.test(value);
}

function option(env: Environment, name: string): string | undefined {
  return firstSet(env, [`OTEL_EXPORTER_OTLP_TRACES_${name}`, `OTEL_EXPORTER_OTLP_${name}`]);
}

function timeoutMsOf(env: Environment): number {
  const given = option(env, "TIMEOUT") ?? "";
  return /^[1-9]\d{0,8}$/.test(given) ? Number(given) : DEFAULT_TIMEOUT_MS;
}

/** The address for traces is taken as it stands, and the one for all signals is a base. */
function urlOf(env: Environment): string {
  const given = option(env, "ENDPOINT") ?? "";
  if (!/^https?:\/\//i.test(given) || !URL.canParse(given))
    throw new Error("OTEL_EXPORTER_OTLP_ENDPOINT takes an address such as http://localhost:4318");
  const url = new URL(given);
  if (!firstSet(env, ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"]))
    url.pathname = url.pathname.replace(/\/?$/, "/v1/traces");
  return url.href;
}

function resourceOf(env: Environment): Record<string, string> {
  const given = pairsIn(env.OTEL_RESOURCE_ATTRIBUTES);
  const name = firstSet(env, ["OTEL_SERVICE_NAME"]) ?? given["service.name"] ?? "muster";
  return { ...given, "service.name": name };
}

/** Reads `a=1,b=2`, in which a value may be percent-encoded. */
function pairsIn(text = ""): Record<string, string> {
  const pairs = text.split(",").flatMap((pair) => {
    const [, name, value] = pair.trim().match(/^([^=\s]+)\s*=\s*(.*)$/) ?? [];
    return name && value ? [[name, percentDecoded(value)]] : [];
  });
  return Object.fromEntries(pairs);
}
