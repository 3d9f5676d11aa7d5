import type { Usage } from "./usage.ts";

export type Tokens = Omit<Usage, "usd">;

/** What the price list knows of one model. */
export interface Listing {
  contextTokens: number | undefined;
  usd(tokens: Tokens): number | null;
}

/** Looks in the list that ships with the package, which is a megabyte of code to load. */
export async function findListing(
  provider: string,
  called: string,
  baseUrl?: string,
): Promise<Listing | undefined> {
  // Open models cost what their host charges, so only a hosted service's URL can tell the price.
  const byUrl = provider === "compatible" || provider === "ollama";
  if (byUrl && !baseUrl?.startsWith("https:")) return undefined;
  const { calcPrice } = await import("@pydantic/genai-prices");
  const seller = byUrl ? { providerApiUrl: baseUrl } : { providerId: provider };
  const id = listedId(provider, called);
  const listed = calcPrice({}, id, seller);
  if (!listed) return undefined;
  return {
    contextTokens: listed.model.context_window,
    usd({ input, output, cacheRead, cacheWrite }) {
      const usage = {
        input_tokens: input + cacheRead + cacheWrite,
        cache_read_tokens: cacheRead,
        cache_write_tokens: cacheWrite,
        output_tokens: output,
      };
      return calcPrice(usage, id, seller)?.total_price ?? null;
    },
  };
}

/** An Azure deployment may say which model it serves, and a Bedrock ARN ends in its model's id. */
function listedId(provider: string, id: string): string {
  if (provider === "azure") return id.slice(id.indexOf("=") + 1);
  return provider === "bedrock" ? id.slice(id.lastIndexOf("/") + 1) : id;
}

/** Whether calls to this model will have a cost in dollars, as a budget needs. */
export async function hasPrice(name: string, baseUrl?: string): Promise<boolean> {
  // A model that a program passed to the library may be of any provider.
  const [prefix = "", ...rest] = name.trim().split("/");
  const [provider, id] = [prefix.toLowerCase(), rest.join("/")];
  // OpenRouter states the cost of each reply.
  if (provider === "openrouter") return true;
  return (await findListing(provider, id, baseUrl)) !== undefined;
}
