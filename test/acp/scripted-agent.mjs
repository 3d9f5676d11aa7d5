// An ACP agent that acts out a script. Usage: scripted-agent.mjs FOLDER
// FOLDER/script.json holds `{rules: [[words, ...actions]], loads, takesImages}`: the first rule whose words are in
// a prompt answers it. What the agent is sent goes to FOLDER/heard.jsonl.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const folder = process.argv[2];
const {
  rules,
  loads = true,
  takesImages = false,
} = JSON.parse(readFileSync(`${folder}/script.json`, "utf8"));
const OPTIONS = ["allow_always", "reject_once", "allow_once"].map((kind, at) => ({
  kind,
  name: kind,
  optionId: `option-${at}`,
}));
const answers = new Map();
let sessionId;
let cancel = () => {};
let calls = 0;

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const update = (sessionUpdate, fields) =>
  send({ method: "session/update", params: { sessionId, update: { sessionUpdate, ...fields } } });
const say = (text) => update("agent_message_chunk", { content: { type: "text", text } });

async function run(command) {
  const toolCallId = `call-${process.pid}-${++calls}`;
  update("tool_call", { toolCallId, title: "Shell", kind: "execute", rawInput: { command } });
  const params = { sessionId, toolCall: { toolCallId }, options: OPTIONS };
  send({ id: toolCallId, method: "session/request_permission", params });
  const { outcome } = await new Promise((resolve) => answers.set(toolCallId, resolve));
  if (outcome.optionId !== "option-2")
    return update("tool_call_update", { toolCallId, status: "failed" });
  const [code] = await once(
    spawn("bash", ["-c", command], { stdio: "ignore", detached: true }),
    "exit",
  );
  update("tool_call_update", { toolCallId, status: code === 0 ? "completed" : "failed" });
}

async function prompt(text) {
  let isCancelled = false;
  const cancelled = new Promise((resolve) => {
    cancel = () => {
      isCancelled = true;
      resolve();
    };
  });
  const [, ...actions] = rules.find(([words]) => text.includes(words));
  for (const action of actions) {
    if (action.say) say(action.say);
    if (action.cost)
      update("usage_update", { used: 1, size: 9, cost: { amount: action.cost, currency: "USD" } });
    if (action.run)
      await Promise.race([
        run(action.run.replace("KEY", /--key (\w+)/.exec(text)?.[1])),
        cancelled,
      ]);
    if (action.hang) await cancelled;
    if (action.exit) process.exit(action.exit);
    if (action.error) return { error: action.error };
    if (isCancelled) return { result: { stopReason: "cancelled" } };
  }
  const usage = { totalTokens: 15, inputTokens: 10, outputTokens: 5 };
  return { result: { stopReason: "end_turn", usage } };
}

async function answer(method, params) {
  switch (method) {
    case "initialize": {
      const agentCapabilities = { loadSession: loads, promptCapabilities: { image: takesImages } };
      return { result: { protocolVersion: 1, agentCapabilities } };
    }
    case "session/new":
      sessionId = `session-${Date.now()}`;
      return { result: { sessionId } };
    case "session/load":
      sessionId = params.sessionId;
      say("A replay.");
      update("tool_call", { toolCallId: "old", title: "A replay", status: "in_progress" });
      return { result: {} };
    case "session/prompt":
      return prompt(params.prompt.map(({ text, mimeType }) => text ?? `[${mimeType}]`).join("\n"));
    default:
      return { result: {} };
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params, result } = JSON.parse(line);
  const heard = { method, text: params?.prompt?.[0].text, mode: params?.modeId, pid: process.pid };
  if (method) appendFileSync(`${folder}/heard.jsonl`, `${JSON.stringify(heard)}\n`);
  if (method === undefined) answers.get(id)(result);
  else if (method === "session/cancel") cancel();
  else answer(method, params).then((reply) => send({ id, ...reply }));
}
process.exit();
