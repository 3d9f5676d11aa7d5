import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parse, TomlError } from "smol-toml";
import type { Environment } from "../environment.ts";
import { MusterError } from "../errors.ts";
import { outsideAgentOf } from "./agent-names.ts";
import { defaultSettings, SETTING_KEYS } from "./flags.ts";
import { expandTilde, SETTINGS_FILE, userSettingsFile } from "./home.ts";
import { readList } from "./kinds.ts";
import type { Settings } from "./settings.ts";
import { countOfTries } from "./tries.ts";
import { readUserFile } from "./user-file.ts";
import { type Layer, nearestKey, validate } from "./validate.ts";

/** Each is a program of several hundred megabytes, and often shares one subscription. */
const OUTSIDE_JOBS = 2;

interface SettingsSources {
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
 * A flag beats a variable, which beats the checkout's file, which beats the user's. A higher layer's
 * list replaces a lower one's, but the globs of `hold` add up.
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
  const jobs = Math.max(OUTSIDE_JOBS, countOfTries(chosen));
  const settled = chosen.read_only ? forQuestion(chosen, given) : chosen;
  return { ...defaultSettings(), ...(isOutside && { jobs }), ...settled };
}

const FOR_CHANGES = [
  "land",
  "squash",
  "pr",
  "until",
  "merge",
  "approve_plan",
  "tries",
  "try_model",
  "try_agent",
];

/** What is meant for changes is refused if it was given now, and left out if it is a standing setting. */
function forQuestion(chosen: Partial<Settings>, given: Partial<Settings>): Partial<Settings> {
  const [clash] =
    Object.entries(given).find(([key, value]) => FOR_CHANGES.includes(key) && value) ?? [];
  if (clash !== undefined) {
    const text = `--${clash.replaceAll("_", "-")} is for a change, and --read-only makes none. Leave one out.`;
    throw new MusterError("input", text);
  }
  const kept = Object.entries(chosen).filter(([key]) => !FOR_CHANGES.includes(key));
  // Uncommitted files are not pushed to a fleet's remote unasked.
  const from = chosen.from ?? (chosen.remote === undefined ? "working-tree" : "HEAD");
  return { ...Object.fromEntries(kept), from, check: [], review: false };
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

const MAX_BYTES = 1024 * 1024;

/** A settings file's keys and values, not yet validated. A missing file has none. */
async function readSettingsFile(file: string): Promise<Record<string, unknown>> {
  if (!existsSync(file)) return {};
  try {
    return parse(await readUserFile(file, MAX_BYTES));
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of the parser's message quotes the file, which may hold a key.
    const reason = error.message.split("\n", 1).join("").replace("Invalid TOML document: ", "");
    throw new MusterError(
      "input",
      `${file} is not valid TOML at line ${error.line}, column ${error.column}: ${reason}. ` +
        'Write each setting once, as key = value, with text in straight quotes: timeout = "90m".',
    );
  }
}

/** Keys that only the person may set, each with what it decides. */
const PERSONAL: Readonly<Record<string, string>> = {
  base_url: "where your key and your code are sent",
  remote: "where your code is pushed",
  gate: "a program that runs outside the sandbox",
  notify: "a program that runs outside the sandbox",
  notify_product_thinker: "a program that runs outside the sandbox",
  pr: "whether your code is pushed",
  merge: "whether a pull request is merged",
  hear_bot: "whose words reach the agent",
  forge: "which of your tokens is sent to the remote's host",
  forge_url: "where your forge's token is sent",
  mcp_config: "programs that run outside the sandbox",
  land: "whether your branch is changed",
  squash: "whether your hooks and your signing key are used",
  pass_env: "which of your secrets commands can read",
  allow_path: "what commands can reach outside the sandbox",
};

/** What a cloned repository would decide with this key and value, if it is not trusted to. */
function overreach(key: string, value: unknown, own: Partial<Settings>): string | undefined {
  if (Object.hasOwn(PERSONAL, key)) return PERSONAL[key];
  const items = key === "try_agent" && typeof value === "string" ? readList(value) : value;
  const namesProgram = [items]
    .flat()
    .some((item) => typeof item === "string" && /^\s*(acp|pane):/i.test(item));
  if (["agent", "review_agent", "try_agent"].includes(key) && namesProgram) {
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
function refuseUntrusted(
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
