import { describe, expect, onTestFinished, test, vi } from "vitest";
import { StreamWatch } from "../../src/model/stream-watch.ts";
import { CHAT, CLAUDE, GEMINI, GPT, MODELS, ONE_CALL, ROUTER } from "./models.ts";
import { chat, gemini, messages, responses, textBlock } from "./streams.ts";
import { frames, http, KEY, serve } from "./wire.ts";

const { noteBytes } = StreamWatch.prototype;
const failureFrom = async (name, answer, options) =>
  (await (await serve(name, [answer], options)).call()).failure;
const open = (response) => response.writeHead(200, { "content-type": "text/event-stream" });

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
    const { kind, message } = await failureFrom(name, answer);
    expect(kind).toBe("transient");
    expect(message).not.toContain("successful");
  });

  test.each([
    ["before", () => {}],
    ["during", (response) => open(response).write(begun)],
  ])("gives up on a stall %s the reply", async (_, answer) => {
    expect(await failureFrom(name, answer, { patience: { stallMs: 100 } })).toEqual({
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

test.each([CLAUDE, ROUTER])(
  "on %s, keep-alives put off a stall, but not the overall limit",
  async (name) => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => vi.useRealTimers());
    const noted = vi.spyOn(StreamWatch.prototype, "noteBytes");
    const keepAlive = (response) => {
      noted.mockImplementation(function (count) {
        noteBytes.call(this, count);
        vi.advanceTimersByTime(4 * 60_000);
        response.write(": working\n\n");
      });
      open(response).write(": working\n\n");
    };
    onTestFinished(() => noted.mockRestore());
    expect(await failureFrom(name, keepAlive)).toEqual({
      kind: "transient",
      message: "The model had not finished its reply after 3600 s.",
    });
  },
);
