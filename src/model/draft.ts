import type {
  LanguageModelV4StreamPart,
  LanguageModelV4Usage,
  SharedV4ProviderMetadata,
} from "@ai-sdk/provider";
import type { Extra, ReplyPart, ToolCall } from "./history.ts";
import type { Tokens } from "./prices.ts";

export type Ending = Extract<LanguageModelV4StreamPart, { type: "finish" }>;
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

  /** `position` is the reply's index in its history. */
  constructor(position: number) {
    this.#position = position;
  }

  add(event: LanguageModelV4StreamPart): void {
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

  #prose(type: Prose["type"], id: string): Prose {
    const open = this.#openProse.get(`${type} ${id}`);
    if (open) return open;
    const part: Prose = { type, text: "" };
    this.#openProse.set(`${type} ${id}`, part);
    this.parts.push(part);
    return part;
  }

  #startCall(providerId: string, name: string): ToolCall {
    const id = `c${this.#position}_${this.#calls++}`;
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
