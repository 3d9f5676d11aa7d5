import { once } from "node:events";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { mcpServerOf } from "../../mcp/server.ts";
import { openContext } from "../../operations/open.ts";
import { EXIT } from "../exit.ts";
import { catchInterrupts } from "../interrupt.ts";
import type { Invocation } from "../invocation.ts";

export default async function mcp({ cwd, env }: Invocation): Promise<number> {
  const { context, close } = await openContext({ cwd, env });
  const server = mcpServerOf(context);
  const ended = Promise.race([once(process.stdin, "end"), once(catchInterrupts(), "abort")]);
  await server.connect(new StdioServerTransport());
  await ended;
  await server.close();
  await close();
  return EXIT.ok;
}
