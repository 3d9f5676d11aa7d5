import { expect, test } from "vitest";
import { connectModel } from "../../src/model/connect.ts";
import { tryModel } from "../../src/operations/model-trial.ts";
import { call, fail, hang, say, startModel } from "../support/model-server.ts";
import { makeMuster } from "../support/muster.ts";

const ECHO = call("echo", { word: "ready" });

async function connect(answer, name = "compatible/a") {
  const server = await startModel({ unknown: [answer] });
  const env = { MUSTER_API_KEY: "dummy-key" };
  return { server, model: await connectModel({ name, baseUrl: server.url, env }) };
}

test.each([
  ["a wrong key", fail(401, "Bad key: dummy-key"), /^fail: .*MUSTER_API_KEY.*\n.*Bad key: \[key\]/],
  [
    "no such model",
    fail(404, "No model a.", { code: "model_not_found" }),
    /^fail: It is not a model/,
  ],
  ["a reply with no call", say("Ready!"), /^fail: .*no tool call.*--jinja.*\nIt said: Ready!/],
  ["a call of another tool", call("print", {}), /^fail: .*cannot be used.*\nIt said: print/],
  [
    "llama.cpp without tools",
    fail(500, "tools param requires --jinja flag"),
    /^fail: It takes no tool/,
  ],
  ["a rate limit", fail(429, "Slow down."), /^warn: It is at a rate limit/],
  ["a server's fault", fail(502, "Bad gateway."), /^fail: It gave no reply/],
])("%s is named, after one request", async (_, answer, expected) => {
  const { server, model } = await connect(answer);
  const { status, text } = await tryModel(model);
  expect(`${status}: ${text}`).toMatch(expected);
  expect(server.requests).toHaveLength(1);
});

test("the remedy is that of the model's server", async () => {
  const { model } = await connect(fail(400, "gemma3 does not support tools"), "ollama/gemma3");
  expect((await tryModel(model)).text).toMatch(/takes no tool calls.*ollama show/);
});

test.each([
  [2048, "fail", /2,048 tokens. That is too small .*--ctx-size/],
  [8192, "warn", /8,192 tokens. An agent will soon fill/],
  [65_536, "ok", /65,536 tokens.$/],
])("a window of %i tokens is judged", async (contextTokens, status, text) => {
  const { model } = await connect(ECHO);
  const sized = { name: model.name, contextTokens, call: (request) => model.call(request) };
  expect(await tryModel(sized)).toEqual({ status, text: expect.stringMatching(text) });
});

test("a model that never answers is given up on", async () => {
  const { model } = await connect(hang);
  expect(await tryModel(model, 50)).toEqual({
    status: "fail",
    text: expect.stringContaining("no whole reply"),
  });
});

test("doctor tries the model that its flags name", async () => {
  const { flags } = await startModel({ unknown: [ECHO] });
  const { findings } = await makeMuster().json(["doctor", ...flags]);
  expect(findings).toContainEqual({
    name: "model",
    status: "ok",
    text: expect.stringMatching(/^compatible\/scripted .*\nIt made a tool call/),
  });
});
