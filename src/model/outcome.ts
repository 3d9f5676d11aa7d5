import type {
  LanguageModelV4StreamPart,
  LanguageModelV4Usage,
  SharedV4ProviderMetadata,
} from "@ai-sdk/provider";
import { failureOf, type Refusal } from "./failure.ts";
import {
  callId,
  callsOf,
  type Extra,
  type Reply,
  type ReplyPart,
  type ToolCall,
  textOf,
} from "./history.ts";
import type { ModelRequest } from "./model.ts";
import type { Tokens } from "./prices.ts";
import type { Recipient } from "./prompt.ts";
import { MAX_PARTS, ReplyTooLong, requireShortReply } from "./reply-limits.ts";
import { CALL_FORM, withThinkingApart, writtenCallsIn } from "./written-parts.ts";

export type Outcome = { reply: Reply } | { failure: Refusal };

const transient = (message: string, advice?: string): Outcome => ({
  failure: { kind: "transient", message, ...(advice !== undefined && { advice }) },
});

const AFTER_EMPTY =
  "Your reply was empty. If you have finished, say so in your final reply. If not, carry on.";
const AFTER_BAD_CALL =
  "Your tool call could not be read, and nothing was done. Make it again as a real tool call, " +
  "with one JSON object for its arguments.";

/** Whether a stream that is over gave a reply that may be kept. */
export function outcomeOf(draft: Draft, from: Recipient, request: ModelRequest): Outcome {
  const { ending, errors, parts } = draft;
  const tooLong = errors.find((error) => error instanceof ReplyTooLong);
  if (tooLong) return { failure: { kind: "fatal", message: tooLong.message } };
  if (errors.length > 0) return { failure: failureOf(errors[0], Date.now()) };
  if (!ending || !isFinished(ending, from)) {
    const reason = ending?.finishReason.raw;
    const advice = reason === "MALFORMED_FUNCTION_CALL" ? AFTER_BAD_CALL : undefined;
    return transient(
      `The reply ended before it was complete${reason ? ` (${reason})` : ""}.`,
      advice,
    );
  }
  const { unified, raw } = ending.finishReason;
  if (raw === "model_context_window_exceeded") {
    return { failure: { kind: "overflow", message: "The reply filled the context window." } };
  }
  const reply: Reply = {
    role: "assistant",
    model: from.name,
    parts: withThinkingApart(
      from.dialect.complete?.(parts, ending.providerMetadata ?? {}) ?? parts,
    ),
  };
  if (unified === "content-filter") {
    const message = `The model or its provider refused to answer: ${refusalOf(ending, reply)}`;
    return { failure: { kind: "fatal", message } };
  }
  // Thinking can use up the whole limit, and the same request would use it up again.
  if (unified === "length" && parts.length > 0) return { reply: { ...reply, cutOff: true } };
  if (callsOf(reply).length > 0) return { reply };
  // A model that believes that it has finished says nothing each time, until it is spoken to.
  if (textOf(reply) === "") return transient("The reply was empty.", AFTER_EMPTY);
  return withWrittenCalls(reply, from, request);
}

function withWrittenCalls(
  reply: Reply,
  from: Recipient,
  { tools, history }: ModelRequest,
): Outcome {
  const names = tools.map(({ name }) => name);
  const written = names.length > 0 ? writtenCallsIn(textOf(reply), names) : undefined;
  if (written === undefined) return { reply };
  if (written.calls.length > MAX_PARTS) {
    return { failure: { kind: "fatal", message: new ReplyTooLong().message } };
  }
  const message = "The model wrote a tool call as text that could not be read.";
  // A vendor that signs its replies refuses a call that it did not make.
  if (!from.dialect.takesWrittenCalls) return transient(message, AFTER_BAD_CALL);
  if (written.calls.length === 0) {
    return transient(
      `${message} Check that tool calls are turned on in its server.`,
      `${AFTER_BAD_CALL} Or write it in exactly this form:\n${CALL_FORM}`,
    );
  }
  const calls = written.calls.map(
    (call, index): ToolCall => ({
      type: "call",
      id: callId(history.length, index),
      providerId: "",
      ...call,
    }),
  );
  const thinking = reply.parts.filter(({ type }) => type === "reasoning");
  return {
    reply: { ...reply, parts: [...thinking, { type: "text", text: written.text }, ...calls] },
  };
}

function isFinished({ finishReason: { unified, raw } }: Ending, from: Recipient): boolean {
  if (unified === "error" || unified === "interrupted") return false;
  // The second is how DeepSeek says that it gave up midway.
  if (raw === "pause_turn" || raw === "insufficient_system_resource") return false;
  return raw !== undefined || !(unified === "other" || from.dialect.needsStatedEnding);
}

function refusalOf({ finishReason, providerMetadata }: Ending, reply: Reply): string {
  const details = providerMetadata?.anthropic?.stopDetails as Record<string, string> | undefined;
  const reasons = [finishReason.raw, details?.category, details?.explanation ?? textOf(reply)];
  return reasons.filter(Boolean).join(", ") || "it gave no reason";
}

type Ending = Extract<LanguageModelV4StreamPart, { type: "finish" }>;
type Prose = Exclude<ReplyPart, ToolCall>;

/** A reply while its stream arrives. */
export class Draft {
  readonly parts: ReplyPart[] = [];
  readonly errors: unknown[] = [];
  ending: Ending | undefined;
  tokens: Tokens | undefined;
  readonly #openProse = new Map<string, Prose>();
  readonly #openCalls = new Map<string, ToolCall>();
  readonly #position: number;
  #calls = 0;
  #characters = 0;

  /** `position` is the reply's index in its history. */
  constructor(position: number) {
    this.#position = position;
  }

  /** Throws once the reply is too long. */
  add(event: LanguageModelV4StreamPart): void {
    this.#characters += this.#charactersAddedBy(event);
    requireShortReply(this.#characters, this.parts.length);
    switch (event.type) {
      case "text-start":
      case "text-delta":
      case "text-end":
      case "reasoning-start":
      case "reasoning-delta":
      case "reasoning-end": {
        const type = event.type.startsWith("text") ? "text" : "reasoning";
        // Ids are used again once a block has ended.
        if (event.type.endsWith("start")) this.#openProse.delete(`${type} ${event.id}`);
        const part = this.#prose(type, event.id);
        if ("delta" in event) part.text += event.delta;
        keepExtra(part, event.providerMetadata);
        break;
      }
      case "tool-input-start":
        this.#startCall(event.id, event.toolName);
        break;
      case "tool-input-delta": {
        const call = this.#openCalls.get(event.id);
        if (call) call.input += event.delta;
        break;
      }
      case "tool-call": {
        const { toolCallId, toolName, input } = event;
        const call = this.#openCalls.get(toolCallId) ?? this.#startCall(toolCallId, toolName);
        this.#openCalls.delete(toolCallId);
        // OpenRouter's package puts `{}` in place of arguments that are not JSON.
        if (input !== "{}" || call.input.trim() === "") call.input = input.trim() ? input : "{}";
        keepExtra(call, event.providerMetadata);
        break;
      }
      case "custom":
        if (event.kind === "anthropic.message_start") {
          this.tokens = tokensAtStart(event.providerMetadata);
        }
        break;
      case "finish":
        this.ending = event;
        this.tokens = tokensIn(event.usage) ?? this.tokens;
        break;
      case "error":
        this.errors.push(event.error);
    }
  }

  #charactersAddedBy(event: LanguageModelV4StreamPart): number {
    if (event.type !== "tool-call") return "delta" in event ? event.delta.length : 0;
    return event.input.length - (this.#openCalls.get(event.toolCallId)?.input.length ?? 0);
  }

  #prose(type: Prose["type"], id: string): Prose {
    const open = this.#openProse.get(`${type} ${id}`);
    if (open) return open;
    const part: Prose = { type, text: "" };
    this.#openProse.set(`${type} ${id}`, part);
    this.parts.push(part);
    return part;
  }

  #startCall(providerId: string, name: string): ToolCall {
    const id = callId(this.#position, this.#calls++);
    const call: ToolCall = { type: "call", id, providerId, name, input: "" };
    this.#openCalls.set(providerId, call);
    this.parts.push(call);
    return call;
  }
}

/** Later fields win: the copy of a signature at the start of a block can be partial. */
function keepExtra(part: ReplyPart, metadata: SharedV4ProviderMetadata | undefined): void {
  for (const [provider, fields] of Object.entries((metadata ?? {}) as Extra)) {
    part.extra = { ...part.extra, [provider]: { ...part.extra?.[provider], ...fields } };
  }
}

function tokensIn({ inputTokens, outputTokens }: LanguageModelV4Usage): Tokens | undefined {
  const { total, noCache, cacheRead = 0, cacheWrite = 0 } = inputTokens;
  if (total === undefined && outputTokens.total === undefined) return undefined;
  const input = Math.max(0, noCache ?? (total ?? 0) - cacheRead - cacheWrite);
  return { input, output: outputTokens.total ?? 0, cacheRead, cacheWrite };
}

/** Anthropic counts the prompt before it replies, so a stream that breaks has a known cost. */
function tokensAtStart(metadata: SharedV4ProviderMetadata | undefined): Tokens {
  const usage = (metadata?.anthropic?.usage ?? {}) as Record<string, number | null>;
  return {
    input: usage.input_tokens ?? 0,
    output: usage.output_tokens ?? 0,
    cacheRead: usage.cache_read_input_tokens ?? 0,
    cacheWrite: usage.cache_creation_input_tokens ?? 0,
  };
}
