import type { Agent } from "node:http";
import type { LanguageModelV4 } from "@ai-sdk/provider";
import { MusterError } from "../errors.ts";
import { chatNotes, mendChat, mendOpenRouter } from "./chat-quirks.ts";
import type { Client } from "./clouds/cloud.ts";
import type { LanguageModel } from "./language-model.ts";
import type { Model } from "./model.ts";
import { poster } from "./post.ts";
import { findListing } from "./prices.ts";
import { proxyFor } from "./proxy.ts";
import { type Destination, type Route, routeOf } from "./route.ts";
import { SdkModel } from "./sdk-model.ts";
import type { Patience } from "./stream-watch.ts";
import { NO_USAGE } from "./usage.ts";
import { askWindow } from "./window.ts";

interface Connection extends Destination {
  patience?: Partial<Patience>;
}

/** Makes no request. If it lacks a key or the like, the model answers each call with an `auth` failure. */
export async function connectModel({ patience, ...destination }: Connection): Promise<Model> {
  const { name, env } = destination;
  const route = await routeOf(destination).catch((error: unknown) => {
    if (error instanceof MusterError) return error;
    throw error;
  });
  if (route instanceof MusterError) return unreachableModel(name, route.message);
  const { provider, id, baseUrl, key, headers, site } = route;
  const proxy = await proxyFor(baseUrl, env);
  const { model, login }: Client = site
    ? await site.load({ fetch: poster(proxy), headers })
    : { model: await load(route, proxy) };
  const isOwnServer = provider === "ollama" || provider === "compatible";
  return new SdkModel(model, {
    name,
    secrets: [key ?? "", ...Object.values(headers).map((value) => value.replace(/^Bearer /i, ""))],
    login,
    patience,
    findListing: () => findListing(provider, id, baseUrl),
    askWindow: isOwnServer ? () => askWindow(route, poster(proxy)) : undefined,
  });
}

function unreachableModel(name: string, message: string): Model {
  const call: Model["call"] = async () => ({ failure: { kind: "auth", message }, usage: NO_USAGE });
  return { name, contextTokens: undefined, call };
}

async function load(route: Route, proxy: Agent | undefined): Promise<LanguageModelV4> {
  const { provider, id, baseUrl, key, isToken, headers } = route;
  // The packages read process.env for a key or URL that is undefined.
  const access = { baseURL: baseUrl, apiKey: key ?? "", headers, fetch: poster(proxy) };
  switch (provider) {
    case "anthropic": {
      const { createAnthropic } = await import("@ai-sdk/anthropic");
      return createAnthropic(isToken ? { ...access, apiKey: "", authToken: key } : access)(id);
    }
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
    default: {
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
