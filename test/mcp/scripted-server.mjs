// An MCP server on stdio with no SDK, so that it can say what an SDK would not. TOOLS is its list.
import { existsSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const { TOOLS = '[{"name": "facts"}]', MARK, AFTER } = process.env;
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const said = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }] });
let hasRoots;

if (MARK) writeFileSync(MARK, String(process.pid));
while (AFTER && !existsSync(AFTER)) await sleep(10);
// Like many real ones, it logs to its output, and stays when its input closes.
console.log('Listening\n{"level": "info"}');
if (process.env.STAYS) setInterval(() => {}, 1000);

const methods = {
  initialize({ protocolVersion, capabilities }) {
    hasRoots = "roots" in capabilities;
    return {
      protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "s", version: "1" },
    };
  },
  "tools/list": () => ({ tools: JSON.parse(TOOLS) }),
  "tools/call"({ arguments: input }) {
    if (input.write) writeFileSync(input.write, "written\n");
    const { argv, env, pid } = process;
    const facts = { input, script: argv[1], args: argv.slice(2), cwd: process.cwd(), env, pid };
    return input.answer ?? said({ ...facts, hasRoots });
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  try {
    send({ id, result: methods[method](params) });
  } catch (error) {
    send({ id, error: { code: -32603, message: error.message } });
  }
}
