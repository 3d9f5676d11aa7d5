import { createHash } from "node:crypto";
import { dirname } from "node:path";
import * as z from "zod";
import { workspaceTool } from "../agent/tools/tool.ts";
import type { WorkspaceTool } from "../effects.ts";
import type { Environment } from "../environment.ts";
import { messageOf } from "../errors.ts";
import { clip } from "../text.ts";
import { readMcpConfig } from "./config.ts";
import { Connection, type ListedTool } from "./connection.ts";
import type { Places } from "./launch.ts";
import { portableSchema } from "./schema.ts";

/** Of a name that is too long, this much is kept before its mark. */
const KEPT_OF_NAME = 57;
const SANDBOXED = 'It ran in the sandbox, which "sandboxEnabled": false turns off.';

interface Offer {
  tools: WorkspaceTool[];
  /** For the person: each server or tool that is missing, and why. */
  leftOut: string[];
}

/** One task's connections to the servers of a file. */
export class McpClient {
  readonly #file: string;
  readonly #places: Places;
  readonly #env: Environment;
  #servers: Connection[] | undefined;

  constructor(file: string, places: Omit<Places, "configFolder">, env: Environment) {
    this.#file = file;
    this.#places = { ...places, configFolder: dirname(file) };
    this.#env = env;
  }

  /** Starts the servers side by side. With `name`, only those that could have a tool so called. */
  async offer(signal: AbortSignal, name?: string): Promise<Offer> {
    try {
      this.#servers ??= (await readMcpConfig(this.#file)).map(
        ([name, entry]) => new Connection(name, entry, this.#places, this.#env),
      );
    } catch (error) {
      return { tools: [], leftOut: [`The MCP servers are left out. ${messageOf(error)}`] };
    }
    const wanted = this.#servers.filter(
      (server) => name?.startsWith(plain(`mcp__${server.name}__`)) ?? true,
    );
    const offers = await Promise.all(wanted.map((server) => offerOf(server, signal)));
    // A provider refuses two tools of one name.
    const tools = new Map(offers.flatMap(({ tools }) => tools).map((tool) => [tool.name, tool]));
    return { tools: [...tools.values()], leftOut: offers.flatMap(({ leftOut }) => leftOut) };
  }

  /** Ends the servers. A later call starts its own again. */
  async close(): Promise<void> {
    await Promise.allSettled((this.#servers ?? []).map((server) => server.close()));
  }
}

async function offerOf(server: Connection, signal: AbortSignal): Promise<Offer> {
  const offer: Offer = { tools: [], leftOut: [] };
  const listed = await server.tools(signal).catch((error: unknown) => {
    const where = server.isSandboxed ? ` ${SANDBOXED}` : "";
    offer.leftOut.push(`The MCP server ${server.name} is left out.${where} ${messageOf(error)}`);
    return [];
  });
  for (const tool of listed) {
    try {
      offer.tools.push(asTool(server, tool));
    } catch (error) {
      const subject = `The tool ${clip(tool.name, 100)} of the MCP server ${server.name}`;
      offer.leftOut.push(`${subject} is left out: ${messageOf(error)}.`);
    }
  }
  return offer;
}

function asTool(server: Connection, tool: ListedTool): WorkspaceTool {
  const name = nameOf(server.name, tool.name);
  const { schema, restore } = portableSchema(tool.inputSchema);
  return workspaceTool<Record<string, unknown>>({
    name,
    // Bedrock refuses an empty one.
    description: clip(tool.description.trim() || tool.name, 2000),
    input: z.looseObject({}),
    schema,
    readsOnly: tool.annotations.readOnlyHint,
    isOutsideSandbox: !server.isSandboxed,
    describe: (input) => `${name} ${JSON.stringify(input)}`,
    run: (input, { signal }) =>
      server.call(tool.name, restore(input), signal).catch((error: unknown) => ({
        text: `The call to the MCP server ${server.name} failed. ${messageOf(error)}`,
        isError: true,
      })),
  });
}

/** Vendors take at most 64 letters, digits, hyphens and underscores. */
function nameOf(server: string, tool: string): string {
  const name = `mcp__${server}__${tool}`;
  if (/^[\w-]{1,64}$/.test(name)) return name;
  return `${plain(name)}_${createHash("sha256").update(name).digest("hex").slice(0, 6)}`;
}

function plain(name: string): string {
  return name.replace(/[^\w-]/g, "_").slice(0, KEPT_OF_NAME);
}
