// Imported on the way to every command, so it loads no provider package.
import { type Environment, firstSet } from "../environment.ts";
import { MusterError } from "../errors.ts";

interface ProviderFacts {
  /** Where its key is looked for, in order. */
  keyVariables: readonly string[];
  needsKey: boolean;
  baseUrl?: string;
  defaultId?: string;
  /** Its address comes of a region, project or resource, and it has logins besides a key. */
  isCloud?: boolean;
}

export type Provider =
  | "anthropic"
  | "openai"
  | "google"
  | "openrouter"
  | "ollama"
  | "compatible"
  | "bedrock"
  | "vertex"
  | "azure";

export const PROVIDERS: Readonly<Record<Provider, ProviderFacts>> = {
  anthropic: {
    keyVariables: ["ANTHROPIC_API_KEY"],
    needsKey: true,
    baseUrl: "https://api.anthropic.com/v1",
    defaultId: "claude-opus-5-5",
  },
  openai: {
    keyVariables: ["OPENAI_API_KEY"],
    needsKey: true,
    baseUrl: "https://api.openai.com/v1",
    defaultId: "gpt-6.1-sol",
  },
  google: {
    keyVariables: ["GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY"],
    needsKey: true,
    baseUrl: "https://generativelanguage.googleapis.com/v1beta",
    defaultId: "gemini-3.8-flash",
  },
  openrouter: {
    keyVariables: ["OPENROUTER_API_KEY"],
    needsKey: true,
    baseUrl: "https://openrouter.ai/api/v1",
    defaultId: "anthropic/claude-opus-5.5",
  },
  ollama: {
    keyVariables: ["OLLAMA_API_KEY"],
    needsKey: false,
    baseUrl: "http://127.0.0.1:11434/v1",
  },
  compatible: { keyVariables: ["MUSTER_API_KEY"], needsKey: false },
  bedrock: { keyVariables: ["AWS_BEARER_TOKEN_BEDROCK"], needsKey: false, isCloud: true },
  vertex: { keyVariables: ["GOOGLE_VERTEX_API_KEY"], needsKey: false, isCloud: true },
  azure: {
    keyVariables: ["AZURE_OPENAI_API_KEY", "AZURE_API_KEY"],
    needsKey: false,
    isCloud: true,
  },
};

/** A gateway's stand-in for Anthropic's key. */
export const GATEWAY_TOKEN = "ANTHROPIC_AUTH_TOKEN";

const NAMES = Object.keys(PROVIDERS) as Provider[];

export function parseModelName(name: string): { provider: Provider; id: string } {
  const [prefix = "", ...rest] = name.trim().split("/");
  const provider = NAMES.find((known) => known === prefix.toLowerCase());
  const id = rest.join("/");
  if (provider && id) return { provider, id };
  throw new MusterError(
    "input",
    `${JSON.stringify(name)} does not name a model. Write PROVIDER/NAME, such as ` +
      `anthropic/${PROVIDERS.anthropic.defaultId}. The providers are ${NAMES.join(", ")}.`,
  );
}

/** Whether a cloud serves this model on Anthropic's own wire. */
export const isClaude = (name: string): boolean => /(^|[./])claude-/.test(name);

/** The default model of the first provider whose key is set. */
export function defaultModel(env: Environment): string | undefined {
  const hasToken = firstSet(env, [GATEWAY_TOKEN]) && firstSet(env, ["ANTHROPIC_BASE_URL"]);
  const provider = hasToken
    ? "anthropic"
    : NAMES.find((name) => PROVIDERS[name].defaultId && keyOf(name, env));
  return provider && `${provider}/${PROVIDERS[provider].defaultId}`;
}

/** The variables of which any one is enough to choose a model. */
export const DEFAULT_KEY_VARIABLES = Object.values(PROVIDERS).flatMap(
  ({ defaultId, keyVariables }) => (defaultId ? keyVariables.slice(0, 1) : []),
);

/** Undefined for a provider that is not one of ours. */
export function providerOf(name = ""): Provider | undefined {
  return NAMES.find((known) => name.trim().toLowerCase().startsWith(`${known}/`));
}

export interface Choice {
  model?: string;
  worker_model?: string;
  review_model?: string;
  try_model?: string[];
  base_url?: string;
}

/**
 * Beside a server of the user's own, `base_url` is that server's, and gets no vendor's key. Nor
 * does a cloud share it with another provider: it is then for the provider of `model`.
 */
export function baseUrlFor(name: string, choice: Choice): string | undefined {
  const { model, worker_model, review_model, try_model = [] } = choice;
  const used = [name, model, worker_model, review_model, ...try_model].map(providerOf);
  const hasCloud = used.some((provider) => provider && PROVIDERS[provider].isCloud);
  const owner =
    (["compatible", "ollama"] as const).find((own) => used.includes(own)) ??
    (hasCloud ? providerOf(model) : undefined);
  return owner === undefined || owner === providerOf(name) ? choice.base_url : undefined;
}

/** The variable to tell a person about. */
export function keyVariableOf(name: string): string | undefined {
  const provider = providerOf(name);
  return provider && PROVIDERS[provider].keyVariables[0];
}

export function keyOf(provider: Provider, env: Environment): string | undefined {
  return firstSet(env, PROVIDERS[provider].keyVariables);
}
