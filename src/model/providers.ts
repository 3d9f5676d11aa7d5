// Imported on the way to every command, so it loads no provider package.
import type { Environment } from "../environment.ts";
import { MusterError } from "../errors.ts";

interface ProviderFacts {
  /** Where its key is looked for, in order. */
  keyVariables: readonly string[];
  needsKey: boolean;
  baseUrl?: string;
  defaultId?: string;
}

export type Provider = "anthropic" | "openai" | "google" | "openrouter" | "ollama" | "compatible";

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
};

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

/** The default model of the first provider whose key is set. */
export function defaultModel(env: Environment): string | undefined {
  const provider = NAMES.find((name) => PROVIDERS[name].defaultId && keyOf(name, env));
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

interface Choice {
  model?: string;
  worker_model?: string;
  review_model?: string;
  base_url?: string;
}

/** Beside a server of the user's own, `base_url` is that server's, and gets no vendor's key. */
export function baseUrlFor(name: string, choice: Choice): string | undefined {
  const used = [name, choice.model, choice.worker_model, choice.review_model].map(providerOf);
  const owner = (["compatible", "ollama"] as const).find((own) => used.includes(own));
  return owner === undefined || owner === providerOf(name) ? choice.base_url : undefined;
}

/** The variable to tell a person about. */
export function keyVariableOf(name: string): string | undefined {
  const provider = providerOf(name);
  return provider && PROVIDERS[provider].keyVariables[0];
}

export function keyOf(provider: Provider, env: Environment): string | undefined {
  return PROVIDERS[provider].keyVariables.map((variable) => env[variable]?.trim()).find(Boolean);
}

/** What is wrong with the model's key, as far as can be told without sending it. */
export function keyProblem(name: string, env: Environment): string | undefined {
  const { provider } = parseModelName(name);
  const key = keyOf(provider, env);
  if (key === undefined) {
    return PROVIDERS[provider].needsKey
      ? `${name} needs a key. Set ${keyVariableOf(name)}, or choose another model with --model.`
      : undefined;
  }
  return /^[ -~]+$/.test(key)
    ? undefined
    : `The key for ${name} holds a line break or a character outside ASCII. Set ${keyVariableOf(name)} again.`;
}

export function requireKey(name: string, env: Environment): void {
  const problem = keyProblem(name, env);
  if (problem) throw new MusterError("input", problem);
}

/** The URL that the model is called at: the one given, or else its provider's. */
export function requireBaseUrl(name: string, given: string | undefined): string {
  const url = given?.trim() || PROVIDERS[parseModelName(name).provider].baseUrl;
  const parsed = url !== undefined && URL.canParse(url) ? new URL(url) : undefined;
  if (parsed && /^https?:$/.test(parsed.protocol) && !parsed.username && !parsed.password) {
    return parsed.href.replace(/\/+$/, "");
  }
  throw new MusterError(
    "input",
    `${name} needs an http or https base URL, with no user or password in it. ` +
      "Give one that includes the version, such as --base-url http://127.0.0.1:8080/v1.",
  );
}
