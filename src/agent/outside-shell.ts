import type { OutsideAgent } from "../engine/outside-agent.ts";
import { closeShellIn, type Place, shellIn } from "../engine/places.ts";
import type { Settings } from "../settings/settings.ts";
import type { Shell } from "../shell/shell.ts";

/**
 * On macOS a sandbox cannot start inside another, so an agent that has its own is left to that,
 * unless Muster's was asked for by name. This has not been run on macOS.
 */
export function sandboxFor(
  { hasOwnSandbox }: Pick<OutsideAgent, "hasOwnSandbox">,
  setting: Settings["sandbox"],
  platform: NodeJS.Platform,
): Settings["sandbox"] {
  return hasOwnSandbox && setting === "auto" && platform === "darwin" ? "off" : setting;
}

/** The shell that the agent's program starts from. It is closed with the turn. */
export async function shellFor(agent: OutsideAgent, place: Place): Promise<Shell> {
  const { settings } = place.terms;
  const sandbox = sandboxFor(agent, settings.sandbox, process.platform);
  if (sandbox === settings.sandbox) return shellIn(place);
  await closeShellIn(place);
  return shellIn({ ...place, terms: { ...place.terms, settings: { ...settings, sandbox } } });
}
