import { type IncomingMessage, request as plainRequest } from "node:http";
import { request as secureRequest } from "node:https";
import type { Environment } from "../environment.ts";
import { proxyFor } from "./proxy.ts";

const NO_BODY = [204, 205, 304];

/**
 * Sends one request once, and follows no redirect. Node's own `fetch` gives up after 5 minutes of
 * silence, and takes no proxy.
 */
export function patientFetch(
  env: Environment,
): (address: string | URL, init?: RequestInit) => Promise<Response> {
  return async (address, { method, headers, body, signal } = {}) => {
    const url = new URL(address);
    const options = {
      method,
      headers: {
        "user-agent": "muster",
        ...Object.fromEntries(new Headers(headers)),
        "accept-encoding": "identity",
      },
      signal: signal ?? undefined,
      // A connection that is kept may have died with a server that was restarted.
      agent: (await proxyFor(url.href, env)) ?? false,
    };
    const request = url.protocol === "https:" ? secureRequest : plainRequest;
    const answer = await new Promise<IncomingMessage>((resolve, reject) => {
      request(url, options, resolve).on("error", reject).end(body);
    });
    const { statusCode: status = 0, statusMessage: statusText } = answer;
    const fields = Object.entries(answer.headers).map(([name, value]) => [name, String(value)]);
    const stream = NO_BODY.includes(status) ? void answer.resume() : ReadableStream.from(answer);
    return new Response(stream, { status, statusText, headers: fields });
  };
}
