import { describe, expect, test, vi } from "vitest";
import { CHAT, CLAUDE, GEMINI, GPT, MODELS, OLLAMA, ONE_CALL, ROUTER } from "./models.ts";
import { chat, gemini, messages, responses, textBlock } from "./streams.ts";
import { frames, http, KEY, serve } from "./wire.ts";

const failureFrom = async (name, answer, options) =>
  (await (await serve(name, [answer], options)).call()).failure;
const open = (response) => response.writeHead(200, { "content-type": "text/event-stream" });

test.each([
  [
    CLAUDE,
    400,
    "fatal",
    {
      type: "invalid_request_error",
      message:
        "messages.2: `tool_use` ids were found without `tool_result` blocks immediately after",
    },
  ],
  [
    CLAUDE,
    400,
    "overflow",
    { type: "invalid_request_error", message: "prompt is too long: 9 tokens > 8 maximum" },
  ],
  [
    CLAUDE,
    400,
    "overflow",
    { type: "invalid_request_error", message: "The block is bound to a different conversation" },
  ],
  [
    CLAUDE,
    400,
    "auth",
    { type: "invalid_request_error", message: "You have reached your specified API usage limits." },
  ],
  [
    CLAUDE,
    400,
    "auth",
    { type: "invalid_request_error", message: "Your credit balance is too low" },
  ],
  [CLAUDE, 401, "auth", { type: "authentication_error" }],
  [CLAUDE, 402, "auth", { type: "billing_error" }],
  [CLAUDE, 403, "auth", { type: "permission_error" }],
  [CLAUDE, 404, "unknown-model", { type: "not_found_error", message: "model: claude-x" }],
  [CLAUDE, 409, "transient", { type: "conflict_error" }],
  [CLAUDE, 413, "overflow", { type: "request_too_large" }],
  [CLAUDE, 429, "rate-limit", { type: "rate_limit_error" }],
  [
    CLAUDE,
    429,
    "auth",
    { type: "rate_limit_error", details: { error_code: "enforced_spend_limit_reached" } },
  ],
  [CLAUDE, 400, "overflow", { message: "One of the image dimensions exceed max allowed size" }],
  [CHAT, 400, "overflow", { message: "the model is loaded with context length of only 8 tokens" }],
  [CLAUDE, 500, "transient", { type: "api_error" }],
  [CLAUDE, 529, "transient", { type: "overloaded_error" }],
  [GPT, 429, "rate-limit", { code: "rate_limit_exceeded" }],
  [GPT, 429, "auth", { type: "insufficient_quota" }],
  [GPT, 429, "auth", { code: "insufficient_quota" }],
  [GPT, 429, "auth", { code: "credit_balance_exhausted" }],
  [GPT, 429, "auth", { code: "organization_usage_limit_exceeded" }],
  [GPT, 429, "auth", { code: "project_spend_limit_exceeded" }],
  [GPT, 400, "overflow", { code: "context_length_exceeded" }],
  [GPT, 404, "overflow", { message: "Items are not persisted when `store` is set to false" }],
  [GPT, 400, "unknown-model", { code: "model_not_found" }],
  [GPT, 400, "fatal", { message: "No tool output found for function call call_1" }],
  [
    GEMINI,
    400,
    "auth",
    { code: 400, status: "INVALID_ARGUMENT", details: [{ reason: "API_KEY_INVALID" }] },
  ],
  [GEMINI, 400, "overflow", { code: 400, message: "Function call is missing a thought_signature" }],
  [
    GEMINI,
    400,
    "overflow",
    { code: 400, message: "The input token count (9) exceeds the maximum" },
  ],
  [GEMINI, 404, "unknown-model", { code: 404, message: "models/x is not found" }],
  [
    GEMINI,
    429,
    "rate-limit",
    {
      code: 429,
      message: "You exceeded your current quota, please check your plan and billing details.",
    },
  ],
  [ROUTER, 200, "auth", { code: 402 }],
  [ROUTER, 200, "transient", { code: 502 }],
  [ROUTER, 408, "transient", { code: 408 }],
  [ROUTER, 503, "transient", { code: 503 }],
  [ROUTER, 400, "unknown-model", { code: 400, message: "x/y is not a valid model ID" }],
  [OLLAMA, 404, "unknown-model", { message: 'model "qwen3" not found, try pulling it first' }],
  [CHAT, 400, "overflow", { type: "exceed_context_size_error", n_prompt_tokens: 9, n_ctx: 8 }],
  [CHAT, 400, "overflow", { message: "This model's maximum context length is 8 tokens" }],
  [CHAT, 400, "fatal", { message: '"auto" tool choice requires --enable-auto-tool-choice' }],
  [CHAT, 200, "rate-limit", { code: 429 }],
])("%s with status %i is %s for %j", async (name, status, kind, fields) => {
  const error = { message: "No.", ...fields };
  const failure = await failureFrom(name, http(status, { type: "error", error }));
  expect(failure.kind).toBe(kind);
  expect(failure.message).toContain(error.message);
});

const claudeError = (type) => ({ type: "error", error: { type, message: "No." } });
const claudeStart = messages([textBlock("So")]).slice(0, 3);
const [created] = responses([]);
const [someText] = chat([{ content: "So" }]);

test.each([
  ["an overload at once", "transient", CLAUDE, [claudeError("overloaded_error")]],
  ["an overload midway", "transient", CLAUDE, [...claudeStart, claudeError("overloaded_error")]],
  ["a rate limit midway", "rate-limit", CLAUDE, [...claudeStart, claudeError("rate_limit_error")]],
  [
    "a full window",
    "overflow",
    CLAUDE,
    messages([textBlock("So")], "model_context_window_exceeded"),
  ],
  ["a paused turn", "transient", CLAUDE, messages([textBlock("So")], "pause_turn")],
  ["only white space", "transient", CLAUDE, messages([textBlock(" ")])],
  [
    "an overflow",
    "overflow",
    GPT,
    [
      created,
      {
        type: "error",
        sequence_number: 1,
        error: { type: "invalid_request_error", code: "context_length_exceeded", message: "No." },
      },
    ],
  ],
  [
    "a failed response",
    "transient",
    GPT,
    [
      created,
      {
        type: "response.failed",
        sequence_number: 1,
        response: { error: { code: "server_error", message: "No." } },
      },
    ],
  ],
  ["no items", "transient", GPT, responses([])],
  ["a content filter", "fatal", GPT, responses([], "content_filter")],
  ["a safety stop", "fatal", GEMINI, gemini([{ text: "So" }], "SAFETY")],
  [
    "a blocked prompt",
    "fatal",
    GEMINI,
    [{ promptFeedback: { blockReason: "PROHIBITED_CONTENT" } }],
  ],
  ["a malformed call", "transient", GEMINI, gemini([], "MALFORMED_FUNCTION_CALL")],
  ["no credit midway", "auth", ROUTER, [someText, { error: { code: 402, message: "No." } }]],
  [
    "a model that went down",
    "transient",
    ROUTER,
    chat([{ content: "So" }], "error", { error: { code: 502, message: "No." } }),
  ],
  ["an error midway", "transient", CHAT, [someText, { error: { message: "No." } }]],
  ["a content filter", "fatal", CHAT, chat([{ content: "So" }], "content_filter")],
  ["only reasoning", "transient", CHAT, chat([{ reasoning: "Hmm." }])],
])("a stream with %s is %s on %s", async (_, kind, name, events) => {
  expect((await failureFrom(name, events)).kind).toBe(kind);
});

test("a refusal is fatal, and gives its reason", async () => {
  const events = messages([textBlock("So")], "refusal", {
    stop_details: { type: "refusal", category: "cyber" },
  });
  expect(await failureFrom(CLAUDE, events)).toEqual({
    kind: "fatal",
    message: expect.stringContaining("cyber"),
  });
});

describe.each(MODELS)("%s", (name) => {
  const events = ONE_CALL[name];
  const begun = frames(events.slice(0, -1));

  test("fails for now when its stream stops at any event before the last", async () => {
    for (let count = 0; count < events.length; count++) {
      expect((await failureFrom(name, events.slice(0, count)))?.kind).toBe("transient");
    }
  });

  test.each([
    ["hangs up at once", (response) => response.destroy()],
    ["hangs up midway", (response) => open(response).write(begun, () => response.destroy())],
    ["sends what is not JSON", (response) => open(response).end("data: {oops\n\n")],
    ["sends a proxy's error page", http(502, "<html>\nBad gateway</html>")],
  ])("fails for now when the server %s", async (_, answer) => {
    expect((await failureFrom(name, answer)).kind).toBe("transient");
  });

  test.each([
    ["before", () => {}],
    ["during", (response) => open(response).write(begun)],
  ])("gives up on a stall %s the reply", async (_, answer) => {
    expect(await failureFrom(name, answer, { stallMs: 100 })).toEqual({
      kind: "transient",
      message: "The model sent nothing for 0.1 s.",
    });
  });

  test("rejects and hangs up when it is stopped", async () => {
    const stop = new AbortController();
    const closed = vi.fn();
    const { call } = await serve(name, [
      (response) =>
        open(response.on("close", closed)).write(begun, () => stop.abort(new Error("Stopped"))),
    ]);
    await expect(call({ signal: stop.signal })).rejects.toThrow("Stopped");
    await vi.waitFor(() => expect(closed).toHaveBeenCalled(), 10_000);
  });
});

test.each([
  [{ "retry-after": "7" }, {}, 7000],
  [{ "retry-after": "0.5" }, {}, 500],
  [{ "retry-after": "7", "retry-after-ms": "250" }, {}, 250],
  [{ "retry-after": "Wed, 21 Oct 2015 07:28:00 GMT" }, {}, 0],
  [
    { "retry-after": "Fri, 01 Jan 2100 00:00:00 GMT" },
    {},
    expect.closeTo(Date.UTC(2100, 0) - Date.now(), -6),
  ],
  [{ "retry-after": "soon" }, {}, undefined],
  [{}, { details: [{ retryDelay: "34s" }] }, 34_000],
  [{}, { message: "Please try again in 1.5s." }, 1500],
])("the wait is read from the headers %j and the error %j", async (headers, fields, wait) => {
  const failure = await failureFrom(
    CHAT,
    http(429, { error: { message: "No.", ...fields } }, headers),
  );
  expect(failure.retryAfterMs).toEqual(wait);
});

test.each([
  [400, "true", "transient"],
  [500, "false", "fatal"],
])("status %i with x-should-retry %s is %s", async (status, header, kind) => {
  expect((await failureFrom(CLAUDE, http(status, {}, { "x-should-retry": header }))).kind).toBe(
    kind,
  );
});

test("a wrong path points to the base URL", async () => {
  expect(await failureFrom(CHAT, http(404, "404 page not found"))).toEqual({
    kind: "fatal",
    message: expect.stringMatching(/chat\/completions.*base URL/),
  });
});

test("a failure's message is one short line with no key and no control characters", async () => {
  const error = { message: `Wrong key:\n${KEY} \u001b[2J ${"and more ".repeat(999)}` };
  const { message } = await failureFrom(CHAT, http(401, { error }));
  expect(message).toMatch(/^HTTP 401: Wrong key: \[key\] \[2J [a-z ]{1,500}…$/);
});
