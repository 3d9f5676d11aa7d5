import type { McpServers } from "../engine/effects.ts";
import type { Environment } from "../environment.ts";
import type { McpTools } from "../external/mcp-tools.ts";
import { remembered } from "../remembered.ts";

/** Each file's servers are started once, for the first agent that needs them. */
export function mcpServers(env: Environment): McpServers {
  const byFile = new Map<string, Promise<McpTools>>();
  const connect = async (file: string): Promise<McpTools> =>
    (await import("../external/mcp-tools.ts")).connectMcp(file, env);
  return {
    async tools({ mcp_config: file }) {
      if (file === undefined) return [];
      return (await remembered(byFile, file, () => connect(file))).tools;
    },
    async close() {
      await Promise.allSettled([...byFile.values()].map(async (each) => (await each).close()));
    },
  };
}
