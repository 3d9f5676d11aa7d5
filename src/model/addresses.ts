// Where a model is called: at `base_url`, else where its vendor's own variables say, else at the vendor.
import { type Environment, firstSet } from "../environment.ts";
import { MusterError } from "../errors.ts";
import { baseUrlFor, type Choice, isClaude, type Provider, providerOf } from "./providers.ts";

/** A variable in which a vendor's own SDK or command looks for another address. */
interface AddressVariable {
  name: string;
  provider: Provider;
  /** Only Anthropic's programs read it, so it is meant for no other model. */
  isForClaude?: boolean;
  /** Makes a base URL of its value. */
  complete?(value: string): string;
}

const withVersion = (version: string) => (url: string) =>
  /\/v1(alpha|beta\d?)?$/.test(url) ? url : `${url}/${version}`;

/** Of a provider's variables, the first that is set counts. */
const VARIABLES: readonly AddressVariable[] = [
  { name: "ANTHROPIC_BASE_URL", provider: "anthropic", complete: withVersion("v1") },
  { name: "OPENAI_BASE_URL", provider: "openai" },
  { name: "GOOGLE_GEMINI_BASE_URL", provider: "google", complete: withVersion("v1beta") },
  { name: "OLLAMA_HOST", provider: "ollama", complete: ollamaUrl },
  { name: "ANTHROPIC_BEDROCK_BASE_URL", provider: "bedrock", isForClaude: true },
  { name: "AWS_ENDPOINT_URL_BEDROCK_RUNTIME", provider: "bedrock" },
  { name: "AWS_ENDPOINT_URL", provider: "bedrock" },
  { name: "ANTHROPIC_VERTEX_BASE_URL", provider: "vertex", isForClaude: true },
  { name: "GOOGLE_VERTEX_BASE_URL", provider: "vertex", complete: withVersion("v1") },
  {
    name: "AZURE_OPENAI_ENDPOINT",
    provider: "azure",
    complete: (url) => `${url.replace(/\/openai(\/v1)?$/, "")}/openai/v1`,
  },
];

/** Ollama takes a bare host or port, and the address that its server listens on. */
function ollamaUrl(host: string): string {
  const [, name, port = ":11434", path = ""] = /^([^/]*?)(:\d+)?(\/.*)?$/s.exec(host) ?? [];
  const url = host.includes("://") ? host : `http://${name || "127.0.0.1"}${port}${path}`;
  return withVersion("v1")(url.replace(/\/\/(0\.0\.0\.0|\[::\])(?=[:/]|$)/, "//127.0.0.1"));
}

/** Base URLs, by the variable that gave each. None holds a secret, so a run stores them. */
export type Gateways = Readonly<Record<string, string>>;

interface Gateway {
  variable: string;
  url: string;
}

/** The address that `env` gives this model, if any. */
export function gatewayOf(name: string, env: Environment): Gateway | undefined {
  const found = variablesOf(name).find((variable) => firstSet(env, [variable.name]));
  if (found === undefined) return undefined;
  const value = firstSet(env, [found.name])?.replace(/\/+$/, "") ?? "";
  const url = plainUrl(found.complete?.(value) ?? value);
  if (url !== undefined && !/[?#]/.test(url)) return { variable: found.name, url };
  throw new MusterError(
    "input",
    `${found.name} must be an http or https address, with no user, password or query in it. Mend it or unset it.`,
  );
}

function variablesOf(name: string): AddressVariable[] {
  return VARIABLES.filter(
    ({ provider, isForClaude }) =>
      provider === providerOf(name) && (!isForClaude || isClaude(name)),
  );
}

/** Undefined for what is no http or https address, or holds a user or password. */
export function plainUrl(text: string): string | undefined {
  if (!URL.canParse(text)) return undefined;
  const { protocol, username, password, href } = new URL(text);
  const isPlain = /^https?:$/.test(protocol) && !username && !password;
  return isPlain ? href.replace(/\/+$/, "") : undefined;
}

/** What `env` says of the addresses of these models, where `base_url` does not overrule it. */
export function gatewaysOf(names: readonly string[], choice: Choice, env: Environment): Gateways {
  const open = names.filter((name) => baseUrlFor(name, choice) === undefined);
  const found = open.flatMap((name) => gatewayOf(name, env) ?? []);
  return Object.fromEntries(found.map(({ variable, url }) => [variable, url]));
}

/** The address to show for a model of a run. Undefined where it is the provider's own. */
export function addressOf(name: string, choice: Choice, gateways: Gateways): string | undefined {
  return baseUrlFor(name, choice) ?? gatewayOf(name, gateways)?.url;
}

/**
 * A process takes a key and its address from one environment. If that has lost the address which
 * the run began with, the key may still be the gateway's, and the code is not meant for the vendor.
 */
export function requireGateway(name: string, before: Gateways, env: Environment): void {
  const lost = gatewayOf(name, env) === undefined ? gatewayOf(name, before) : undefined;
  if (lost === undefined) return;
  throw new MusterError(
    "input",
    `This run calls ${name} at ${lost.url}, and ${lost.variable} is not set here. ` +
      "Set it again, or resume with --base-url to go elsewhere.",
  );
}
