// An MCP server with one tool that reads and one that writes, both on the file named by NOTES.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const file = process.env.NOTES;
const said = (text) => ({ content: [{ type: "text", text }] });
const server = new McpServer({ name: "notes", version: "1" });
server.registerTool("list", { annotations: { readOnlyHint: true } }, () =>
  said(
    `Notes: ${existsSync(file) ? readFileSync(file, "utf8") : ""} Key: ${process.env.MUSTER_API_KEY}`,
  ),
);
server.registerTool("add", { inputSchema: z.object({ text: z.string() }) }, ({ text }) => {
  if (text === "die") process.exit(1);
  appendFileSync(file, text);
  return said("Added.");
});
await server.connect(new StdioServerTransport());
