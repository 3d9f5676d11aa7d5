// The least that an agent can be: no storage, sandbox, policy or retries.
import { execFile } from "node:child_process";
import { promisify } from "node:util";

const [url, ask] = process.argv.slice(2);
const parameters = { type: "object", properties: { command: { type: "string" } } };
const tools = [{ type: "function", function: { name: "bash", parameters } }];
const messages = [{ role: "user", content: ask }];

for (;;) {
  const body = JSON.stringify({ model: "m", stream: true, messages, tools });
  const events = await (await fetch(`${url}/v1/chat/completions`, { method: "POST", body })).text();
  const calls = [...events.matchAll(/^data: (\{.*)$/gm)].flatMap(
    ([, json]) => JSON.parse(json).choices[0]?.delta.tool_calls ?? [],
  );
  if (calls.length === 0) break;
  messages.push({ role: "assistant", tool_calls: calls });
  for (const call of calls) {
    const { command } = JSON.parse(call.function.arguments);
    const { stdout } = await promisify(execFile)("bash", ["--norc", "-c", command]);
    messages.push({ role: "tool", tool_call_id: call.id, content: stdout });
  }
}
