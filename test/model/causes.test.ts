// Each row is an error in a provider's own words, from its docs or from its users' reports.
import { expect, test } from "vitest";
import { CHAT, CLAUDE, GEMINI, GPT, OLLAMA, ROUTER } from "./models.ts";
import { http, serve } from "./wire.ts";

const invalid = (message) => ({ type: "invalid_request_error", message });
const exhausted = (message) => ({ code: 429, status: "RESOURCE_EXHAUSTED", message });
const QUOTA = "You exceeded your current quota, please check your plan and billing details.";
const FREE_TIER = "Quota exceeded for metric: generate_content_free_tier_requests, limit:";

const ERRORS = {
  auth: [
    [CLAUDE, 400, invalid("You have reached your specified API usage limits.")],
    [CLAUDE, 400, invalid("Your credit balance is too low")],
    [CLAUDE, 401, { type: "authentication_error", message: "invalid x-api-key" }],
    [CLAUDE, 402, { type: "billing_error" }],
    [CLAUDE, 403, { type: "permission_error" }],
    [
      CLAUDE,
      429,
      { type: "rate_limit_error", details: { error_code: "enforced_spend_limit_reached" } },
    ],
    [GPT, 429, { type: "insufficient_quota", message: QUOTA }],
    [GPT, 429, { code: "insufficient_quota" }],
    [GPT, 429, { code: "credit_balance_exhausted" }],
    [GPT, 429, { code: "organization_usage_limit_exceeded" }],
    [GPT, 429, { code: "project_spend_limit_exceeded" }],
    [
      GEMINI,
      400,
      { code: 400, status: "INVALID_ARGUMENT", details: [{ reason: "API_KEY_INVALID" }] },
    ],
    [GEMINI, 429, exhausted("Your prepayment credits are depleted.")],
    [GEMINI, 429, { ...exhausted(`${QUOTA} ${FREE_TIER} 0`), details: [{ retryDelay: "34s" }] }],
    [ROUTER, 200, { code: 402 }],
    [ROUTER, 402, { code: 402, metadata: { reason: "weight_exceeds_budget" } }],
    [ROUTER, 403, { code: 403, message: "Budget limit exceeded" }],
    [CHAT, 402, { message: "Insufficient Balance" }],
  ],
  "rate-limit": [
    [
      CLAUDE,
      429,
      { type: "rate_limit_error", message: "Reduce the prompt length, or try again later." },
    ],
    [GPT, 429, { code: "rate_limit_exceeded" }],
    [GEMINI, 429, exhausted(`${QUOTA} ${FREE_TIER} 10`)],
    [ROUTER, 402, { code: 402, metadata: { reason: "in_flight_budget_exhausted" } }],
    [CHAT, 200, { code: 429 }],
    [CHAT, 429, { message: "Too many tokens, please wait before trying again." }],
  ],
  overflow: [
    [CLAUDE, 400, invalid("prompt is too long: 214850 tokens > 200000 maximum"), 200_000],
    [
      CLAUDE,
      400,
      invalid("input length and `max_tokens` exceed context limit: 188240 + 21333 > 200000"),
    ],
    [CLAUDE, 400, invalid("The block is bound to a different conversation")],
    [CLAUDE, 413, { type: "request_too_large" }],
    [GPT, 400, { code: "context_length_exceeded" }],
    [GPT, 404, { message: "Items are not persisted when `store` is set to false" }],
    [
      GPT,
      429,
      {
        code: "rate_limit_exceeded",
        message: "Request too large for gpt-4o on tokens per min (TPM)",
      },
    ],
    [GEMINI, 400, { code: 400, message: "Function call is missing a thought_signature" }],
    [
      GEMINI,
      400,
      {
        code: 400,
        message:
          "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)",
      },
      1_048_575,
    ],
    [
      ROUTER,
      400,
      { code: 400, message: "This endpoint's maximum context length is 8192 tokens." },
      8192,
    ],
    [
      ROUTER,
      400,
      {
        code: 400,
        message: "Input length 12210 exceeds the maximum allowed input length of 10000 tokens.",
      },
      10_000,
    ],
    [OLLAMA, 400, { message: "prompt too long; exceeded max context length by 2210 tokens" }],
    // llama.cpp, now and before it had a code.
    [CHAT, 400, { type: "exceed_context_size_error", n_prompt_tokens: 9000, n_ctx: 4096 }, 4096],
    [CHAT, 500, { message: "the request exceeds the available context size, try increasing it" }],
    // vLLM.
    [CHAT, 400, { message: "This model's maximum context length is 65536 tokens" }, 65_536],
    [
      CHAT,
      400,
      { message: "The prompt (length 9000) is longer than the maximum model length of 8192." },
      8192,
    ],
    // LM Studio.
    [CHAT, 400, { message: "the model is loaded with context length of only 4096 tokens" }, 4096],
    [
      CHAT,
      400,
      { message: "tokens to keep from the initial prompt is greater than the context length" },
    ],
    // xAI, Groq, Together, Mistral, Kimi, MiniMax, Z.ai and GitHub Copilot.
    [
      CHAT,
      400,
      {
        message:
          "This model's maximum prompt length is 131072 but the request contains 537812 tokens",
      },
      131_072,
    ],
    [CHAT, 400, { message: "Please reduce the length of the messages or completion" }],
    [
      CHAT,
      400,
      {
        message:
          "The input (516368 tokens) is longer than the model's context length (262144 tokens).",
      },
      262_144,
    ],
    [
      CHAT,
      400,
      {
        message:
          "Prompt contains 150000 tokens, too large for model with 128000 maximum context length",
      },
      128_000,
    ],
    [
      CHAT,
      400,
      { message: "Your request exceeded model token limit: 131072 (requested: 200000)" },
      131_072,
    ],
    [CHAT, 400, { message: "invalid params, context window exceeds limit" }],
    [
      CHAT,
      400,
      { message: "Input length (265330) exceeds model's maximum context length (262144)." },
      262_144,
    ],
    [CHAT, 400, { code: "1261", message: "Prompt exceeds max length" }],
    [CHAT, 400, { message: "prompt token count of 9000 exceeds the limit of 8192" }, 8192],
  ],
  "unknown-model": [
    [CLAUDE, 404, { type: "not_found_error", message: "model: claude-x" }],
    [GPT, 400, { code: "model_not_found" }],
    [GEMINI, 404, { code: 404, message: "models/x is not found" }],
    [ROUTER, 400, { code: 400, message: "x/y is not a valid model ID" }],
    [OLLAMA, 404, { message: 'model "qwen3" not found, try pulling it first' }],
  ],
  transient: [
    [CLAUDE, 409, { type: "conflict_error" }],
    [CLAUDE, 500, { type: "api_error" }],
    [CLAUDE, 529, { type: "overloaded_error" }],
    [ROUTER, 200, { code: 502 }],
    [ROUTER, 408, { code: 408 }],
    [ROUTER, 503, { code: 503 }],
    [
      OLLAMA,
      500,
      {
        message:
          "context deadline exceeded (Client.Timeout or context cancellation while reading body)",
      },
    ],
    [CHAT, 503, { type: "unavailable_error", message: "Loading model" }],
  ],
  fatal: [
    [CLAUDE, 400, invalid("messages.2: `tool_use` ids were found without `tool_result` blocks")],
    // Words that only quote a code are not that code.
    [CLAUDE, 400, invalid("Unknown field: insufficient_quota")],
    [GPT, 400, { message: "No tool output found for function call call_1" }],
    [ROUTER, 403, { code: 403, message: "This model requires moderation" }],
    [CHAT, 400, { message: '"auto" tool choice requires --enable-auto-tool-choice' }],
  ],
};

test.each(Object.entries(ERRORS).flatMap(([kind, rows]) => rows.map((row) => [kind, ...row])))(
  "it is %s when %s answers %i with %j",
  async (kind, name, status, fields, window = undefined) => {
    const error = { message: "No.", ...fields };
    const { call, model } = await serve(name, [http(status, { type: "error", error })]);
    const { failure } = await call();
    expect(failure).toMatchObject({ kind, message: expect.stringContaining(error.message) });
    if (typeof window === "number") expect(model.contextTokens).toBe(window);
  },
);
