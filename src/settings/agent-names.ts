import type { Settings } from "./settings.ts";

export const PRESET_NAMES = ["claude", "codex", "gemini", "opencode"] as const;
export type PresetName = (typeof PRESET_NAMES)[number];

type AgentSettings = Pick<Settings, "agent" | "review_agent">;

export function isPreset(name: string): name is PresetName {
  return PRESET_NAMES.some((preset) => preset === name);
}

export function isOutside(name: string): boolean {
  return isPreset(name) || /^(acp|pane):/.test(name);
}

/**
 * The other program that fills this role throughout a run, if one does. Only settings name it, so
 * no definition, plan file or `delegate` can choose what is started.
 */
export function outsideAgentOf(
  settings: AgentSettings,
  role: "worker" | "reviewer",
): string | undefined {
  const name = role === "worker" ? settings.agent : (settings.review_agent ?? settings.agent);
  return name !== undefined && isOutside(name) ? name : undefined;
}

/** Each that a run will start, once. */
export function outsideAgentsOf(settings: AgentSettings & Pick<Settings, "review">): string[] {
  const roles: ("worker" | "reviewer")[] = settings.review ? ["worker", "reviewer"] : ["worker"];
  return [...new Set(roles.flatMap((role) => outsideAgentOf(settings, role) ?? []))];
}

export function needsModel(settings: AgentSettings & Pick<Settings, "review">): boolean {
  const isBuiltIn = (role: "worker" | "reviewer"): boolean =>
    outsideAgentOf(settings, role) === undefined;
  return isBuiltIn("worker") || (settings.review && isBuiltIn("reviewer"));
}
