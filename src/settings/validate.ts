import { closest, distance } from "fastest-levenshtein";
import { MusterError } from "../errors.ts";
import { EFFORTS } from "../model/model.ts";
import { FORGE_NAMES, SETTING_KEYS, type SettingKey } from "./flags.ts";
import { GOALS } from "./following.ts";
import {
  count,
  dollars,
  duration,
  type Kind,
  listOf,
  oneOf,
  onOrOff,
  path,
  text,
  textOrEmpty,
  variableName,
  webAddress,
} from "./kinds.ts";
import type { Settings } from "./settings.ts";

const SHOWN_CHARACTERS = 80;

/** One place that settings come from. */
export interface Layer {
  values: Readonly<Record<string, unknown>>;
  /** How a message names a key here: `--jobs`, `MUSTER_JOBS`, `jobs in /a/muster.toml`. */
  nameOf: (key: string) => string;
  /** Makes a path that was written here absolute. */
  pathOf: (path: string) => string;
  /** Whether numbers, switches and lists may be written as text. */
  readsText: boolean;
}

/** The layer's settings, or an input error about the first key or value that is wrong. */
export function validate(layer: Layer): Partial<Settings> {
  const entries = Object.entries(layer.values).filter(([, value]) => value !== undefined);
  return Object.fromEntries(
    entries.map(([key, value]) => {
      if (!isSettingKey(key)) throw unknownKey(key, layer);
      return [key, readValue(key, value, layer)];
    }),
  );
}

/** The key that this name is most likely a slip for, if any is near. */
export function nearestKey(name: string): SettingKey | undefined {
  const plain = name.slice(0, SHOWN_CHARACTERS).toLowerCase().replaceAll("-", "_");
  const key = closest(plain, SETTING_KEYS);
  const slips = key.length > 4 ? 2 : 1;
  return distance(plain, key) <= slips && isSettingKey(key) ? key : undefined;
}

function isSettingKey(key: string): key is SettingKey {
  return Object.hasOwn(KINDS, key);
}

function readValue(key: SettingKey, written: unknown, layer: Layer): unknown {
  const kind: Kind<unknown> = KINDS[key];
  const asText = layer.readsText && typeof written === "string";
  const { success, data } = kind.schema.safeParse(
    asText && kind.fromText ? kind.fromText(written) : written,
  );
  if (!success) {
    const fault = kind.isSecret ? "is not valid" : `cannot be ${quote(written)}`;
    throw new MusterError("input", `${layer.nameOf(key)} ${fault}. It takes ${kind.accepts}.`);
  }
  if (!kind.isPath) return data;
  return Array.isArray(data) ? data.map(layer.pathOf) : layer.pathOf(String(data));
}

function unknownKey(key: string, layer: Layer): MusterError {
  const name = layer.nameOf(/^[\w-]{1,40}$/.test(key) ? key : quote(key));
  const nearest = key === "no_review" ? "review = false" : nearestKey(key);
  const advice = nearest
    ? `Did you mean ${nearest}?`
    : `The settings, which go under no [heading], are ${SETTING_KEYS.join(", ")}.`;
  return new MusterError("input", `${name} is not a setting. ${advice}`);
}

function quote(value: unknown): string {
  const json = typeof value === "object" || typeof value === "string";
  const text = (json ? JSON.stringify(value) : String(value)).replace(/\p{C}/gu, "?");
  return text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}...` : text;
}

const model = text("a model as provider/name");
const agent = text("the name of an agent");
const globs = listOf(text("a glob"));

export const KINDS: { [K in keyof Required<Settings>]: Kind<Required<Settings>[K]> } = {
  model,
  worker_model: model,
  review_model: model,
  base_url: webAddress,
  effort: oneOf(EFFORTS),
  from: text("a branch, a tag, a commit or working-tree"),
  check: listOf(text("a command")),
  check_timeout: duration,
  check_retries: count(0),
  serial_checks: onOrOff,
  test_report: globs,
  setup: textOrEmpty('a command, or "" for none'),
  copy: globs,
  protect: globs,
  review: onOrOff,
  read_only: onOrOff,
  max_fixes: count(0),
  plan: path,
  tries: count(1),
  try_model: listOf(model),
  try_agent: listOf(agent),
  jobs: count(1),
  budget: dollars,
  max_tokens: count(1),
  timeout: duration,
  max_steps: count(1),
  max_tasks: count(0),
  max_depth: count(0),
  sandbox: oneOf(["auto", "on", "off"]),
  pass_env: listOf(variableName),
  allow_path: listOf(path),
  hold: globs,
  gate: text("a command"),
  mcp_config: path,
  approve_plan: onOrOff,
  unattended: onOrOff,
  notify: text("a command"),
  notify_product_thinker: text("a command"),
  agent,
  review_agent: agent,
  remote: text("the URL or name of a git remote"),
  land: onOrOff,
  squash: onOrOff,
  pr: onOrOff,
  forge: oneOf(FORGE_NAMES),
  forge_url: {
    ...webAddress,
    accepts: "an http or https URL such as https://example.com/git, with no credentials in it",
  },
  until: oneOf(GOALS),
  merge: onOrOff,
  poll: duration,
  max_rounds: count(0),
  hear_bot: listOf(text("the name of a bot")),
};
