// LangGraph's ready-made agent, with the SQLite saver at its default durability.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

const [url, ask, packages] = process.argv.slice(2);
const load = createRequire(join(packages, "package.json"));
const { tool } = load("@langchain/core/tools");
const { createReactAgent } = load("@langchain/langgraph/prebuilt");
const { SqliteSaver } = load("@langchain/langgraph-checkpoint-sqlite");
const { ChatOpenAI } = load("@langchain/openai");

const bash = tool(
  async ({ command }) => (await promisify(execFile)("bash", ["--norc", "-c", command])).stdout,
  { name: "bash", schema: { type: "object", properties: { command: { type: "string" } } } },
);
const configuration = { baseURL: `${url}/v1` };
const agent = createReactAgent({
  llm: new ChatOpenAI({ model: "m", apiKey: "dummy", configuration }),
  tools: [bash],
  checkpointer: SqliteSaver.fromConnString(join(homedir(), "checkpoints.db")),
});
const stream = await agent.stream(
  { messages: [{ role: "user", content: ask }] },
  { configurable: { thread_id: randomUUID() }, recursionLimit: 10_000, streamMode: "messages" },
);
await stream.pipeTo(new WritableStream());
