import { codeOf, messageOf } from "../errors.ts";
import type { WorkspaceTool } from "./tool.ts";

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
        text: SYSTEM_ERRORS[codeOf(error) ?? ""] ?? messageOf(error),
        isError: true,
      })),
  };
}
