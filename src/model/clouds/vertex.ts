import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import type { LanguageModelV4 } from "@ai-sdk/provider";
import type { JWTInput } from "google-auth-library";
import { type Environment, firstSet } from "../../environment.ts";
import { codeOf, MusterError } from "../../errors.ts";
import { jsonOf } from "../../json.ts";
import { isClaude } from "../providers.ts";
import { type Cloud, requireName, type Site, type Transport, type Wanted } from "./cloud.ts";
import { Login } from "./login.ts";

const PROJECT = [
  "GOOGLE_VERTEX_PROJECT",
  "GOOGLE_CLOUD_PROJECT",
  "GCLOUD_PROJECT",
  "CLOUDSDK_CORE_PROJECT",
];
const LOCATION = ["GOOGLE_VERTEX_LOCATION", "GOOGLE_CLOUD_LOCATION"];
const LOG_IN =
  "Log in with `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS to a service account's key file.";

type TokenLogin = Login<{ token: string }>;

export const vertex: Cloud = async (wanted) => {
  const { id, address, key, env } = wanted;
  if (key !== undefined && !isClaude(id)) return expressSite(wanted);
  const file = await credentialsFileOf(env);
  const project = projectOf(id, env, file);
  const location = locationOf(id, env);
  const baseUrl = `${address ?? ownAddress(location)}/projects/${project}/locations/${location}`;
  const payer = firstSet(env, ["GOOGLE_CLOUD_QUOTA_PROJECT"]) ?? file?.quota_project_id;
  return {
    baseUrl,
    async load({ fetch, headers }) {
      const login = loginOf(project, env);
      const transport = {
        fetch,
        headers: { ...(payer && { "x-goog-user-project": payer }), ...headers },
      };
      return {
        model: await (isClaude(id) ? claude : gemini)(id, baseUrl, transport, login),
        login,
      };
    },
  };
};

/** An API key stands for a project of its own, and reaches only Google's models. */
function expressSite({ id, address, key }: Wanted): Site {
  const baseUrl = address ?? ownAddress("global");
  return {
    baseUrl,
    async load(transport) {
      const { createGoogleVertex } = await import("@ai-sdk/google-vertex");
      const baseURL = `${baseUrl}/publishers/google`;
      return { model: createGoogleVertex({ ...transport, baseURL, apiKey: key })(id) };
    },
  };
}

async function claude(
  id: string,
  baseUrl: string,
  transport: Transport,
  login: TokenLogin,
): Promise<LanguageModelV4> {
  const { createGoogleVertexAnthropic } = await import("@ai-sdk/google-vertex/anthropic");
  return createGoogleVertexAnthropic({
    ...transport,
    baseURL: `${baseUrl}/publishers/anthropic/models`,
    generateAuthToken: async () => login.current.token,
  })(id);
}

async function gemini(
  id: string,
  baseUrl: string,
  transport: Transport,
  login: TokenLogin,
): Promise<LanguageModelV4> {
  const { createGoogleVertex } = await import("@ai-sdk/google-vertex");
  const { OAuth2Client } = await import("google-auth-library");
  // The package takes a token only from a client, which asks again for one that has expired.
  const authClient = new OAuth2Client();
  authClient.refreshHandler = async () => ({
    access_token: login.current.token,
    expiry_date: Date.now(),
  });
  return createGoogleVertex({
    ...transport,
    // A tuned model belongs to the project, and has no publisher.
    baseURL: id.startsWith("endpoints/") ? baseUrl : `${baseUrl}/publishers/google`,
    apiKey: "",
    googleAuthOptions: { authClient },
  })(id);
}

function ownAddress(location: string): string {
  if (location === "global") return "https://aiplatform.googleapis.com/v1";
  return location === "us" || location === "eu"
    ? `https://aiplatform.${location}.rep.googleapis.com/v1`
    : `https://${location}-aiplatform.googleapis.com/v1`;
}

function projectOf(id: string, env: Environment, file: JWTInput | undefined): string {
  const variables = isClaude(id) ? ["ANTHROPIC_VERTEX_PROJECT_ID", ...PROJECT] : PROJECT;
  const project = firstSet(env, variables) ?? file?.project_id ?? file?.quota_project_id;
  // An older project's id starts with its domain, as in example.com:app.
  if (project !== undefined && /^\w[\w.:-]*$/.test(project)) return project;
  const orKey = isClaude(id) ? "" : ", or GOOGLE_VERTEX_API_KEY to an express key";
  return requireName(
    "The project for Vertex AI",
    project,
    `Set GOOGLE_CLOUD_PROJECT to its id${orKey}.`,
  );
}

function locationOf(id: string, env: Environment): string {
  return requireName(
    "The location for Vertex AI",
    firstSet(env, isClaude(id) ? ["CLOUD_ML_REGION", ...LOCATION] : LOCATION),
    "Set GOOGLE_CLOUD_LOCATION to global, or to a region such as us-east5.",
  );
}

/** The application default credentials. Undefined where none are named, and gcloud has left none. */
async function credentialsFileOf(env: Environment): Promise<JWTInput | undefined> {
  const named = firstSet(env, ["GOOGLE_APPLICATION_CREDENTIALS"]);
  const folder = env.CLOUDSDK_CONFIG || join(env.HOME || homedir(), ".config/gcloud");
  const path = named ?? join(folder, "application_default_credentials.json");
  // The variable is often given the key itself by mistake, so its value is never quoted.
  const what = named ? "The file that GOOGLE_APPLICATION_CREDENTIALS names" : path;
  const text = await readFile(path, "utf8").catch((error: unknown) => {
    if (!named && codeOf(error) === "ENOENT") return undefined;
    throw new MusterError("input", `${what} cannot be read (${codeOf(error)}). ${LOG_IN}`);
  });
  if (text === undefined) return undefined;
  const file = jsonOf(text.trim());
  if (typeof file === "object" && file !== null && "type" in file) return file as JWTInput;
  throw new MusterError(
    "input",
    `${what} does not hold Google credentials as JSON in UTF-8. ${LOG_IN}`,
  );
}

function loginOf(projectId: string, env: Environment): TokenLogin {
  return new Login({
    cloud: "Google Cloud",
    advice: LOG_IN,
    async open() {
      const credentials = await credentialsFileOf(env);
      // The library heeds this variable only on a machine that does not look like Google's.
      if (!credentials && env.METADATA_SERVER_DETECTION?.trim().toLowerCase() === "none") {
        throw new Error("There are no application default credentials.");
      }
      const { GoogleAuth } = await import("google-auth-library");
      const scopes = "https://www.googleapis.com/auth/cloud-platform";
      const auth = new GoogleAuth({ credentials, projectId, scopes });
      return async () => ({ token: (await auth.getAccessToken()) ?? "" });
    },
  });
}
