// Turns a history into the AI SDK's prompt. What an entry becomes never depends on a later one,
// apart from cache marks: vendors cache by prefix, and Anthropic binds signatures to it.
import { createHash } from "node:crypto";
import type {
  LanguageModelV4FilePart,
  LanguageModelV4Message,
  LanguageModelV4ToolResultOutput,
} from "@ai-sdk/provider";
import type { Dialect } from "./dialects.ts";
import type { Extra, History, Reply, ReplyPart, ToolCall, ToolResult } from "./history.ts";

/** The model that a prompt is for. */
export interface Recipient {
  name: string;
  id: string;
  dialect: Dialect;
  specification: "v3" | "v4";
  seesImages: boolean;
}

type Message = LanguageModelV4Message;
type WireCalls = Map<string, { toolCallId: string; toolName: string }>;

/** Vendors refuse empty text. */
const orNothing = (text: string): string => (text.trim() === "" ? "(nothing)" : text);

export function promptOf(system: string, history: History, to: Recipient): Message[] {
  const calls = wireCallsOf(history, to);
  const messages: Message[] = system.trim() ? [{ role: "system", content: system }] : [];
  const imagesInResults = to.dialect.imagesInResults && to.specification === "v4";
  let waitingImages: Message[] = [];
  for (const [index, entry] of history.entries()) {
    if (entry.role === "user") {
      messages.push({ role: "user", content: [{ type: "text", text: orNothing(entry.text) }] });
    } else if (entry.role === "assistant") {
      messages.push(replyMessage(entry, calls, to));
    } else {
      const call = wireCall(calls, entry.callId);
      const image = entry.image && to.seesImages ? imagePart(entry.image, to) : undefined;
      const output = outputOf(entry, imagesInResults ? image : undefined, to);
      messages.push({ role: "tool", content: [{ type: "tool-result", ...call, output }] });
      if (image && !imagesInResults) {
        const text = `The image from call ${call.toolCallId}:`;
        waitingImages.push({ role: "user", content: [{ type: "text", text }, image] });
      }
      // Nothing may come between the results of one reply.
      if (history[index + 1]?.role !== "tool") {
        messages.push(...waitingImages);
        waitingImages = [];
      }
    }
  }
  return to.dialect.cacheMark ? markCache(messages, to.dialect.cacheMark) : messages;
}

/**
 * A call keeps its provider's id where that is safe, since reasoning can refer to it.
 * Otherwise it gets nine letters and digits, which is the one form that every vendor takes.
 */
function wireCallsOf(history: History, to: Recipient): WireCalls {
  const calls: WireCalls = new Map();
  const taken = new Set<string>();
  for (const entry of history) {
    if (entry.role !== "assistant") continue;
    for (const part of entry.parts) {
      if (part.type !== "call") continue;
      const keeps = entry.model === to.name && /^[\w-]{1,40}$/.test(part.providerId);
      let toolCallId = keeps ? part.providerId : digest(part.id);
      while (taken.has(toolCallId)) toolCallId = digest(toolCallId + part.id);
      taken.add(toolCallId);
      // A model can invent a name that its own vendor refuses to be sent.
      const toolName = part.name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";
      calls.set(part.id, { toolCallId, toolName });
    }
  }
  return calls;
}

function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 9);
}

function wireCall(calls: WireCalls, id: string): { toolCallId: string; toolName: string } {
  const call = calls.get(id);
  if (!call) throw new Error(`The history holds a result for ${id}, and no such call.`);
  return call;
}

function replyMessage(reply: Reply, calls: WireCalls, to: Recipient): Message {
  const parts = partsToSend(reply, to);
  return {
    role: "assistant",
    providerOptions: to.dialect.replyOptions?.(parts, to.id),
    content: parts.map((part) =>
      part.type === "call"
        ? {
            type: "tool-call",
            ...wireCall(calls, part.id),
            input: argumentsOf(part),
            providerOptions: part.extra,
          }
        : { type: part.type, text: part.text, providerOptions: part.extra },
    ),
  };
}

function partsToSend(reply: Reply, to: Recipient): ReplyPart[] {
  const said = reply.parts.filter((part) => part.type !== "text" || part.text.trim() !== "");
  // Reasoning that led to nothing, as when the output limit ends it, is refused.
  const whole = said.slice(0, said.findLastIndex(({ type }) => type !== "reasoning") + 1);
  if (whole.length === 0) return [{ type: "text", text: orNothing("") }];
  if (reply.model === to.name) return whole;
  return whole.filter(({ type }) => type !== "reasoning").map(({ extra: _, ...part }) => part);
}

/** Vendors take only an object, so anything else goes back inside one. */
function argumentsOf({ input }: ToolCall): unknown {
  try {
    const value: unknown = JSON.parse(input);
    if (typeof value === "object" && value !== null && !Array.isArray(value)) return value;
  } catch {
    // The call's result has told the model what was wrong.
  }
  return { invalid_arguments: input };
}

function outputOf(
  result: ToolResult,
  image: LanguageModelV4FilePart | undefined,
  to: Recipient,
): LanguageModelV4ToolResultOutput {
  const unseen = result.image && !to.seesImages ? "\n(This model cannot be shown images.)" : "";
  const text = orNothing(result.text + unseen);
  if (image) return { type: "content", value: [{ type: "text", text }, image] };
  return { type: result.isError ? "error-text" : "text", value: text };
}

function imagePart(
  { mediaType, base64 }: NonNullable<ToolResult["image"]>,
  to: Recipient,
): LanguageModelV4FilePart {
  // Of all that Muster sends, only a file's data differs between the two specifications.
  const data = to.specification === "v4" ? { type: "data", data: base64 } : base64;
  return { type: "file", mediaType, data } as LanguageModelV4FilePart;
}

/**
 * Marks the system prompt, which agents share, and the end. Also marks where the last request
 * ended, because Anthropic looks back only 20 blocks from a mark.
 */
function markCache(messages: Message[], providerOptions: Extra): Message[] {
  const lastReply = messages.findLastIndex(({ role }) => role === "assistant");
  const marked = [0, lastReply - 1, messages.length - 1];
  return messages.map((message, index) =>
    marked.includes(index) ? { ...message, providerOptions } : message,
  );
}
