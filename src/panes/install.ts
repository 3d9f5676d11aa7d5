import { randomUUID } from "node:crypto";
import { existsSync, lstatSync } from "node:fs";
import { chmod, mkdir, readFile, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import type { Environment } from "../environment.ts";
import { MusterError, messageOf } from "../errors.ts";
import { jsonOf } from "../json.ts";
import { claudeFolderOf, codexFolderOf } from "../settings/home.ts";
import { readUserFile } from "../settings/user-file.ts";
import { HOOK_EVENTS, type HookAgent } from "./hook-events.ts";

const MAX_BYTES = 4 * 1024 * 1024;

const group = z.looseObject({ hooks: z.array(z.looseObject({})).optional() });
const settingsShape = z.looseObject({ hooks: z.record(z.string(), z.array(group)).optional() });

type AgentSettings = z.infer<typeof settingsShape>;

export interface HookChange {
  agent: HookAgent;
  file: string;
  changed: boolean;
}

/** Adds Muster's hooks to the user's settings for an agent, or takes them out. All else stays. */
export async function changeHooks(
  action: "install" | "remove",
  agent: HookAgent,
  env: Environment,
): Promise<HookChange> {
  const file = settingsFileOf(agent, env);
  const exists = lstatSync(file, { throwIfNoEntry: false }) !== undefined;
  const before = exists ? await readSettings(file) : {};
  // Codex asks for trust again if this changes, so it holds no path and no version.
  const command = `muster hook ${agent}`;
  const after =
    action === "install"
      ? withHook(before, HOOK_EVENTS[agent], command)
      : withoutHook(before, command);
  const changed = !isDeepStrictEqual(before, after);
  if (changed) await save(file, after);
  return { agent, file, changed };
}

function settingsFileOf(agent: HookAgent, env: Environment): string {
  return agent === "claude"
    ? join(claudeFolderOf(env), "settings.json")
    : join(codexFolderOf(env), "hooks.json");
}

async function readSettings(file: string): Promise<AgentSettings> {
  const settings = jsonOf((await readUserFile(file, MAX_BYTES)).trim() || "{}");
  // The schema's own output would have the keys in another order.
  if (settingsShape.safeParse(settings).success) return settings as AgentSettings;
  const fault =
    settings === undefined
      ? "is not valid JSON"
      : "is not an object with a list for each hook event";
  throw new MusterError("input", `${file} ${fault}, so it was left alone. Mend it, and try again.`);
}

function withHook(
  settings: AgentSettings,
  events: readonly string[],
  command: string,
): AgentSettings {
  const hooks = { ...settings.hooks };
  for (const event of events) {
    const groups = hooks[event] ?? [];
    if (groups.some((one) => one.hooks?.some((hook) => hook.command === command))) continue;
    hooks[event] = [...groups, { hooks: [{ type: "command", command }] }];
  }
  return { ...settings, hooks };
}

/** Also drops a group, an event or the table that this leaves empty. */
function withoutHook(settings: AgentSettings, command: string): AgentSettings {
  const before = Object.entries(settings.hooks ?? {});
  const events = before.flatMap(([event, groups]) => {
    const kept = groups.flatMap((one) => {
      const hooks = one.hooks?.filter((hook) => hook.command !== command);
      if (hooks?.length === one.hooks?.length) return [one];
      return hooks?.length ? [{ ...one, hooks }] : [];
    });
    return kept.length > 0 || groups.length === 0 ? [[event, kept] as const] : [];
  });
  if (before.length === 0) return settings;
  const { hooks: _, ...others } = settings;
  return events.length > 0 ? { ...settings, hooks: Object.fromEntries(events) } : others;
}

/** Replaces the file behind any link in one step, with the same mode. */
async function save(file: string, settings: AgentSettings): Promise<void> {
  const exists = existsSync(file);
  const target = exists ? await realpath(file) : file;
  const draft = `${target}.${randomUUID()}`;
  try {
    const text = laidOutLike(exists ? await readFile(target, "utf8") : "", settings);
    await mkdir(dirname(target), { recursive: true });
    await writeFile(draft, text, { mode: 0o600 });
    if (exists) await chmod(draft, (await stat(target)).mode);
    await rename(draft, target);
  } catch (cause) {
    await rm(draft, { force: true }).catch(() => {});
    const text = `Cannot write ${target}: ${messageOf(cause)}. It is as it was.`;
    throw new MusterError("failed", text, { cause });
  }
}

function laidOutLike(old: string, settings: AgentSettings): string {
  const mark = old.startsWith("\ufeff") ? "\ufeff" : "";
  const indent = /^[ \t]+(?=")/m.exec(old)?.[0] ?? 2;
  const text = `${mark}${JSON.stringify(settings, null, indent)}\n`;
  return old.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;
}
