import type { Failure } from "../../api.ts";
import { token } from "./token.ts";

export const authorization = { authorization: `Bearer ${encodeURIComponent(token)}` };

/** `api` escapes each value that it is given: api`/runs/${run}`. */
export function api(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return `/api${String.raw(parts, ...values.map(encodeURIComponent))}`;
}

async function request<Body>(path: string, init: RequestInit): Promise<Body> {
  const response = await fetch(path, init).catch(() => {
    throw new Error("Muster could not be reached. Try again once it is back.");
  });
  if (response.ok) return response.json();
  const failure: Failure | null = await response.json().catch(() => null);
  throw new Error(failure?.error ?? `The server answered with status ${response.status}.`);
}

export function get<Body>(path: string): Promise<Body> {
  return request(path, { headers: authorization });
}

export function post<Body>(path: string, body: object = {}): Promise<Body> {
  const headers = { ...authorization, "content-type": "application/json" };
  return request(path, { method: "POST", headers, body: JSON.stringify(body) });
}
