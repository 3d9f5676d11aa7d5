import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { LLMock } from "@copilotkit/aimock";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { adoptModel, connectModel } from "../../src/model/connect.ts";
import { callsOf, textOf } from "../../src/model/history.ts";
import { bash, startModel, USAGE } from "../support/model-server.ts";
import { CHAT, CLAUDE, GEMINI, GPT, MODELS, OLLAMA, ONE_CALL, ROUTER } from "./models.ts";
import {
  chat,
  chatCall,
  functionCall,
  gemini,
  messages,
  responses,
  textBlock,
  toolBlock,
} from "./streams.ts";
import { answered, ask, env, http, KEY, request, serve } from "./wire.ts";

const picture = { text: "a.png", image: { mediaType: "image/png", base64: "UElYRUxT" } };

/** The body of the request that follows this reply. */
async function replayOf(name, events, result) {
  const { call, bodies } = await serve(name, [events]);
  const { reply } = await call();
  await call({ history: answered(reply, [ask], result) });
  return { reply, body: bodies[1] };
}

describe.each(MODELS)("%s", (name) => {
  test("calls a tool, reads its result and streams an answer", async () => {
    const mock = new LLMock({ port: 0, host: "127.0.0.1", chunkSize: 4 });
    mock.on({ predicate: () => true }, ({ messages }) =>
      messages.at(-1).role === "tool"
        ? { content: "All is well." }
        : { toolCalls: [{ name: "bash", arguments: '{"command":"ls"}' }] },
    );
    const baseUrl = `${await mock.start()}/${name === GEMINI ? "v1beta" : "v1"}`;
    onTestFinished(() => mock.stop());
    const model = await connectModel({ name, baseUrl, env });
    const { reply } = await model.call(request());
    expect(callsOf(reply)).toMatchObject([{ id: "c1_0", name: "bash", input: '{"command":"ls"}' }]);
    const pieces = [];
    const second = await model.call(
      request({ history: answered(reply), onText: (text) => pieces.push(text) }),
    );
    expect(textOf(second.reply)).toBe("All is well.");
    expect(pieces).toEqual(["All ", "is w", "ell."]);
  });

  test("is shown an image from a tool as an image", async () => {
    const { body } = await replayOf(name, ONE_CALL[name], picture);
    expect(JSON.stringify(body)).toMatch(/("data":"|"data:image\/png;base64,)UElYRUxT"/);
  });

  test("sends the key that it was given, whatever the process holds", async () => {
    onTestFinished(() => vi.unstubAllEnvs());
    for (const variable of Object.keys(env)) vi.stubEnv(variable, "from-the-process");
    const { call, headers } = await serve(name, [ONE_CALL[name]]);
    await call();
    expect(JSON.stringify(headers)).toContain(KEY);
    const keyless = await serve(name, [ONE_CALL[name]], { env: {} });
    const { failure } = await keyless.call();
    expect(failure?.kind).toBe([OLLAMA, CHAT].includes(name) ? undefined : "auth");
    expect(JSON.stringify(keyless.headers)).not.toMatch(/authorization|from-the-process/);
  });
});

describe("reasoning", () => {
  const thinking = (text) => [
    { type: "thinking", thinking: "" },
    ...(text ? [{ type: "thinking_delta", thinking: text }] : []),
    { type: "signature_delta", signature: "SIGNED" },
  ];
  const claude = messages(
    [
      thinking("Hmm. "),
      thinking(""),
      [{ type: "redacted_thinking", data: "HIDDEN" }],
      toolBlock("{}"),
    ],
    "tool_use",
  );

  test("goes back to Anthropic unchanged, even when empty or redacted", async () => {
    const { body } = await replayOf(CLAUDE, claude);
    expect(body.messages[1].content).toEqual([
      { type: "thinking", thinking: "Hmm. ", signature: "SIGNED" },
      { type: "thinking", thinking: "", signature: "SIGNED" },
      { type: "redacted_thinking", data: "HIDDEN" },
      { type: "tool_use", id: "toolu_1", name: "bash", input: {} },
    ]);
  });

  test.each(["anthropic/claude-sonnet-5-5", GPT, ROUTER, CHAT])(
    "is not sent to %s",
    async (name) => {
      const { reply } = await replayOf(CLAUDE, claude);
      const { call, bodies } = await serve(name, [[]]);
      await call({ history: answered(reply) });
      expect(JSON.stringify(bodies[0])).not.toMatch(/SIGNED|HIDDEN|Hmm|toolu_1/);
    },
  );

  test("goes back to Responses whole, with nothing stored", async () => {
    const item = { type: "reasoning", id: "rs_1", encrypted_content: "WHOLE", summary: [] };
    const { body } = await replayOf(GPT, responses([item, functionCall("{}")]));
    expect(body).toMatchObject({ store: false, prompt_cache_key: "run-root" });
    expect(body.input.slice(2)).toMatchObject([
      { type: "reasoning", encrypted_content: "WHOLE" },
      { type: "function_call", call_id: "call_1" },
      { type: "function_call_output", call_id: "call_1" },
    ]);
  });

  test("that the output limit ended is kept as cut off, and not sent back", async () => {
    const item = { type: "reasoning", id: "rs_1", encrypted_content: "WHOLE" };
    const { reply, body } = await replayOf(GPT, responses([item], "max_output_tokens"));
    expect(reply.cutOff).toBe(true);
    expect(JSON.stringify(body)).not.toContain("WHOLE");
  });

  test("goes back to Gemini as the signature of its call", async () => {
    const { body } = await replayOf(GEMINI, ONE_CALL[GEMINI]);
    expect(body.contents[1].parts).toMatchObject([{ thoughtSignature: "SIGNED" }]);
  });

  test("goes back to OpenRouter with a signature that came late", async () => {
    const detail = { type: "reasoning.text", format: "anthropic-claude-v1", index: 0 };
    const deltas = [
      { reasoning_details: [{ ...detail, text: "Hmm." }] },
      { content: "So." },
      { reasoning_details: [{ ...detail, signature: "SIGNED" }] },
      chatCall("{}"),
    ];
    const { body } = await replayOf(ROUTER, chat(deltas, "tool_calls"));
    expect(body.messages[2].reasoning_details).toEqual([
      { ...detail, text: "Hmm.", signature: "SIGNED" },
    ]);
  });

  test.each(["reasoning", "reasoning_content"])(
    "goes back in %s when it came there",
    async (field) => {
      const { body } = await replayOf(CHAT, chat([{ [field]: "Hmm." }, chatCall("{}")]));
      const { role: _role, content: _content, tool_calls: _calls, ...rest } = body.messages[2];
      expect(rest).toEqual({ [field]: "Hmm." });
    },
  );

  test("goes back to DeepSeek even when there was none", async () => {
    const { body } = await replayOf("compatible/deepseek-chat", ONE_CALL[CHAT]);
    expect(body.messages[2].reasoning_content).toBe("");
  });

  test("goes back to Gemini's Chat Completions when its signature came alone", async () => {
    const extra_content = { google: { thought_signature: "SIGNED" } };
    const deltas = [chatCall("{}", "a", { index: undefined }), { tool_calls: [{ extra_content }] }];
    const { body } = await replayOf(CHAT, chat(deltas));
    expect(body.messages[2].tool_calls).toMatchObject([{ id: "a", extra_content }]);
  });
});

describe("calls", () => {
  const more = (args, id) => ({ tool_calls: [{ index: 0, id, function: { arguments: args } }] });

  test.each([
    ["an empty id on later fragments", [chatCall('{"a"'), more(":1}", "")], ['{"a":1}']],
    ["a new id on each fragment", [chatCall('{"a"'), more(":1}", "other")], ['{"a":1}']],
    [
      "one index for two calls",
      [chatCall('{"a":1}', "x"), chatCall('{"a":2}', "y")],
      ['{"a":1}', '{"a":2}'],
    ],
    [
      "one id for two calls",
      [chatCall('{"a":1}'), chatCall('{"a":2}', "call_0", { index: 1 })],
      ['{"a":1}', '{"a":2}'],
    ],
    ["no index and no id", [chatCall('{"a":1}', null, { index: undefined })], ['{"a":1}']],
    ["arguments as an object", [chatCall({ a: 1 })], ['{"a":1}']],
    ["no arguments", [chatCall("")], ["{}"]],
  ])("are read with %s", async (_, deltas, inputs) => {
    const { reply } = await (await serve(CHAT, [chat(deltas)])).call();
    expect(callsOf(reply).map(({ id, input }) => [id, input])).toEqual(
      inputs.map((input, index) => [`c1_${index}`, input]),
    );
  });

  const broken = '{"command": "ls';
  test.each([
    [CLAUDE, messages([toolBlock(broken)], "tool_use")],
    [GPT, responses([functionCall(broken)])],
    [ROUTER, chat([chatCall(broken)], "tool_calls")],
    [CHAT, chat([chatCall(broken)])],
  ])("keep arguments that are not JSON, and go back to %s as an object", async (name, events) => {
    const { reply, body } = await replayOf(name, events);
    expect(callsOf(reply)[0].input).toBe(broken);
    expect(JSON.stringify(body)).toContain("invalid_arguments");
  });

  test.each([
    [CLAUDE, messages([toolBlock(broken)], "max_tokens")],
    [GPT, responses([functionCall(broken)], "max_output_tokens")],
    [GEMINI, gemini([{ text: "So" }], "MAX_TOKENS")],
    [ROUTER, chat([chatCall(broken)], "length")],
    [CHAT, chat([chatCall(broken)], "length")],
  ])("are marked when the output limit of %s cut them off", async (name, events) => {
    expect((await (await serve(name, [events])).call()).reply.cutOff).toBe(true);
  });

  test("with repeated ids stay paired over a conversation", async () => {
    const server = await startModel({ root: () => bash("ls") });
    const model = await connectModel({ name: server.name, baseUrl: server.url, env: {} });
    let history = [{ role: "user", text: "# Task root: Fix it" }];
    for (let step = 0; step < 4; step++) {
      const { reply, usage } = await model.call(request({ history }));
      expect(usage).toEqual({ ...USAGE, cacheWrite: 0, usd: null });
      history = answered(reply, history);
    }
    const ids = server.of("root")[3].body.messages.flatMap((message) => message.tool_call_id ?? []);
    expect(ids.join(" ")).toMatch(/^call_0 \w{9} \w{9}$/);
  });

  test("all have their results before an image follows", async () => {
    const { body } = await replayOf(
      CHAT,
      chat([chatCall("{}", "x"), chatCall("{}", "y")]),
      picture,
    );
    expect(body.messages.slice(3).map(({ role }) => role)).toEqual([
      "tool",
      "tool",
      "user",
      "user",
    ]);
  });
});

test("Anthropic's prefix is marked for the cache, never changes and holds no empty text", async () => {
  const { call, bodies } = await serve(CLAUDE, [
    messages([textBlock(" \n"), toolBlock("{}")], "tool_use"),
  ]);
  let history = [ask];
  for (let step = 0; step < 5; step++) {
    history = answered((await call({ history })).reply, history, { text: "", isError: true });
  }
  const unmarked = (value) =>
    JSON.stringify(value, (key, field) => (key === "cache_control" ? undefined : field));
  const [before, last] = bodies.slice(-2);
  expect(unmarked({ ...last, messages: last.messages.slice(0, -2) })).toBe(unmarked(before));
  const marked = last.messages.flatMap(({ content }, index) =>
    content.at(-1).cache_control ? index : [],
  );
  expect(marked).toEqual([6, 8]);
  expect(last.system[0].cache_control).toEqual({ type: "ephemeral" });
  expect(JSON.stringify(last)).not.toMatch(/"(text|content)":"(\s|\\n)*"/);
});

describe("effort", () => {
  test.each([
    [
      CLAUDE,
      "xhigh",
      { output_config: { effort: "xhigh" }, thinking: { type: "adaptive" }, max_tokens: 64_000 },
    ],
    ["anthropic/claude-opus-4-6", "xhigh", { output_config: { effort: "high" } }],
    [GPT, "low", { reasoning: { effort: "low" } }],
    ["openai/gpt-5", "max", { reasoning: { effort: "high" } }],
    [GEMINI, "max", { generationConfig: { thinkingConfig: { thinkingLevel: "high" } } }],
    [ROUTER, "max", { reasoning: { effort: "xhigh" }, cache_control: { type: "ephemeral" } }],
    [OLLAMA, "max", { reasoning_effort: "high" }],
    [CHAT, "medium", { reasoning_effort: "medium" }],
  ])("reaches %s as the nearest to %s that it takes", async (name, effort, sent) => {
    const { call, bodies } = await serve(name, [[]]);
    await call({ effort });
    expect(bodies[0]).toMatchObject(sent);
  });

  test.each([
    "anthropic/claude-haiku-4-5",
    "anthropic/claude-sonnet-4-5-20250929",
    "openai/gpt-4.1",
    "google/gemini-2.0-flash",
    "openrouter/openai/gpt-4o",
  ])("is not sent to %s", async (name) => {
    const { call, bodies } = await serve(name, [[]]);
    await call({ effort: "low" });
    expect(JSON.stringify(bodies[0])).not.toMatch(/effort|thinking|reasoning/);
  });

  test("is no longer sent once a server has refused it", async () => {
    const refusal = http(400, { error: { message: '"qwen3" does not support thinking' } });
    const { call, bodies } = await serve(OLLAMA, [refusal, ONE_CALL[OLLAMA]]);
    expect(await call({ effort: "low" })).toHaveProperty("reply");
    await call({ effort: "low" });
    expect(bodies.map((body) => body.reasoning_effort)).toEqual(["low", undefined, undefined]);
  });
});

test("a model that refuses images is told that it cannot see them", async () => {
  const refusal = http(404, { error: { message: "No endpoints found that support image input" } });
  const { call, bodies } = await serve(ROUTER, [ONE_CALL[ROUTER], refusal, ONE_CALL[ROUTER]]);
  const history = answered((await call()).reply, [ask], picture);
  expect(await call({ history })).toHaveProperty("reply");
  expect(bodies[2].messages.at(-1).content).toContain("cannot be shown images");
});

describe("usage", () => {
  const usage = {
    prompt_tokens: 1000,
    completion_tokens: 50,
    total_tokens: 1050,
    prompt_tokens_details: { cached_tokens: 400 },
  };
  const counted = { input: 600, cacheRead: 400, cacheWrite: 0, output: 50 };

  test("prices each kind of token once", async () => {
    const { call, model } = await serve("anthropic/claude-sonnet-4-5", [ONE_CALL[CLAUDE]]);
    const usd = expect.closeTo((500 * 3 + 400 * 0.3 + 100 * 3.75 + 50 * 15) / 1e6, 9);
    expect((await call()).usage).toEqual({
      input: 500,
      cacheRead: 400,
      cacheWrite: 100,
      output: 50,
      usd,
    });
    expect(model.contextTokens).toBe(200_000);
  });

  test.each([
    ["Responses", GPT, ONE_CALL[GPT], expect.any(Number)],
    ["Gemini", GEMINI, ONE_CALL[GEMINI], expect.any(Number)],
    [
      "OpenRouter",
      ROUTER,
      chat([{ content: "Hi" }], "stop", { usage: { ...usage, cost: 0.25 } }),
      0.25,
    ],
    ["a chunk after the ending", CHAT, [...ONE_CALL[CHAT], { choices: [], usage }], null],
    [
      "the choice",
      CHAT,
      [{ choices: [{ delta: { content: "Hi" }, finish_reason: "stop", usage }] }],
      null,
    ],
  ])("from %s leaves cached tokens out of the input", async (_, name, events, usd) => {
    expect((await (await serve(name, [events])).call()).usage).toEqual({ ...counted, usd });
  });

  test("that is not reported has no cost, rather than a cost of nothing", async () => {
    expect((await (await serve(ROUTER, [ONE_CALL[ROUTER]])).call()).usage.usd).toBeNull();
  });

  test("of a broken stream counts what Anthropic had reported", async () => {
    const result = await (await serve(CLAUDE, [ONE_CALL[CLAUDE].slice(0, -2)])).call();
    expect(result).toMatchObject({ failure: {}, usage: { input: 500, cacheRead: 400 } });
  });
});

describe("a model from a library's user", () => {
  test("is called like one of ours", async () => {
    const { baseUrl } = await serve(CHAT, [ONE_CALL[CHAT]]);
    const model = adoptModel(createOpenAICompatible({ name: "mine", baseURL: baseUrl })("big"));
    expect((await model.call(request())).reply).toMatchObject({
      model: "mine/big",
      parts: [{ name: "bash" }],
    });
  });

  test("gets images in the form of the previous specification, if it follows that", async () => {
    const { reply } = await replayOf(CHAT, ONE_CALL[CHAT]);
    const doStream = vi.fn(() => new Promise(() => {}));
    const model = adoptModel({
      specificationVersion: "v3",
      provider: "anthropic",
      modelId: "m",
      doStream,
    });
    const stop = new AbortController();
    const called = model.call(
      request({ history: answered(reply, [ask], picture), signal: stop.signal }),
    );
    await vi.waitFor(() => expect(doStream).toHaveBeenCalled());
    stop.abort(new Error("Stopped"));
    await expect(called).rejects.toThrow("Stopped");
    expect(doStream.mock.calls[0][0].prompt.at(-1).content[1]).toEqual({
      type: "file",
      mediaType: "image/png",
      data: "UElYRUxT",
    });
  });

  test("is refused when it is older than that", () => {
    expect(() => adoptModel({ specificationVersion: "v2" })).toThrow(/v2.*v3 or v4/);
  });
});
