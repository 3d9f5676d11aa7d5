import { homedir } from "node:os";
import { join } from "node:path";
import type { AmazonBedrockProviderSettings } from "@ai-sdk/amazon-bedrock";
import type { LanguageModelV4 } from "@ai-sdk/provider";
import { type Environment, firstSet } from "../../environment.ts";
import { isClaude } from "../providers.ts";
import { proxyFor } from "../proxy.ts";
import { type Cloud, requireName } from "./cloud.ts";
import { Login } from "./login.ts";

interface Keys {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

export const bedrock: Cloud = async ({ id, address, key, env }) => {
  const region = requireName(
    "The AWS region for Bedrock",
    await regionOf(id, env),
    "Set AWS_REGION to one such as us-east-1, or give your AWS profile a region.",
  );
  const baseURL = address ?? `https://bedrock-runtime.${region}.amazonaws.com`;
  return {
    baseUrl: baseURL,
    async load(transport) {
      const login = key === undefined ? loginOf(region, env) : undefined;
      const credentialProvider = login && (async () => login.current);
      const settings = { ...transport, baseURL, region, apiKey: key ?? "", credentialProvider };
      return { model: await modelOf(id, settings), login };
    },
  };
};

/** Claude keeps Anthropic's own wire, with its cache marks and signatures. The rest speak Converse. */
async function modelOf(
  id: string,
  settings: AmazonBedrockProviderSettings,
): Promise<LanguageModelV4> {
  return isClaude(id)
    ? (await import("@ai-sdk/amazon-bedrock/anthropic")).createAmazonBedrockAnthropic(settings)(id)
    : (await import("@ai-sdk/amazon-bedrock")).createAmazonBedrock(settings)(id);
}

async function regionOf(id: string, env: Environment): Promise<string | undefined> {
  const named =
    /^arn:[^:]+:bedrock:([^:]+):/.exec(id)?.[1] ??
    firstSet(env, ["AWS_REGION", "AWS_DEFAULT_REGION"]);
  if (named !== undefined) return named;
  const { parseKnownFiles } = await import("@smithy/core/config");
  const profile = profileOf(env);
  return (await parseKnownFiles(profile))[profile.profile]?.region;
}

function profileOf(env: Environment) {
  const folder = join(env.HOME || homedir(), ".aws");
  return {
    profile: firstSet(env, ["AWS_PROFILE", "AWS_DEFAULT_PROFILE"]) ?? "default",
    configFilepath: env.AWS_CONFIG_FILE || join(folder, "config"),
    filepath: env.AWS_SHARED_CREDENTIALS_FILE || join(folder, "credentials"),
    // A person may log in again while this process lives.
    ignoreCache: true,
  };
}

/** As in the AWS CLI, keys in the environment come before a profile. */
function loginOf(region: string, env: Environment): Login<Keys> {
  const accessKeyId = firstSet(env, ["AWS_ACCESS_KEY_ID"]);
  const secretAccessKey = firstSet(env, ["AWS_SECRET_ACCESS_KEY"]);
  if (accessKeyId && secretAccessKey) {
    const sessionToken = firstSet(env, ["AWS_SESSION_TOKEN"]);
    return new Login<Keys>({
      cloud: "AWS",
      advice:
        "The login is AWS_ACCESS_KEY_ID and the variables beside it: renew them, or unset them to use a profile.",
      open: async () => async () => ({ accessKeyId, secretAccessKey, sessionToken }),
    });
  }
  const { profile, ...files } = profileOf(env);
  const flag = profile === "default" ? "" : ` --profile ${profile}`;
  return new Login<Keys>({
    cloud: "AWS",
    advice: `Log in with \`aws sso login${flag}\` or \`aws configure${flag}\`, or set AWS_BEARER_TOKEN_BEDROCK.`,
    async open() {
      const { defaultProvider } = await import("@aws-sdk/credential-provider-node");
      const httpsAgent = await proxyFor(`https://sts.${region}.amazonaws.com`, env);
      const clientConfig = { requestHandler: { httpsAgent } };
      const provide = defaultProvider({ ...files, profile, clientConfig });
      return async () => {
        // The rest, such as the account's id, is no secret, and helps to read a refusal.
        const { accessKeyId, secretAccessKey, sessionToken } = await provide();
        return { accessKeyId, secretAccessKey, sessionToken };
      };
    },
  });
}
