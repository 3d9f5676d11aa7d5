import type { Agent } from "node:http";
import type { LanguageModelV4 } from "@ai-sdk/provider";
import type { Environment } from "../environment.ts";
import { MusterError } from "../errors.ts";
import { chatNotes, mendChat, mendOpenRouter } from "./chat-quirks.ts";
import type { LanguageModel } from "./language-model.ts";
import type { Model } from "./model.ts";
import { poster } from "./post.ts";
import { findListing } from "./prices.ts";
import { keyOf, keyProblem, type Provider, parseModelName, requireBaseUrl } from "./providers.ts";
import { proxyFor } from "./proxy.ts";
import { SdkModel } from "./sdk-model.ts";
import { NO_USAGE } from "./usage.ts";

interface Connection {
  name: string;
  baseUrl?: string | undefined;
  env: Environment;
  /** How long the model may send nothing. Five minutes by default. */
  stallMs?: number;
}

/** Makes no request. Without its key, the model answers each call with an `auth` failure. */
export async function connectModel({ name, baseUrl, env, stallMs }: Connection): Promise<Model> {
  const { provider, id } = parseModelName(name);
  const baseURL = requireBaseUrl(name, baseUrl);
  const message = keyProblem(name, env);
  if (message) {
    const call: Model["call"] = async () => ({
      failure: { kind: "auth", message },
      usage: NO_USAGE,
    });
    return { name, contextTokens: undefined, call };
  }
  const key = keyOf(provider, env);
  // The packages read process.env for a key or URL that is undefined.
  const model = await load(
    provider,
    id,
    { baseURL, apiKey: key ?? "" },
    await proxyFor(baseURL, env),
  );
  return new SdkModel(model, {
    name,
    key,
    stallMs,
    findListing: () => findListing(provider, id, baseURL),
  });
}

async function load(
  provider: Provider,
  id: string,
  where: { baseURL: string; apiKey: string },
  proxy: Agent | undefined,
): Promise<LanguageModelV4> {
  const access = { ...where, fetch: poster(proxy) };
  switch (provider) {
    case "anthropic":
      return (await import("@ai-sdk/anthropic")).createAnthropic(access)(id);
    case "openai":
      return (await import("@ai-sdk/openai")).createOpenAI(access).responses(id);
    case "google":
      return (await import("@ai-sdk/google")).createGoogle(access)(id);
    case "openrouter": {
      const { createOpenRouter } = await import("@openrouter/ai-sdk-provider");
      return createOpenRouter({
        ...access,
        compatibility: "strict",
        fetch: poster(proxy, mendOpenRouter),
      }).chat(id);
    }
    case "ollama":
    case "compatible": {
      const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
      return createOpenAICompatible({
        ...access,
        name: provider,
        includeUsage: true,
        fetch: poster(proxy, mendChat),
        metadataExtractor: chatNotes,
      })(id);
    }
  }
}

export function adoptModel(model: LanguageModel): Model {
  if (!["v3", "v4"].includes(model?.specificationVersion)) {
    throw new MusterError(
      "input",
      `The model's specificationVersion is ${model?.specificationVersion}. ` +
        "Pass an AI SDK language model of version v3 or v4, updating its package if need be.",
    );
  }
  const [provider = ""] = model.provider.split(".");
  return new SdkModel(model as LanguageModelV4, {
    name: `${provider}/${model.modelId}`,
    findListing: () => findListing(provider, model.modelId),
  });
}
