import { describe, expect, test } from "vitest";
import { connectModel } from "../../src/model/connect.ts";
import { baseUrlFor, defaultModel } from "../../src/model/providers.ts";
import { routeOf } from "../../src/model/route.ts";
import { standIn } from "./cloud-wire.ts";
import { CLAUDE, GEMINI, GPT, OLLAMA, ONE_CALL } from "./models.ts";
import { env, http, KEY, request } from "./wire.ts";

const GATEWAY = "https://gateway.example";
const PLACES = {
  AWS_REGION: "us-east-1",
  GOOGLE_CLOUD_PROJECT: "p",
  GOOGLE_CLOUD_LOCATION: "eu",
  HOME: "/nowhere",
};
const route = (name, variables, more = {}) =>
  routeOf({ name, env: { ...env, ...PLACES, ...variables }, ...more });

test.each([
  [CLAUDE, "ANTHROPIC_BASE_URL", ` ${GATEWAY}/anthropic/\r`, `${GATEWAY}/anthropic/v1`],
  [CLAUDE, "ANTHROPIC_BASE_URL", `${GATEWAY}/v1`, `${GATEWAY}/v1`],
  [CLAUDE, "ANTHROPIC_BASE_URL", "", "https://api.anthropic.com/v1"],
  [GPT, "OPENAI_BASE_URL", `${GATEWAY}/openai`, `${GATEWAY}/openai`],
  [GEMINI, "GOOGLE_GEMINI_BASE_URL", GATEWAY, `${GATEWAY}/v1beta`],
  [OLLAMA, "OLLAMA_HOST", "0.0.0.0", "http://127.0.0.1:11434/v1"],
  [OLLAMA, "OLLAMA_HOST", ":8000", "http://127.0.0.1:8000/v1"],
  [OLLAMA, "OLLAMA_HOST", "[::1]", "http://[::1]:11434/v1"],
  [OLLAMA, "OLLAMA_HOST", "box:8000/ollama", "http://box:8000/ollama/v1"],
  [OLLAMA, "OLLAMA_HOST", GATEWAY, `${GATEWAY}/v1`],
  ["bedrock/amazon.nova-pro-v1:0", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME", GATEWAY, GATEWAY],
  ["bedrock/us.anthropic.claude-opus-5-5", "ANTHROPIC_BEDROCK_BASE_URL", GATEWAY, GATEWAY],
  [
    "bedrock/amazon.nova-pro-v1:0",
    "ANTHROPIC_BEDROCK_BASE_URL",
    GATEWAY,
    "https://bedrock-runtime.us-east-1.amazonaws.com",
  ],
  ["vertex/gemini-3.8-flash", "GOOGLE_VERTEX_BASE_URL", GATEWAY, `${GATEWAY}/v1`],
  [
    "vertex/claude-opus-5-5",
    "ANTHROPIC_VERTEX_BASE_URL",
    `${GATEWAY}/v1`,
    `${GATEWAY}/v1/projects/p/locations/eu`,
  ],
  ["azure/prod", "AZURE_OPENAI_ENDPOINT", `${GATEWAY}/`, `${GATEWAY}/openai/v1`],
  ["azure/prod", "AZURE_OPENAI_ENDPOINT", `${GATEWAY}/openai/v1/`, `${GATEWAY}/openai/v1`],
])("%s with %s=%j is called at %s", async (name, variable, value, url) => {
  expect((await route(name, { [variable]: value })).baseUrl).toBe(url);
});

test.each(["gateway.example", "https://me:hidden@gateway.example", `${GATEWAY}?key=hidden`])(
  "the address %s is refused by its variable, and not quoted",
  async (ANTHROPIC_BASE_URL) => {
    const { message } = await route(CLAUDE, { ANTHROPIC_BASE_URL }).catch((error) => error);
    expect(message).toMatch(/^ANTHROPIC_BASE_URL must be/);
    expect(message).not.toContain("hidden");
  },
);

describe("a gateway's token and headers", () => {
  const secrets = {
    ANTHROPIC_AUTH_TOKEN: "dummy-gateway-token",
    ANTHROPIC_CUSTOM_HEADERS: "X-Team: a: b\r\n\r\nX-Pass: Bearer dummy-header-key\r\n",
  };

  test("go to it without the vendor's key, and into no message", async () => {
    const refusal = http(401, { error: { message: "dummy-gateway-token dummy-header-key" } });
    const { url, requests } = await standIn([ONE_CALL[CLAUDE], refusal]);
    const model = await connectModel({
      name: CLAUDE,
      env: { ...env, ...secrets, ANTHROPIC_BASE_URL: url },
    });
    expect((await model.call(request())).failure).toBeUndefined();
    expect(requests[0]).toMatchObject({
      url: "/v1/messages",
      headers: { authorization: "Bearer dummy-gateway-token", "x-team": "a: b" },
    });
    expect(JSON.stringify(requests)).not.toContain(KEY);
    expect((await model.call(request())).failure.message).toContain("[key] [key]");
  });

  test("do not go to the vendor when --base-url leads there", async () => {
    const baseUrl = "https://api.anthropic.com/v1";
    const { key, headers } = await route(
      CLAUDE,
      { ...secrets, ANTHROPIC_BASE_URL: GATEWAY },
      { baseUrl },
    );
    expect([key, headers]).toEqual([KEY, {}]);
  });

  test("choose a model only beside the gateway's address", () => {
    expect(defaultModel(secrets)).toBeUndefined();
    expect(defaultModel({ ...secrets, ANTHROPIC_BASE_URL: GATEWAY })).toBe(CLAUDE);
  });
});

test("Gemini's headers are parted by commas, and a malformed one is refused by its place", async () => {
  const { headers } = await route(GEMINI, { GEMINI_CLI_CUSTOM_HEADERS: "A: 1,2, B:3" });
  expect(headers).toEqual({ a: "1,2", b: "3" });
  await expect(route(GPT, { OPENAI_CUSTOM_HEADERS: "A: 1\nhidden" })).rejects.toThrow(
    /^Header 2 of OPENAI_CUSTOM_HEADERS is not/,
  );
});

test("a process that lacks the run's gateway asks for it, whatever key it has", async () => {
  const gateways = { OPENAI_BASE_URL: "http://127.0.0.1:8080/v1" };
  await expect(route(GPT, {}, { gateways })).rejects.toThrow("OPENAI_BASE_URL is not set here");
  expect((await route(GPT, {}, { gateways, baseUrl: GATEWAY })).baseUrl).toBe(GATEWAY);
});

test("a cloud shares --base-url with no other provider", () => {
  const choice = { model: "azure/prod", review_model: CLAUDE, base_url: GATEWAY };
  expect([baseUrlFor("azure/prod", choice), baseUrlFor(CLAUDE, choice)]).toEqual([
    GATEWAY,
    undefined,
  ]);
});
