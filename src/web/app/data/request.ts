import type { Failure } from "../../api.ts";
import { refuseLink, token } from "./link.ts";

export const authorization = { authorization: `Bearer ${encodeURIComponent(token)}` };

export const UNREACHABLE =
  "Muster cannot be reached. Its board may have been closed, or the network is down.";
const MOST_READ_MS = 60_000;

export class RequestError extends Error {
  /** Null if no answer of Muster's own came, so that nobody knows whether it acted. */
  readonly status: number | null;

  constructor(message: string, status: number | null) {
    super(message);
    this.status = status;
  }

  /** Asking again would not help. */
  get isRefusal(): boolean {
    return this.status !== null && this.status < 500;
  }
}

/** `api` escapes each value that it is given: api`/runs/${run}`. */
export function api(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return `/api${String.raw(parts, ...values.map(encodeURIComponent))}`;
}

async function request<Body>(path: string, init: RequestInit): Promise<Body> {
  const response = await fetch(path, init).catch(() => undefined);
  // A tunnel or a proxy answers with a page of its own, and a connection can break in mid-reply.
  const body: (Body & Partial<Failure>) | undefined = await response?.json().catch(() => undefined);
  if (response?.ok && body !== undefined) return body;
  if (response === undefined || typeof body?.error !== "string")
    throw new RequestError(UNREACHABLE, null);
  if (response.status === 401) refuseLink();
  throw new RequestError(body.error, response.status);
}

export function get<Body>(path: string): Promise<Body> {
  return request(path, { headers: authorization, signal: AbortSignal.timeout(MOST_READ_MS) });
}

export function post<Body>(path: string, body: object = {}): Promise<Body> {
  const headers = { ...authorization, "content-type": "application/json" };
  return request(path, { method: "POST", headers, body: JSON.stringify(body) });
}
