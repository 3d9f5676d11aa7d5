import type { McpServers } from "../engine/effects.ts";
import type { Environment } from "../environment.ts";
import type { McpTools } from "../external/mcp-tools.ts";

/** Each file's servers are started once, for the first agent that needs them. */
export function mcpServers(env: Environment): McpServers {
  const byFile = new Map<string, Promise<McpTools>>();
  const connect = async (file: string): Promise<McpTools> =>
    (await import("../external/mcp-tools.ts")).connectMcp(file, env);
  return {
    async tools({ mcp_config: file }) {
      if (file === undefined) return [];
      const connected = byFile.get(file) ?? connect(file);
      byFile.set(file, connected);
      connected.catch(() => byFile.delete(file));
      return (await connected).tools;
    },
    async close() {
      await Promise.allSettled([...byFile.values()].map(async (each) => (await each).close()));
    },
  };
}
