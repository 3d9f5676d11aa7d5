// What differs between the vendors' wires once the AI SDK has done its part.
import type { LanguageModelV4CallOptions, SharedV4ProviderMetadata } from "@ai-sdk/provider";
import type { Extra, Json, ReplyPart } from "./history.ts";
import type { Effort } from "./model.ts";

type Settings = Pick<
  LanguageModelV4CallOptions,
  "reasoning" | "maxOutputTokens" | "providerOptions"
>;

export interface Dialect {
  settings(call: {
    id: string;
    conversation: string;
    effort?: Effort;
    windowTokens?: number;
  }): Settings;
  /** Whether a call that the model wrote as text can go back as a call. */
  takesWrittenCalls?: boolean;
  /** Whether a tool result can hold an image. If not, a user message after it does. */
  imagesInResults?: boolean;
  /** Put on a message to cache the prompt up to there. */
  cacheMark?: Extra;
  /** Its package takes a stream that merely stops for a finished one. */
  needsStatedEnding?: boolean;
  /** Adds to a reply what is only known at the end of its stream. */
  complete?(parts: ReplyPart[], ending: SharedV4ProviderMetadata): ReplyPart[];
  /** Fields for a whole reply, when it is sent back. */
  replyOptions?(parts: ReplyPart[], id: string): Extra | undefined;
}

/** Models that refuse an effort. The provider packages fit the level to the others. */
const TAKES_NO_EFFORT = [
  /claude-(3|(haiku|sonnet)-4[-.][05]|opus-4[-.][01]|\w+-4([-@]\d{8}|$))/,
  /(^|\/)(gpt-[34]|chatgpt-)/,
  /(^|\/)(gemini-(1|2\.0)|gemma-?[123])/,
];

export function takesEffort(id: string): boolean {
  return !TAKES_NO_EFFORT.some((pattern) => pattern.test(id));
}

const isAboveHigh = (effort?: Effort): boolean => effort === "xhigh" || effort === "max";
const outputLimit = (effort?: Effort): number => (isAboveHigh(effort) ? 64_000 : 32_000);
const CACHED = { cacheControl: { type: "ephemeral" } };

const anthropic: Dialect = {
  // The only wire that demands an output limit. Thinking counts against it.
  settings: ({ effort }) => ({
    reasoning: effort,
    maxOutputTokens: outputLimit(effort),
  }),
  imagesInResults: true,
  cacheMark: { anthropic: CACHED },
};

const responses: Dialect = {
  settings: ({ effort, conversation }) => ({
    reasoning: effort,
    providerOptions: {
      // Summaries are refused to organisations that OpenAI has not verified.
      openai: { store: false, reasoningSummary: null, promptCacheKey: conversation.slice(-64) },
    },
  }),
  imagesInResults: true,
};

const gemini: Dialect = {
  settings: ({ effort }) => ({ reasoning: effort }),
  imagesInResults: true,
};

interface ReasoningDetail extends Record<string, Json | undefined> {
  type: string;
  format?: string | null;
  signature?: string | null;
}

/**
 * Claude and Gemini refuse thinking without a signature, and the package prints when it sees any.
 */
function canGoBack({ type, format, signature }: ReasoningDetail): boolean {
  const needsSignature = !format || /^(anthropic|google)-/.test(format);
  return type !== "reasoning.text" || !needsSignature || Boolean(signature);
}

const openRouter: Dialect = {
  settings: ({ id, effort, windowTokens = Infinity }) => ({
    // With no limit, each request reserves credit for the longest reply that the model can give.
    maxOutputTokens: Math.min(outputLimit(effort), Math.floor(windowTokens / 5)),
    providerOptions: {
      openrouter: {
        usage: { include: true },
        ...(effort && { reasoning: { effort: effort === "max" ? "xhigh" : effort } }),
        ...(id.includes("anthropic/") && CACHED),
      },
    },
  }),
  needsStatedEnding: true,
  takesWrittenCalls: true,
  // The parts carry copies of the details, some of them partial. The whole list is kept once.
  complete(parts, ending) {
    const details = (ending.openrouter?.reasoning_details ?? []) as ReasoningDetail[];
    const extra = { openrouter: { reasoning_details: details.filter(canGoBack) } };
    const rest = parts.filter(({ type }) => type !== "reasoning");
    return [
      ...(details.length > 0 ? [{ type: "reasoning" as const, text: thinking(parts), extra }] : []),
      ...rest.map(({ extra: _copy, ...part }) => part),
    ];
  },
};

const chat: Dialect = {
  settings: ({ effort }) => ({ reasoning: effort }),
  takesWrittenCalls: true,
  // `ending.chat` comes from chat-quirks.ts.
  complete(parts, ending) {
    const { reasoningField, thoughtSignature } = ending.chat ?? {};
    const firstCall = parts.find(({ type }) => type === "call");
    return parts.map((part) => {
      if (part.type === "reasoning" && typeof reasoningField === "string") {
        return { ...part, extra: { chat: { reasoningField } } };
      }
      return part === firstCall && typeof thoughtSignature === "string"
        ? { extra: { google: { thoughtSignature } }, ...part }
        : part;
    });
  },
  replyOptions(parts, id) {
    if (parts.some(({ extra }) => extra?.chat?.reasoningField === "reasoning")) {
      return { openaiCompatible: { reasoning: thinking(parts), reasoning_content: undefined } };
    }
    // DeepSeek wants the field on every reply, even when it is empty.
    return /deepseek/i.test(id)
      ? { openaiCompatible: { reasoning_content: thinking(parts) } }
      : undefined;
  },
};

const ollama: Dialect = {
  ...chat,
  settings: ({ effort }) => ({ reasoning: isAboveHigh(effort) ? "high" : effort }),
};

/** Bedrock's own wire. Its package knows which models take an effort, and in which field. */
const converse: Dialect = { settings: ({ effort }) => ({ reasoning: effort }) };

function thinking(parts: ReplyPart[]): string {
  return parts.map((part) => (part.type === "reasoning" ? part.text : "")).join("");
}

const BY_PROVIDER: readonly (readonly [RegExp, Dialect])[] = [
  [/anthropic/, anthropic],
  [/^(openai|azure)\.responses/, responses],
  [/^google/, gemini],
  [/^openrouter/, openRouter],
  [/^ollama/, ollama],
  [/^amazon-bedrock/, converse],
];

/** `provider` is what an AI SDK model calls its own, such as `openai.responses`. */
export function dialectOf(provider: string): Dialect {
  return BY_PROVIDER.find(([pattern]) => pattern.test(provider))?.[1] ?? chat;
}
