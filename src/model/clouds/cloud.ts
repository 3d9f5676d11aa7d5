import type { LanguageModelV4 } from "@ai-sdk/provider";
import type { Environment } from "../../environment.ts";
import { MusterError } from "../../errors.ts";
import type { Login } from "./login.ts";

/** Finds where a cloud serves a model. It makes no request, and throws if something must be set. */
export type Cloud = (wanted: Wanted) => Promise<Site>;

export interface Wanted {
  id: string;
  /** What the user gave in place of the cloud's own address. */
  address: string | undefined;
  /** An API key, which takes the place of a login. */
  key: string | undefined;
  env: Environment;
}

export interface Site {
  baseUrl: string;
  /** Loads the cloud's packages. */
  load(transport: Transport): Promise<Client>;
}

export interface Transport {
  fetch: typeof fetch;
  headers: Record<string, string>;
}

export interface Client {
  model: LanguageModelV4;
  /** To be renewed before each call of `model`. */
  login?: Login<object>;
}

/** For a region or the like. It becomes part of an address, which it must not be able to change. */
export function requireName(what: string, value: string | undefined, advice: string): string {
  if (value !== undefined && /^[a-z\d][a-z\d-]*$/i.test(value)) return value.toLowerCase();
  const fault = value === undefined ? "is not set" : `cannot be ${JSON.stringify(value)}`;
  throw new MusterError("input", `${what} ${fault}. ${advice}`);
}
