// One model of each provider.
import { chat, chatCall, functionCall, gemini, messages, responses, toolBlock } from "./streams.ts";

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
