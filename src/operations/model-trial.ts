// One real request, for `doctor`: whether a model answers, calls tools, and has room for an agent.
import { jsonOf } from "../json.ts";
import { callsOf, type Reply, type ToolSpec, textOf } from "../model/history.ts";
import type { Failure, Model, ModelResult } from "../model/model.ts";
import { keyVariableOf, providerOf } from "../model/providers.ts";
import { firstLine } from "../text.ts";

interface Trial {
  status: "ok" | "warn" | "fail";
  text: string;
}

/** Enough for a local server to load a large model. */
const PATIENCE_MS = 60_000;
/** A worker's first request is about 2,000 tokens, before any rules or files. */
const WINDOW = { least: 4096, ample: 32_000 };

const TOOL: ToolSpec = {
  name: "echo",
  description: "Print a word.",
  input: { type: "object", properties: { word: { type: "string" } }, required: ["word"] },
};

/** What the owner of a server can do about it. A vendor's models can only be swapped. */
const REMEDIES = {
  ollama: {
    tools: "Choose a model for which `ollama show` lists tools.",
    window: "Start Ollama with OLLAMA_CONTEXT_LENGTH=65536.",
    name: "`ollama list` shows what it has, and `ollama pull` gets more.",
  },
  compatible: {
    tools:
      "Start llama.cpp with --jinja and a template that knows tools, or vLLM with " +
      "--enable-auto-tool-choice and --tool-call-parser. The model must be trained for tools.",
    window: "Raise it: --ctx-size for llama.cpp, or --max-model-len for vLLM.",
    name: "Check the name, and that the base URL ends in the version, such as /v1.",
  },
  vendor: {
    tools: "Choose a model that takes tools.",
    window: "Choose a model with a larger one.",
    name: "Check the name against the provider's list.",
  },
};

function remediesFor({ name }: Model): typeof REMEDIES.vendor {
  const provider = providerOf(name);
  return REMEDIES[provider === "ollama" || provider === "compatible" ? provider : "vendor"];
}

/** Asks once, and does not try again. */
export async function tryModel(model: Model, patienceMs = PATIENCE_MS): Promise<Trial> {
  const signal = AbortSignal.timeout(patienceMs);
  let result: ModelResult;
  try {
    result = await model.call({
      conversation: "doctor",
      system: "You are testing a connection.",
      tools: [TOOL],
      history: [{ role: "user", text: "Call the tool echo with the word ready." }],
      signal,
    });
  } catch (error) {
    if (!signal.aborted) throw error;
    const text = `It gave no whole reply in ${patienceMs / 1000} s. If its server is still loading it, try again.`;
    return { status: "fail", text };
  }
  if ("reply" in result) return judgeReply(model, result.reply);
  const { failure } = result;
  return {
    status: failure.kind === "rate-limit" ? "warn" : "fail",
    text: `It ${explain(model, failure)}\n${failure.message}`,
  };
}

function judgeReply(model: Model, reply: Reply): Trial {
  const [call] = callsOf(reply);
  if (call?.name === TOOL.name && jsonOf(call.input) !== undefined) return judgeWindow(model);
  const said = call ? `${call.name} ${call.input}` : textOf(reply);
  const fault = call ? "made a tool call that cannot be used" : "answered, but made no tool call";
  return {
    status: "fail",
    text: `It ${fault}. ${remediesFor(model).tools}\nIt said: ${firstLine(said, 200)}`,
  };
}

function judgeWindow(model: Model): Trial {
  const tokens = model.contextTokens;
  if (tokens === undefined)
    return { status: "ok", text: "It made a tool call. Its window is not known." };
  const text = `It made a tool call, and has a window of ${tokens.toLocaleString("en")} tokens.`;
  if (tokens >= WINDOW.ample) return { status: "ok", text };
  const { window } = remediesFor(model);
  return tokens < WINDOW.least
    ? { status: "fail", text: `${text} That is too small for an agent. ${window}` }
    : { status: "warn", text: `${text} An agent will soon fill that. ${window}` };
}

function explain(model: Model, { kind, message }: Failure): string {
  const remedies = remediesFor(model);
  // Servers that take no tools say so with a 400 or a 500.
  if ((kind === "fatal" || kind === "transient") && /\btool|function.call/i.test(message))
    return `takes no tool calls. ${remedies.tools}`;
  switch (kind) {
    case "auth":
      return `was refused. Check ${keyVariableOf(model.name)} or your login, and the account's credit.`;
    case "unknown-model":
      return `is not a model that its server has. ${remedies.name}`;
    case "overflow":
      return `has a window too small for one short request. ${remedies.window}`;
    case "rate-limit":
      return "is at a rate limit, so no tool call was tried. A run would wait for it.";
    case "transient":
      return "gave no reply. Check its address and that its server is running, or try again.";
    case "fatal":
      return "refused the request.";
  }
}
