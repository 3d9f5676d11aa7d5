import type { z } from "zod";
import type { ToolResult } from "../model/history.ts";
import type { Shell } from "../shell/shell.ts";

/** What a model is told of a tool, and how its arguments are checked. */
export interface ToolDefinition<Input = unknown> {
  name: string;
  description: string;
  input: z.ZodType<Input>;
  /** For a tool that brings its own JSON Schema, and checks its arguments itself. */
  schema?: Record<string, unknown>;
}

export interface ToolContext {
  shell: Shell;
  /** Unique among this agent's calls, and safe in a file name. */
  callId: string;
  signal: AbortSignal;
}

/** A tool that acts on the agent's workspace. */
export interface WorkspaceTool<Input = unknown> extends ToolDefinition<Input> {
  /** A call that only reads is safe to run again after a crash. */
  readsOnly: boolean;
  isOutsideSandbox?: boolean;
  /** Whether this call leaves a job running, which would not survive its supervisor. */
  startsJob?(input: Input): boolean;
  /** One line that tells a person what this call does. */
  describe(input: Input): string;
  /** What goes wrong is an error result, in words that the agent can act on. */
  run(input: Input, context: ToolContext): Promise<ToolResult>;
}
