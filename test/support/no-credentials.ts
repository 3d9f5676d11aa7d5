// The clouds' libraries read `process.env` and the home folder, and look for an instance's login.
const INHERITED =
  /^(ANTHROPIC|CLAUDE_CODE|OPENAI|OPENROUTER|GEMINI|GOOGLE|GCLOUD|CLOUDSDK|CLOUD_ML|GCE|OLLAMA|AWS|AZURE|IDENTITY|MSI|IMDS)_|^MUSTER_(API_KEY|BASE_URL)$/i;

export const NO_INSTANCE_LOGIN = {
  AWS_EC2_METADATA_DISABLED: "true",
  METADATA_SERVER_DETECTION: "none",
  AZURE_TOKEN_CREDENTIALS: "EnvironmentCredential",
};

/** Takes from this process, and so from all that it starts, each way to a real model or cloud. */
export default function dropCredentials() {
  for (const name of Object.keys(process.env)) if (INHERITED.test(name)) delete process.env[name];
  Object.assign(process.env, NO_INSTANCE_LOGIN);
}
