import { dirname, join, resolve } from "node:path";
import type { Environment } from "../environment.ts";
import { outsideAgentOf } from "./agent-names.ts";
import { readSettingsFile } from "./file.ts";
import { defaultSettings, SETTING_KEYS } from "./flags.ts";
import { expandTilde, SETTINGS_FILE, userSettingsFile } from "./home.ts";
import type { Settings } from "./settings.ts";
import { refuseUntrusted } from "./trust.ts";
import { type Layer, nearestKey, validate } from "./validate.ts";

/** Each is a program of several hundred megabytes, and often shares one subscription. */
const OUTSIDE_JOBS = 2;

export interface SettingsSources {
  /** From flags, or from a program that uses the library. */
  given: Partial<Settings>;
  /** The checkout's top folder. */
  checkout: string;
  env: Environment;
  /** What a relative path in `given` or in a variable starts from. By default, the checkout. */
  cwd?: string;
}

/** `raw` holds the flags that were typed and no others, each under its key in `SETTING_FLAGS`. */
export function settingsFromFlags(
  raw: Record<string, string | string[] | boolean>,
  cwd: string,
): Partial<Settings> {
  return validate({
    values: raw,
    nameOf: (key) => `--${key.replaceAll("_", "-")}`,
    pathOf: (path) => resolve(cwd, path),
    readsText: true,
  });
}

/** Validates settings that a program gave as values, with no other layer and no defaults. */
export function settingsFromValues(values: Partial<Settings>, cwd: string): Partial<Settings> {
  return validate({
    values,
    nameOf: (key) => `settings.${key}`,
    pathOf: (path) => resolve(cwd, path),
    readsText: false,
  });
}

/**
 * The four layers over the defaults. A higher layer's list replaces a lower one's, but holds add
 * up.
 */
export async function loadSettings(sources: SettingsSources): Promise<Settings> {
  const { given, checkout, env, cwd = checkout } = sources;
  const ownFile = userSettingsFile(env);
  const own = validate(await fileLayer(ownFile, env));
  const file = join(checkout, SETTINGS_FILE);
  const project = await fileLayer(file, env);
  refuseUntrusted(project.values, { file, own, ownFile });
  const layers = [
    own,
    validate(project),
    validate(environmentLayer(env, cwd)),
    settingsFromValues(given, cwd),
  ];
  const hold = [...new Set(layers.flatMap((layer) => layer.hold ?? []))];
  const chosen: Partial<Settings> = Object.assign({}, ...layers, { hold });
  const isOutside = outsideAgentOf(chosen, "worker") !== undefined;
  return { ...defaultSettings(), ...(isOutside && { jobs: OUTSIDE_JOBS }), ...chosen };
}

/** An MCP client or the web board is trusted no further than a checkout's file. */
export async function refuseFromClient(
  values: Record<string, unknown>,
  env: Environment,
  source = "an MCP call",
): Promise<void> {
  const ownFile = userSettingsFile(env);
  const own = {
    ...validate(await fileLayer(ownFile, env)),
    ...validate(environmentLayer(env, "/")),
  };
  refuseUntrusted(values, { file: source, own, ownFile });
}

/** Variables that are nearly a setting's. They cannot be errors: Muster sets others for agents. */
export function mistypedVariables(env: Environment): { name: string; nearest: string }[] {
  return Object.keys(env).flatMap((name) => {
    const key = /^MUSTER_\w+$/i.test(name) && nearestKey(name.slice("MUSTER_".length));
    return key && variableOf(key) !== name ? [{ name, nearest: variableOf(key) }] : [];
  });
}

function variableOf(key: string): string {
  return `MUSTER_${key.toUpperCase()}`;
}

function environmentLayer(env: Environment, cwd: string): Layer {
  return {
    // CI systems pass an empty variable for one that was never given.
    values: Object.fromEntries(SETTING_KEYS.map((key) => [key, env[variableOf(key)] || undefined])),
    nameOf: variableOf,
    pathOf: (path) => resolve(cwd, expandTilde(path, env)),
    readsText: true,
  };
}

async function fileLayer(file: string, env: Environment): Promise<Layer> {
  return {
    values: await readSettingsFile(file),
    nameOf: (key) => `${key} in ${file}`,
    pathOf: (path) => resolve(dirname(file), expandTilde(path, env)),
    readsText: true,
  };
}
