import { type Environment, firstSet } from "../../environment.ts";
import { messageOf } from "../../errors.ts";
import { type Cloud, requireName } from "./cloud.ts";
import { Login } from "./login.ts";

export const azure: Cloud = async ({ id, address, key, env }) => {
  const baseURL = address ?? `https://${resourceOf(env)}.openai.azure.com/openai/v1`;
  // A deployment may have any name, so `DEPLOYMENT=MODEL` says what it serves.
  const [deployment = id, modelId] = id.split("=");
  return {
    baseUrl: baseURL,
    async load(transport) {
      const { createAzure } = await import("@ai-sdk/azure");
      const login = key === undefined ? loginOf(baseURL, env) : undefined;
      const tokenProvider = login && (async () => login.current.token);
      const provider = createAzure({ ...transport, baseURL, apiKey: key, tokenProvider });
      return { model: provider.responses(deployment, { modelId }), login };
    },
  };
};

function resourceOf(env: Environment): string {
  return requireName(
    "The Azure OpenAI resource",
    firstSet(env, ["AZURE_RESOURCE_NAME"]),
    "Set AZURE_OPENAI_ENDPOINT to its address, such as https://NAME.openai.azure.com, or AZURE_RESOURCE_NAME to NAME.",
  );
}

function loginOf(baseUrl: string, env: Environment): Login<{ token: string }> {
  // The clouds for the US government and for China have audiences of their own.
  const domain = /\.azure\.(us|cn)$/.exec(new URL(baseUrl).hostname)?.[1] ?? "com";
  const scope = `https://cognitiveservices.azure.${domain}/.default`;
  return new Login({
    cloud: "Azure",
    advice: firstSet(env, ["AZURE_CLIENT_SECRET"])
      ? "The login is AZURE_CLIENT_SECRET and the variables beside it: renew them, or unset them to use `az login`."
      : "Log in with `az login`, or set AZURE_OPENAI_API_KEY.",
    async open() {
      const { DefaultAzureCredential, getBearerTokenProvider } = await import("@azure/identity");
      const tokenOf = getBearerTokenProvider(new DefaultAzureCredential(), scope);
      return async () => ({ token: await tokenOf().catch(throwShortened) });
    },
  });
}

/** With no login, the library tells at length of each of its ways, most of which nobody set up. */
function throwShortened(error: unknown): never {
  const { errors } = Object(error) as { errors?: unknown[] };
  if (errors === undefined) throw error;
  const refusals = errors.map(messageOf).filter((text) => text.includes("AADSTS"));
  throw new Error(refusals[0] ?? "There is no service principal, managed identity or `az` login");
}
