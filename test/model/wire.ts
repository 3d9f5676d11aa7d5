// A server that sends exactly the bytes a test gives it.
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

/**
 * Each answer is a list of events, or a function of the response. The last one repeats.
 * `pages` are what a GET finds, by path.
 */
export async function serve(name, answers, { pages = {}, ...options } = {}) {
  const bodies = [];
  const headers = [];
  const server = createServer(async (incoming, response) => {
    if (incoming.method === "GET") {
      const page = pages[incoming.url];
      return (page ? http(200, page) : http(404, "404 page not found"))(response);
    }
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
