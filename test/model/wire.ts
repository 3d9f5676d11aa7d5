// A server that sends exactly the bytes a test gives it, and the events of each vendor's stream.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { connectModel } from "../../src/model/connect.ts";
import { callsOf } from "../../src/model/history.ts";
import { PROVIDERS } from "../../src/model/providers.ts";

export const KEY = "dummy-key-for-tests";
export const env = Object.fromEntries(
  Object.values(PROVIDERS).map(({ keyVariables }) => [keyVariables[0], KEY]),
);
export const ask = { role: "user", text: "Fix it." };
const input = { type: "object", properties: { command: { type: "string" } } };

export const request = (more = {}) => ({
  conversation: "run-root",
  system: "You are a worker.",
  tools: [{ name: "bash", description: "Runs a command.", input }],
  history: [ask],
  signal: new AbortController().signal,
  ...more,
});

/** The history after `reply`, as it is once stored and read again. */
export function answered(reply, history = [ask], result = { text: "ok" }) {
  const results = callsOf(reply).map(({ id }) => ({ role: "tool", callId: id, ...result }));
  return JSON.parse(JSON.stringify([...history, reply, ...results]));
}

export const frames = (events) =>
  events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
export const sse = (events) => (response) =>
  response.writeHead(200, { "content-type": "text/event-stream" }).end(frames(events));
export const http =
  (status, body, headers = {}) =>
  (response) =>
    response
      .writeHead(status, { "content-type": "application/json", ...headers })
      .end(typeof body === "string" ? body : JSON.stringify(body, null, 1));

/** Each answer is a list of events, or a function of the response. The last one repeats. */
export async function serve(name, answers, options = {}) {
  const bodies = [];
  const headers = [];
  const server = createServer(async (incoming, response) => {
    headers.push(incoming.headers);
    const answer = answers[Math.min(bodies.push(await json(incoming)), answers.length) - 1];
    (Array.isArray(answer) ? sse(answer) : answer)(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const baseUrl = `http://127.0.0.1:${server.address().port}/v1`;
  const model = await connectModel({ name, baseUrl, env, ...options });
  return { model, baseUrl, bodies, headers, call: (more) => model.call(request(more)) };
}

export const chat = (deltas, finish = "stop", more = {}) => [
  ...deltas.map((delta) => ({ choices: [{ index: 0, delta }] })),
  { choices: [{ index: 0, delta: {}, finish_reason: finish }], ...more },
];
export const chatCall = (args, id = "call_0", more = {}) => ({
  tool_calls: [
    { index: 0, id, type: "function", function: { name: "bash", arguments: args }, ...more },
  ],
});

/** Each block is its start and then its deltas. */
export const messages = (blocks, stop_reason = "end_turn", more = {}) => [
  {
    type: "message_start",
    message: {
      id: "m",
      usage: {
        input_tokens: 500,
        cache_read_input_tokens: 400,
        cache_creation_input_tokens: 100,
        output_tokens: 1,
      },
    },
  },
  ...blocks.flatMap(([content_block, ...deltas], index) => [
    { type: "content_block_start", index, content_block },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ]),
  { type: "message_delta", delta: { stop_reason, ...more }, usage: { output_tokens: 50 } },
  { type: "message_stop" },
];
export const textBlock = (text) => [
  { type: "text", text: "" },
  { type: "text_delta", text },
];
export const toolBlock = (partial_json, id = "toolu_1") => [
  { type: "tool_use", id, name: "bash", input: {} },
  { type: "input_json_delta", partial_json },
];

export const responses = (items, reason) => [
  { type: "response.created", response: { id: "r", created_at: 1, model: "m" } },
  ...items.flatMap((item, output_index) => [
    {
      type: "response.output_item.added",
      output_index,
      item: { ...item, ...(item.encrypted_content && { encrypted_content: "partial" }) },
    },
    { type: "response.output_item.done", output_index, item },
  ]),
  {
    type: reason ? "response.incomplete" : "response.completed",
    response: {
      incomplete_details: reason && { reason },
      usage: {
        input_tokens: 1000,
        input_tokens_details: { cached_tokens: 400 },
        output_tokens: 50,
      },
    },
  },
];
export const functionCall = (args) => ({
  type: "function_call",
  id: "fc_1",
  call_id: "call_1",
  name: "bash",
  arguments: args,
  status: "completed",
});

export const gemini = (parts, finishReason = "STOP") => [
  { candidates: [{ content: { role: "model", parts } }] },
  {
    candidates: [{ finishReason }],
    usageMetadata: {
      promptTokenCount: 1000,
      cachedContentTokenCount: 400,
      candidatesTokenCount: 30,
      thoughtsTokenCount: 20,
    },
  },
];

export const CLAUDE = "anthropic/claude-opus-5-5";
export const GPT = "openai/gpt-6.1-sol";
export const GEMINI = "google/gemini-3.8-flash";
export const ROUTER = "openrouter/anthropic/claude-opus-5.5";
export const OLLAMA = "ollama/qwen3";
export const CHAT = "compatible/local";

/** For each provider, a whole reply with one call. */
export const ONE_CALL = {
  [CLAUDE]: messages([toolBlock("{}")], "tool_use"),
  [GPT]: responses([functionCall("{}")]),
  [GEMINI]: gemini([{ functionCall: { name: "bash", args: {} }, thoughtSignature: "SIGNED" }]),
  [ROUTER]: chat([chatCall("{}")], "tool_calls"),
  [OLLAMA]: chat([chatCall("{}")]),
  [CHAT]: chat([chatCall("{}")], "tool_calls"),
};
export const MODELS = Object.keys(ONE_CALL);
