import { expect, test } from "vitest";
import { hasPrice } from "../../src/model/prices.ts";
import {
  baseUrlFor,
  defaultModel,
  keyVariableOf,
  parseModelName,
} from "../../src/model/providers.ts";
import { routeOf } from "../../src/model/route.ts";
import { changedSettings } from "../../src/rules/resume.ts";

test("a model's id may hold slashes", () => {
  expect(parseModelName("OpenRouter/a/B")).toEqual({ provider: "openrouter", id: "a/B" });
});

test.each(["nobody/x", "claude", "openai/", "", "constructor/x"])(
  "the name %j is refused with the list of providers",
  (name) => {
    expect(() => parseModelName(name)).toThrow(
      /anthropic, openai, google, openrouter, ollama, compatible/,
    );
  },
);

test.each(["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "OPENROUTER_API_KEY"])(
  "%s alone chooses a model that has a price",
  async (variable) => {
    const name = defaultModel({ [variable]: "k" });
    expect(keyVariableOf(name)).toBe(variable);
    expect(await hasPrice(name)).toBe(true);
  },
);

test("a blank key chooses no model, nor does the key of a compatible server", () => {
  expect(defaultModel({ ANTHROPIC_API_KEY: " ", MUSTER_API_KEY: "k" })).toBeUndefined();
});

test("a key that is missing or cannot be sent is named by its variable", async () => {
  const keyOf = async (name, env) => (await routeOf({ name, env })).key;
  await expect(keyOf("openai/x", {})).rejects.toThrow("OPENAI_API_KEY");
  await expect(keyOf("openai/x", { OPENAI_API_KEY: "“k”" })).rejects.toThrow("ASCII");
  expect(await keyOf("openai/x", { OPENAI_API_KEY: "k\r\n" })).toBe("k");
  expect(await keyOf("ollama/x", {})).toBeUndefined();
});

test.each([undefined, "localhost:8080", "http://me:secret@localhost/v1"])(
  "a compatible server cannot be at %j",
  async (baseUrl) => {
    await expect(routeOf({ name: "compatible/x", baseUrl, env: {} })).rejects.toThrow("--base-url");
  },
);

test("an unlisted or local model has no price, and a listed host's has", async () => {
  expect(await hasPrice("anthropic/unlisted")).toBe(false);
  expect(await hasPrice("ollama/qwen3")).toBe(false);
  expect(await hasPrice("compatible/gpt-5", "http://127.0.0.1:8080/v1")).toBe(false);
  expect(await hasPrice("compatible/deepseek-chat", "https://api.deepseek.com/v1")).toBe(true);
  expect(await hasPrice("compatible/gpt-5", "https://models.example/v1")).toBe(false);
});

test("a URL for a server of one's own is given to no vendor's model, also after a resume", () => {
  const base_url = "http://127.0.0.1:8080/v1";
  const mixed = { model: "anthropic/a", worker_model: "compatible/b", base_url };
  expect(baseUrlFor("anthropic/a", mixed)).toBeUndefined();
  expect(baseUrlFor("compatible/b", mixed)).toBe(base_url);
  expect(baseUrlFor("anthropic/a", { model: "anthropic/a", base_url })).toBe(base_url);
  const urlAfter = (before, changed) => changedSettings(before, changed).base_url;
  const own = { model: "compatible/b", base_url };
  expect(urlAfter(own, { model: "anthropic/a" })).toBeUndefined();
  expect(urlAfter(own, { model: "compatible/c" })).toBe(base_url);
  expect(urlAfter(own, { jobs: 2 })).toBe(base_url);
  expect(urlAfter(mixed, { model: "openai/c" })).toBe(base_url);
});

test("a model of a provider that only the library can name has its listed price, or none", async () => {
  expect(await hasPrice("mistral/mistral-large-latest")).toBe(true);
  expect(await hasPrice("nobody/nothing")).toBe(false);
});
