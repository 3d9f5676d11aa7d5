import { z } from "zod";
import { messageOf } from "../errors.ts";
import type { ToolSpec } from "../model/history.ts";
import type { ToolDefinition } from "./tool.ts";

/** Keywords that some vendor refuses. `parseInput` still enforces what they say. */
const UNPORTABLE = [
  "$schema",
  "additionalProperties",
  "propertyNames",
  "exclusiveMinimum",
  "exclusiveMaximum",
] as const;
const MAX_PROBLEMS = 5;

const specs = new WeakMap<ToolDefinition, ToolSpec>();

export function specOf(tool: ToolDefinition): ToolSpec {
  const spec = specs.get(tool) ?? deriveSpec(tool);
  specs.set(tool, spec);
  return spec;
}

function deriveSpec({ name, description, input, schema: own }: ToolDefinition): ToolSpec {
  if (own !== undefined) return { name, description, input: own };
  const { $schema: _, ...schema } = z.toJSONSchema(input, {
    io: "input",
    override: ({ jsonSchema: node }) => {
      for (const keyword of UNPORTABLE) delete node[keyword];
      if (node.maximum === Number.MAX_SAFE_INTEGER) delete node.maximum;
      if (node.minimum === Number.MIN_SAFE_INTEGER) delete node.minimum;
      if (node.const === undefined) return;
      node.enum = [node.const];
      delete node.const;
    },
  });
  return { name, description, input: schema };
}

/** Checks arguments as a model wrote them. */
export function parseInput<Input>(
  { name, input, schema }: ToolDefinition<Input>,
  json: string,
): { input: Input } | { error: string } {
  const retry = `Nothing was done. Call ${name} again with`;
  let value: unknown;
  try {
    // Some models write null for each field that they mean to leave out. To a tool that is not
    // Muster's, null may mean something.
    value =
      JSON.parse(json.trim() || "{}", (_key, field) => (schema ? field : (field ?? undefined))) ??
      {};
  } catch (error) {
    return {
      error: `The arguments are not valid JSON (${messageOf(error)}). ${retry} one JSON object.`,
    };
  }
  const parsed = input.safeParse(value, {
    error: (issue) => (issue.input === undefined ? "required, and missing" : undefined),
  });
  if (parsed.success) return { input: parsed.data };
  const problems = parsed.error.issues
    .slice(0, MAX_PROBLEMS)
    .map(({ path, message }) => `- ${z.core.toDotPath(path) || "arguments"}: ${message}`);
  return { error: `The arguments are wrong:\n${problems.join("\n")}\n${retry} these put right.` };
}
