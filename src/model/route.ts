// All that a call needs from the settings and the environment, checked without a request.
import { type Environment, firstSet } from "../environment.ts";
import { MusterError } from "../errors.ts";
import { type Gateways, gatewayOf, plainUrl, requireGateway } from "./addresses.ts";
import type { Cloud, Site } from "./clouds/cloud.ts";
import {
  GATEWAY_TOKEN,
  isClaude,
  keyOf,
  keyVariableOf,
  PROVIDERS,
  type Provider,
  parseModelName,
} from "./providers.ts";

export interface Destination {
  name: string;
  /** Beats the address in `env`. */
  baseUrl?: string | undefined;
  env: Environment;
  /** Those that the model's run began with. */
  gateways?: Gateways | undefined;
}

export interface Route {
  provider: Provider;
  id: string;
  baseUrl: string;
  /** Whether that is the provider's usual address, which goes without saying. */
  isUsual: boolean;
  key: string | undefined;
  /** Whether the key is a gateway's token, which is sent as a bearer. */
  isToken: boolean;
  headers: Record<string, string>;
  /** Set for a cloud. */
  site: Site | undefined;
}

const CLOUDS: Partial<Record<Provider, () => Promise<Cloud>>> = {
  bedrock: async () => (await import("./clouds/bedrock.ts")).bedrock,
  vertex: async () => (await import("./clouds/vertex.ts")).vertex,
  azure: async () => (await import("./clouds/azure.ts")).azure,
};

/** Throws a `MusterError` that names what is missing or cannot be sent. */
export async function routeOf({
  name,
  baseUrl: given,
  env,
  gateways = {},
}: Destination): Promise<Route> {
  const { provider, id } = parseModelName(name);
  if (given === undefined) requireGateway(name, gateways, env);
  const address = given === undefined ? gatewayOf(name, env)?.url : requireUrl(name, given);
  const cloud = await CLOUDS[provider]?.();
  const site = await cloud?.({ id, address, key: keyOf(provider, env), env });
  const baseUrl = site?.baseUrl ?? requireUrl(name, address ?? PROVIDERS[provider].baseUrl);
  const isUsual = baseUrl === PROVIDERS[provider].baseUrl;
  // With both set, a gateway gets its token, and Anthropic itself gets the key.
  const token = provider === "anthropic" && !isUsual ? firstSet(env, [GATEWAY_TOKEN]) : undefined;
  const key = token ?? keyOf(provider, env);
  requireKey(name, key, token ? GATEWAY_TOKEN : keyVariableOf(name));
  const isPastGateway = isUsual && (gatewayOf(name, env)?.url ?? baseUrl) !== baseUrl;
  const headers = isPastGateway ? {} : customHeaders(provider, id, env);
  return { provider, id, baseUrl, isUsual, key, isToken: token !== undefined, headers, site };
}

export function requireUrl(name: string, given = ""): string {
  const url = plainUrl(given.trim());
  if (url !== undefined) return url;
  throw new MusterError(
    "input",
    `${name} needs an http or https base URL, with no user or password in it. ` +
      "Give one that includes the version, such as --base-url http://127.0.0.1:8080/v1.",
  );
}

function requireKey(name: string, key: string | undefined, variable: string | undefined): void {
  if (key === undefined && PROVIDERS[parseModelName(name).provider].needsKey) {
    const text = `${name} needs a key. Set ${variable}, or choose another model with --model.`;
    throw new MusterError("input", text);
  }
  if (key !== undefined && !/^[ -~]+$/.test(key)) {
    const text = `The key for ${name} holds a line break or a character outside ASCII. Set ${variable} again.`;
    throw new MusterError("input", text);
  }
}

/** From the variable that the programs of the model's maker read. */
function customHeaders(provider: Provider, id: string, env: Environment): Record<string, string> {
  if (provider === "anthropic" || (PROVIDERS[provider].isCloud && isClaude(id))) {
    return headersIn(env, "ANTHROPIC_CUSTOM_HEADERS", /\n/);
  }
  if (provider === "google" || provider === "vertex") {
    return headersIn(env, "GEMINI_CLI_CUSTOM_HEADERS", /\n|,(?=\s*[\w-]+\s*:)/);
  }
  return provider === "openai" ? headersIn(env, "OPENAI_CUSTOM_HEADERS", /\n/) : {};
}

function headersIn(env: Environment, variable: string, separator: RegExp): Record<string, string> {
  const lines = (env[variable] ?? "").split(separator).filter((line) => line.trim() !== "");
  const headers = lines.map((line, index) => {
    const [, name, value] = /^([\w!#$%&'*+.^`|~-]+)\s*:([\t -~]*)$/.exec(line.trim()) ?? [];
    if (name !== undefined && value !== undefined) return [name.toLowerCase(), value.trim()];
    // The line may hold a key, so it is not quoted.
    const text = `Header ${index + 1} of ${variable} is not of the form "Name: value", in ASCII. Mend it or unset it.`;
    throw new MusterError("input", text);
  });
  return Object.fromEntries(headers);
}
