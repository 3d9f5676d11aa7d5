// codex-acp takes a key only when told to. Its `api-key` method would save the key as the person's
// login, which then outlasts the variable. Its `gateway` method keeps the key to one process.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { AuthenticateRequest } from "@agentclientprotocol/sdk/unstable";
import { parse } from "smol-toml";
import type { Environment } from "../../../environment.ts";

const OPENAI = "https://api.openai.com/v1";

/** `given` is what CODEX_CONFIG holds, and `home` is Codex's folder. Undefined if no key is set. */
export function codexKeyRequest(
  env: Environment,
  given: Record<string, unknown>,
  home: string,
): AuthenticateRequest | undefined {
  const key = env.CODEX_API_KEY?.trim() || env.OPENAI_API_KEY?.trim();
  if (!key) return undefined;
  const settings = { ...savedIn("/etc/codex"), ...savedIn(home), ...given };
  if (settings.forced_login_method === "chatgpt") return undefined;
  const gateway = {
    providerName: "OpenAI",
    baseUrl: settings.openai_base_url || env.OPENAI_BASE_URL || OPENAI,
    headers: { Authorization: `Bearer ${key}` },
  };
  return { methodId: "gateway", _meta: { gateway } };
}

function savedIn(folder: string): Record<string, unknown> {
  const file = join(folder, "config.toml");
  return existsSync(file) ? parse(new TextDecoder().decode(readFileSync(file))) : {};
}
