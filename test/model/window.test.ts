import { expect, test } from "vitest";
import { CHAT, OLLAMA, ONE_CALL } from "./models.ts";
import { serve } from "./wire.ts";

const running = (context_length) => ({
  "/api/ps": { models: [{ name: "qwen3:latest", context_length }] },
});

test.each([
  ["Ollama", OLLAMA, running(4096), 4096],
  [
    "llama.cpp",
    CHAT,
    { "/props?model=local": { default_generation_settings: { n_ctx: 8192 } } },
    8192,
  ],
  [
    "LM Studio",
    CHAT,
    {
      "/api/v0/models": {
        data: [{ id: "local", max_context_length: 32_768, loaded_context_length: 16_384 }],
      },
    },
    16_384,
  ],
  [
    "vLLM",
    CHAT,
    {
      "/v1/models": {
        data: [
          { id: "other", max_model_len: 9 },
          { id: "local", max_model_len: 65_536 },
        ],
      },
    },
    65_536,
  ],
  [
    "a server that does not say",
    CHAT,
    { "/v1/models": { data: [{ id: "local", max_model_len: "many" }] } },
    undefined,
  ],
])("the window of %s is known after one reply", async (_, name, pages, tokens) => {
  const { call, model } = await serve(name, [ONE_CALL[name]], { pages });
  expect(await call()).toHaveProperty("reply");
  expect(model.contextTokens).toBe(tokens);
});

test("a reply to a prompt that Ollama cut is an overflow, until its window is raised", async () => {
  const pages = running(4096);
  const { call } = await serve(OLLAMA, [ONE_CALL[OLLAMA]], { pages });
  const history = [{ role: "user", text: "word ".repeat(5000) }];
  expect((await call({ history })).failure).toEqual({
    kind: "overflow",
    message: expect.stringMatching(/window of 4096.*OLLAMA_CONTEXT_LENGTH/),
  });
  Object.assign(pages, running(65_536));
  expect(await call({ history })).toHaveProperty("reply");
});

test("a short text that Ollama counts as a full window was cut too", async () => {
  const usage = { prompt_tokens: 4096, completion_tokens: 8 };
  const events = [...ONE_CALL[OLLAMA], { choices: [], usage }];
  const { call } = await serve(OLLAMA, [events], { pages: running(4096) });
  expect((await call()).failure.kind).toBe("overflow");
});
