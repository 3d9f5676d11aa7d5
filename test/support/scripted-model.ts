// A model on loopback that follows a script, over Chat Completions. It does not need vitest.
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

interface Message {
  role: string;
  content?: string | { text?: string }[] | null;
  tool_calls?: { id: string }[];
  tool_call_id?: string;
}

interface Body {
  messages: Message[];
  tools?: { function: { name: string } }[];
  [field: string]: unknown;
}

export interface Request {
  /** A task's id, or `review:<id>`, or `unknown`. */
  who: string;
  /** How many replies the conversation already holds. */
  step: number;
  system: string;
  /** The first user message. */
  brief: string;
  /** What the agent has been told since its last reply. */
  news: string;
  /** All that the agent has been told. */
  heard: string;
  tools: string[];
  body: Body;
  /** Whether the client has hung up. */
  abandoned: () => boolean;
}

export interface Answer {
  text?: string;
  /** `args` is sent as it stands when it is a string. */
  calls?: { name: string; args: unknown; id?: string }[];
  /** The finish reason, such as `length`. Null ends the stream without one. */
  finish?: string | null;
  usage?: Partial<typeof USAGE>;
  failure?: { status: number; message: string; code?: string; headers?: Record<string, string> };
}

type Answering = (request: Request) => Answer | undefined | Promise<Answer | undefined>;
export type Step = Answer | Answering;
export type Scripts = Record<string, Step[] | Answering>;

/** What a reply reports unless it says otherwise. */
export const USAGE = { input: 70, cacheRead: 30, output: 10 };

export const say = (text: string): Answer => ({ text });
export const call = (name: string, args: unknown, id?: string): Answer => ({
  calls: [{ name, args, id }],
});
export const bash = (command: string, more?: object) => call("bash", { command, ...more });
export const write = (path: string, content: string) => call("write", { path, content });
export const verdict = (result: string, reason = "I read the change.") =>
  call("verdict", { result, reason });
export const together = (...answers: Answer[]): Answer => ({
  calls: answers.flatMap((answer) => answer.calls ?? []),
});
export const fail = (
  status: number,
  message = "The script refuses.",
  more?: { code?: string; headers?: Record<string, string> },
): Answer => ({ failure: { status, message, ...more } });

/** A step that never answers. Put it in a script as it is: `[hang]`. */
export const hang: Answering = () => new Promise(() => {});

/** One step that answers differently each time it is asked, and then stays with the last answer. */
export function inTurn(...steps: Step[]): Answering {
  let asked = 0;
  return (request) => take(steps[Math.min(asked++, steps.length - 1)], request);
}

function take(step: Step | undefined, request: Request) {
  return typeof step === "function" ? step(request) : step;
}

async function follow(scripts: Scripts, request: Request): Promise<Answer> {
  const script = scripts[request.who];
  const answer = await take(Array.isArray(script) ? script[request.step] : script, request);
  return answer ?? (request.who.startsWith("review:") ? verdict("holds") : say("Finished."));
}

function textIn(messages: Message[]) {
  return messages
    .flatMap(({ content }) => (Array.isArray(content) ? content.map((part) => part.text) : content))
    .filter((text) => typeof text === "string")
    .join("\n");
}

function readRequest(body: Body, response: ServerResponse): Request {
  const from = (roles: string[], start = 0) =>
    body.messages.slice(start).filter(({ role }) => roles.includes(role));
  const brief = textIn(from(["user"]).slice(0, 1));
  const title = brief.match(/^# (?<kind>Task|Review) (?<id>\S+?):/)?.groups;
  const afterLastReply = body.messages.findLastIndex(({ role }) => role === "assistant") + 1;
  return {
    who: title ? `${title.kind === "Review" ? "review:" : ""}${title.id}` : "unknown",
    step: from(["assistant"]).length,
    system: textIn(from(["system"])),
    brief,
    news: textIn(from(["user", "tool"], afterLastReply)),
    heard: textIn(from(["user", "tool"])),
    tools: body.tools?.map((tool) => tool.function.name) ?? [],
    body,
    abandoned: () => response.destroyed,
  };
}

/** Why a vendor would refuse these messages, if it would. */
function faultIn(messages: Message[]) {
  const ids = messages.flatMap((message) => message.tool_calls?.map(({ id }) => id) ?? []);
  if (new Set(ids).size < ids.length) return "two calls share an id";
  let waiting: string[] = [];
  for (const { role, tool_calls, tool_call_id = "" } of messages) {
    if (role === "tool") {
      if (!waiting.includes(tool_call_id)) return `the result ${tool_call_id} answers no call`;
      waiting = waiting.filter((id) => id !== tool_call_id);
    } else if (waiting.length > 0) break;
    else waiting = tool_calls?.map(({ id }) => id) ?? [];
  }
  if (waiting.length > 0) return `the call ${waiting[0]} has no result`;
  return messages.at(-1)?.role === "assistant" ? "the last message is a reply" : undefined;
}

function send(response: ServerResponse, { text, calls = [], finish, usage, failure }: Answer) {
  if (failure) {
    const { status, headers, ...error } = failure;
    response.writeHead(status, { "content-type": "application/json", ...headers });
    response.end(JSON.stringify({ error }));
    return;
  }
  const emit = (chunk: object) => response.write(`data: ${JSON.stringify(chunk)}\n\n`);
  const tool_calls = calls.map(({ name, args, id }, index) => ({
    index,
    id: id ?? `call_${index}`,
    type: "function",
    function: { name, arguments: typeof args === "string" ? args : JSON.stringify(args) },
  }));
  response.writeHead(200, { "content-type": "text/event-stream" });
  emit({ choices: [{ index: 0, delta: { role: "assistant", content: text, tool_calls } }] });
  if (finish !== null) {
    const { input, cacheRead, output } = { ...USAGE, ...usage };
    emit({
      choices: [
        {
          index: 0,
          delta: {},
          finish_reason: finish ?? (calls.length > 0 ? "tool_calls" : "stop"),
        },
      ],
      usage: {
        prompt_tokens: input + cacheRead,
        prompt_tokens_details: { cached_tokens: cacheRead },
        completion_tokens: output,
        total_tokens: input + cacheRead + output,
      },
    });
    response.write("data: [DONE]\n\n");
  }
  response.end();
}

/** Past the end of its script, a worker says "Finished." and a reviewer says that the work holds. */
export async function serveModel(scripts: Scripts = {}) {
  const requests: Request[] = [];
  /** Requests that a vendor would refuse, and errors that a script threw. */
  const faults: string[] = [];
  const server = createServer(async (incoming, response) => {
    const body = await json(incoming).catch(() => undefined);
    if (body === undefined) return void response.destroy();
    try {
      const request = readRequest(body as Body, response);
      requests.push(request);
      const fault = faultIn(request.body.messages);
      if (fault) throw new Error(`${request.who}: ${fault}`);
      send(response, await follow(scripts, request));
    } catch (error) {
      faults.push(String(error));
      send(response, fail(400, String(error)));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return {
    name: "compatible/scripted",
    url,
    flags: ["--model", "compatible/scripted", "--base-url", url],
    requests,
    faults,
    of: (who: string) => requests.filter((request) => request.who === who),
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

export type ScriptedModel = Awaited<ReturnType<typeof serveModel>>;
