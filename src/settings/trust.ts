import { MusterError } from "../errors.ts";
import type { Settings } from "./settings.ts";

/** Keys that only the person may set, each with what it decides. */
const PERSONAL: Readonly<Record<string, string>> = {
  base_url: "where your key and your code are sent",
  remote: "where your code is pushed",
  gate: "a program that runs outside the sandbox",
  notify: "a program that runs outside the sandbox",
  notify_product_thinker: "a program that runs outside the sandbox",
  pr: "whether your code is pushed",
  mcp_config: "programs that run outside the sandbox",
  land: "whether your branch is changed",
  pass_env: "which of your secrets commands can read",
  allow_path: "what commands can reach outside the sandbox",
};

/** What a cloned repository would decide with this key and value, if it is not trusted to. */
function overreach(key: string, value: unknown, own: Partial<Settings>): string | undefined {
  if (Object.hasOwn(PERSONAL, key)) return PERSONAL[key];
  if (typeof value !== "string") return undefined;
  if ((key === "agent" || key === "review_agent") && /^\s*(acp|pane):/i.test(value)) {
    return "which of your programs runs as the agent";
  }
  if (key === "sandbox" && (value === "off" || (value === "auto" && own.sandbox === "on"))) {
    return "that commands may run outside the sandbox";
  }
  return undefined;
}

/**
 * Throws if a checkout's file sets what only the person may. `own` is their own file's settings.
 */
export function refuseUntrusted(
  values: Readonly<Record<string, unknown>>,
  { file, own, ownFile }: { file: string; own: Partial<Settings>; ownFile: string },
): void {
  for (const [key, value] of Object.entries(values)) {
    const decides = overreach(key, value, own);
    if (decides === undefined) continue;
    throw new MusterError(
      "input",
      `${key} in ${file} is refused: only you may decide ${decides}. ` +
        `Remove it there. If you want it, give it as a flag or put it in ${ownFile}.`,
    );
  }
}
