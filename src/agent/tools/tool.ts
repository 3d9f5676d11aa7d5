import { z } from "zod";
import type { ToolDefinition, WorkspaceTool } from "../../effects.ts";
import { codeOf, messageOf } from "../../errors.ts";
import type { ToolSpec } from "../../model/history.ts";

const DESCRIPTION_LENGTH = 200;

const SYSTEM_ERRORS: Record<string, string> = {
  ENOSPC: "The disk is full, and nothing was changed. Free some space, then try again.",
  EDQUOT: "The disk quota is used up, and nothing was changed. Free some space, then try again.",
  ENOTDIR: "A part of the path is a file, not a folder. Check the path.",
};

/** Keeps the promises of `WorkspaceTool`: `describe` gives one plain line, and `run` resolves. */
export function workspaceTool<Input>(tool: WorkspaceTool<Input>): WorkspaceTool<Input> {
  return {
    ...tool,
    describe(input) {
      const line = tool
        .describe(input)
        .replace(/[\s\p{Cc}]+/gu, " ")
        .trim();
      if (line.length <= DESCRIPTION_LENGTH) return line;
      return `${line.slice(0, DESCRIPTION_LENGTH - 1).replace(/\p{Cs}$/u, "")}…`;
    },
    run: (input, context) =>
      tool.run(input, context).catch((error: unknown) => ({
        text:
          SYSTEM_ERRORS[codeOf(error) ?? ""] ??
          messageOf(error).replaceAll(context.shell.path, context.shell.directory),
        isError: true,
      })),
  };
}

const MAX_PROSE_CHARACTERS = 100_000;

/** Words for a person or another agent. A refinement costs no bytes in the schema that is sent. */
export const prose = z
  .string()
  .refine(
    (text) => text.length <= MAX_PROSE_CHARACTERS,
    `is over ${MAX_PROSE_CHARACTERS} characters; put the long part in a file, and name it`,
  );

/** Keywords that some vendor refuses. `parseInput` still enforces what they say. */
const UNPORTABLE = [
  "$schema",
  "additionalProperties",
  "propertyNames",
  "exclusiveMinimum",
  "exclusiveMaximum",
] as const;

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
