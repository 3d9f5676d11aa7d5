// Turns a history into the AI SDK's prompt. What an entry becomes never depends on a later one,
// apart from cache marks: vendors cache by prefix, and Anthropic binds signatures to it.

import { createHash } from "node:crypto";
import type {
  LanguageModelV4FilePart,
  LanguageModelV4Message,
  LanguageModelV4ToolResultOutput,
} from "@ai-sdk/provider";
import { isRecord, jsonOf } from "../json.ts";
import type { Dialect } from "./dialects.ts";
import {
  callsOf,
  type Entry,
  type Extra,
  type History,
  type Image,
  imagesOf,
  type Reply,
  type ReplyPart,
  type Told,
  type ToolCall,
  type ToolResult,
} from "./history.ts";
import type { Omissions } from "./omissions.ts";

/** The model that a prompt is for. */
export interface Recipient {
  name: string;
  id: string;
  dialect: Dialect;
  specification: "v3" | "v4";
  omissions: Omissions;
}

type Message = LanguageModelV4Message;
type UserParts = Extract<Message, { role: "user" }>["content"];
type WireCall = { toolCallId: string; toolName: string };
type WireCalls = Map<string, WireCall>;

/** Vendors refuse empty text. */
const orNothing = (text: string): string => (text.trim() === "" ? "(nothing)" : text);

/** One history's messages. A history only grows, so each entry is converted once. */
export class Prompt {
  readonly #history: History;
  readonly #to: Recipient;
  readonly #messages: Message[] = [];
  readonly #calls: WireCalls = new Map();
  readonly #takenIds = new Set<string>();
  /** Nothing may come between the results of one reply, so their images wait. */
  readonly #waitingImages: Message[] = [];
  #converted = 0;

  constructor(history: History, to: Recipient) {
    this.#history = history;
    this.#to = to;
  }

  messages(system: string): Message[] {
    for (const entry of this.#history.slice(this.#converted)) {
      this.#add(entry);
      this.#converted += 1;
    }
    const opening: Message[] = system.trim() ? [{ role: "system", content: system }] : [];
    const messages = opening.concat(this.#messages, this.#waitingImages);
    const { cacheMark } = this.#to.dialect;
    return cacheMark ? markCache(messages, cacheMark) : messages;
  }

  #add(entry: Entry): void {
    if (entry.role !== "tool") this.#messages.push(...this.#waitingImages.splice(0));
    const [last, message] = [this.#messages.at(-1), this.#messageOf(entry)];
    // Gemini takes the results of one reply only as one turn.
    if (last?.role === "tool" && message.role === "tool") last.content.push(...message.content);
    else if (last?.role === "user" && message.role === "user" && "attached" in entry)
      joinTurns(last.content, message.content);
    else this.#messages.push(message);
  }

  #messageOf(entry: Entry): Message {
    switch (entry.role) {
      case "user":
        return toldMessage(entry, this.#to);
      case "assistant":
        for (const call of callsOf(entry)) this.#nameCall(call, entry);
        return replyMessage(entry, this.#calls, this.#to);
      case "tool":
        return this.#resultMessage(entry, wireCall(this.#calls, entry.callId));
    }
  }

  #resultMessage(result: ToolResult, call: WireCall): Message {
    const to = this.#to;
    const imagesInResults = to.dialect.imagesInResults && to.specification === "v4";
    const image =
      result.image && !whyUnseen(result.image, to) ? imagePart(result.image, to) : undefined;
    if (image && !imagesInResults) {
      const text = `The image from call ${call.toolCallId}:`;
      this.#waitingImages.push({ role: "user", content: [{ type: "text", text }, image] });
    }
    const output = outputOf(result, imagesInResults ? image : undefined, to);
    return { role: "tool", content: [{ type: "tool-result", ...call, output }] };
  }

  /**
   * A call keeps its provider's id where that is safe, since reasoning can refer to it.
   * Otherwise it gets nine letters and digits, which is the one form that every vendor takes.
   */
  #nameCall({ id, providerId, name }: ToolCall, reply: Reply): void {
    const keeps = reply.model === this.#to.name && /^[\w-]{1,40}$/.test(providerId);
    let toolCallId = keeps ? providerId : digest(id);
    while (this.#takenIds.has(toolCallId)) toolCallId = digest(toolCallId + id);
    this.#takenIds.add(toolCallId);
    // A model can invent a name that its own vendor refuses to be sent.
    const toolName = name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";
    this.#calls.set(id, { toolCallId, toolName });
  }
}

function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 9);
}

function wireCall(calls: WireCalls, id: string): WireCall {
  const call = calls.get(id);
  if (!call) throw new Error(`The history holds a result for ${id}, and no such call.`);
  return call;
}

/**
 * Attached files go in the turn that they came with, since some chat templates refuse two from the
 * user in a row. Texts are joined, since a server that takes no images may take no list of parts.
 */
function joinTurns(turn: UserParts, more: UserParts): void {
  for (const part of more) {
    const last = turn.at(-1);
    if (last?.type === "text" && part.type === "text") last.text += `\n\n${part.text}`;
    else turn.push(part);
  }
}

function toldMessage(told: Told, to: Recipient): Message {
  const images = imagesOf(told);
  const reasons = new Set(images.map((image) => whyUnseen(image, to)));
  const text = orNothing(told.text + [...reasons].join(""));
  const seen = images.filter((image) => !whyUnseen(image, to));
  return {
    role: "user",
    content: [{ type: "text", text }, ...seen.map((image) => imagePart(image, to))],
  };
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
  if (reply.model === to.name) {
    return whole.map((part) => ("inTags" in part ? { type: "text", text: part.text } : part));
  }
  return whole.filter(({ type }) => type !== "reasoning").map(({ extra: _, ...part }) => part);
}

/** Vendors take only an object, so anything else goes back inside one. */
function argumentsOf({ input }: ToolCall): unknown {
  const value = jsonOf(input);
  return isRecord(value) ? value : { invalid_arguments: input };
}

function outputOf(
  result: ToolResult,
  image: LanguageModelV4FilePart | undefined,
  to: Recipient,
): LanguageModelV4ToolResultOutput {
  const text = orNothing(result.text + whyUnseen(result.image, to));
  if (image) return { type: "content", value: [{ type: "text", text }, image] };
  return { type: result.isError ? "error-text" : "text", value: text };
}

/** Empty unless it is an image that is left out. */
function whyUnseen(image: Image | undefined, { omissions }: Recipient): string {
  if (image === undefined) return "";
  if (omissions.allImages) return "\n(This model cannot be shown images.)";
  return omissions.images.has(image.base64)
    ? "\n(Your provider refused this image. Go on without it.)"
    : "";
}

function imagePart({ mediaType, base64 }: Image, to: Recipient): LanguageModelV4FilePart {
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
