// A real agent program with a new home and a scripted model. run.mjs makes the namespaces.
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { readdirSync, readFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { LLMock } from "@copilotkit/aimock";
import { onTestFinished } from "vitest";
import { writeFiles } from "../support/checkout.ts";
import { makeMuster } from "../support/muster.ts";
import { binOf } from "./programs.mjs";
import { type AgentName, RECIPES, type SetUp } from "./recipes.ts";

const cache = process.env.AGENT_PROGRAMS;
if (!cache || Object.keys(networkInterfaces()).join() !== "lo") {
  throw new Error("Real agents run only where loopback is all there is. Use npm run test:agents.");
}

/** What each reply reports, under every API's names. */
const USAGE = {
  ...{ prompt_tokens: 100, input_tokens: 100, promptTokenCount: 100 },
  ...{ completion_tokens: 10, output_tokens: 10, candidatesTokenCount: 10 },
};

export interface Request {
  /** A task's id, or `review:<id>`, or `unknown` where there is no brief. */
  who: string;
  /** What the agent has been told since its last reply. */
  news: string;
  /** All that the agent has been told, the results of its calls included. */
  heard: string;
  /** The arguments of each call that it has made, as JSON. */
  calls: string[];
}

export type Reply =
  | { text: string }
  /** Runs through the agent's own shell tool, with `more` added to that tool's arguments. */
  | { command: string; more?: object }
  | { tool: string; args: object }
  | { status: number; message: string; type?: string };

/** Agents retry and send side requests, so a script chooses by content and never by order. */
export type Script = (request: Request) => Reply | Promise<Reply>;

function textIn(messages) {
  return messages
    .filter(({ role }) => role === "user" || role === "tool")
    .flatMap(({ content }) => (Array.isArray(content) ? content.map((part) => part.text) : content))
    .join("\n");
}

function readRequest({ messages }): Request {
  const heard = textIn(messages);
  const title = heard.match(/# (?<kind>Task|Review) (?<id>\S+?):/)?.groups;
  return {
    who: title ? `${title.kind === "Review" ? "review:" : ""}${title.id}` : "unknown",
    news: textIn(messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1)),
    heard,
    calls: messages.flatMap(({ tool_calls }) => tool_calls ?? []).map((c) => c.function.arguments),
  };
}

function toResponse(reply: Reply, agent: AgentName) {
  const call = (name, args) => ({ toolCalls: [{ name, arguments: JSON.stringify(args) }] });
  if ("text" in reply) return { content: reply.text };
  if ("tool" in reply) return call(reply.tool, reply.args);
  if ("status" in reply) {
    const { status, message, type = "invalid_request_error" } = reply;
    return { status, error: { message, type } };
  }
  const { name, args } = RECIPES[agent].shell(reply.command);
  return call(name, { ...args, ...reply.more });
}

async function startModel(agent: AgentName, script: Script, key: string | undefined) {
  const requests: Request[] = [];
  const auth = key === undefined ? undefined : { apiKeys: [key] };
  const mock = new LLMock({ auth, port: 0, host: "127.0.0.1", latency: 0, chunkSize: 4096 });
  mock.on({ predicate: () => true }, async (body) => {
    // A request with no tools asks for a title.
    if (!body.tools?.length) return { content: "A title" };
    const request = readRequest(body);
    requests.push(request);
    return { ...toResponse(await script(request), agent), usage: USAGE };
  });
  const url = await mock.start();
  onTestFinished(() => mock.stop());
  return { url, requests };
}

/** The requests' bodies as they are sent. The mock drops system messages that follow the first. */
export function recordBodies() {
  const bodies: string[] = [];
  const record = ({ request }) => {
    const chunks = [];
    request.on("data", (chunk) => chunks.push(chunk));
    request.on("end", () => bodies.push(Buffer.concat(chunks).toString()));
  };
  subscribe("http.server.request.start", record);
  onTestFinished(() => void unsubscribe("http.server.request.start", record));
  return bodies;
}

/** Every live process in the namespace. */
function processes() {
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        const command = readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ").trim();
        return command ? [{ pid, command }] : [];
      } catch {
        return [];
      }
    });
}

/**
 * `makeMuster`, with this agent on PATH and set up in the home folder as its user would have it.
 * `running()` gives the command line of each process that has started since and is still there.
 * With a `key`, the model takes no other.
 */
export async function makeAgent(
  agent: AgentName,
  script: Script,
  files?: Record<string, string>,
  { recipe = RECIPES[agent], key }: { recipe?: SetUp; key?: string } = {},
) {
  const before = new Set(processes().map(({ pid }) => pid));
  const running = () => processes().flatMap(({ pid, command }) => (before.has(pid) ? [] : command));
  const { url, requests } = await startModel(agent, script, key);
  const muster = makeMuster(files);
  const { env } = muster;
  writeFiles(env.HOME, recipe.files(url));
  Object.assign(env, recipe.env(url, env.HOME), {
    PATH: `${binOf(agent, cache)}:${env.PATH}`,
    SHELL: "/bin/bash",
  });
  return { ...muster, url, requests, running };
}

/** The start of a reviewer's last command, with the key that its prompt gives. */
export const verdictCommand = ({ heard }: Request) =>
  /muster task verdict --key \w+/.exec(heard)?.[0];
