import type { AgentDefinition, Terms } from "../records/run.ts";

export const GENERAL: AgentDefinition = {
  name: "general",
  description: "does any work",
  prompt: "",
};

const EXPLORER: AgentDefinition = {
  name: "explorer",
  description: "only reads, and reports what it found",
  prompt: "You explore: find what the task asks about, and report it with paths and line numbers.",
  tools: ["bash", "read", "send", "ask"],
  readOnly: true,
};

/** The user's own come first, so one with a built-in name takes its place. */
export function definitionsOf(terms: Pick<Terms, "definitions">): AgentDefinition[] {
  const own = new Set(terms.definitions.map(({ name }) => name));
  return [...terms.definitions, ...[GENERAL, EXPLORER].filter(({ name }) => !own.has(name))];
}

export function definitionOf(terms: Pick<Terms, "definitions">, name: string): AgentDefinition {
  return definitionsOf(terms).find((definition) => definition.name === name) ?? GENERAL;
}
