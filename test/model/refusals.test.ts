import { expect, test } from "vitest";
import { CHAT, CLAUDE, GEMINI, GPT, ONE_CALL, ROUTER } from "./models.ts";
import { gemini } from "./streams.ts";
import { answered, ask, http, serve } from "./wire.ts";

const refusal = (message, code = 400) =>
  http(400, { type: "error", error: { type: "bad", code, message } });
const tool = (name) => ({
  name,
  description: "A tool.",
  input: { type: "object", properties: {} },
});
const tools = ["bash", "mcp__tracker__find", "mcp__tracker__close"].map(tool);
const namesIn = (body) =>
  tools.map(({ name }) => name).filter((name) => JSON.stringify(body.tools).includes(name));

test.each([
  [CLAUDE, "tools.1.custom.input_schema: JSON schema is invalid.", ["bash", "mcp__tracker__close"]],
  [
    GPT,
    "Invalid schema for function 'mcp__tracker__close': array schema missing items.",
    ["bash", "mcp__tracker__find"],
  ],
  [
    GPT,
    "Invalid 'tools': array too long. Expected an array with maximum length 2",
    ["bash", "mcp__tracker__find"],
  ],
  [
    GEMINI,
    "* GenerateContentRequest.tools[0].function_declarations[2].parameters: bad",
    ["bash", "mcp__tracker__find"],
  ],
  [CHAT, "JSON schema conversion failed: Unrecognized schema", ["bash"]],
])("when %s says %j, the request goes again with %j", async (name, words, left) => {
  const { call, bodies } = await serve(name, [refusal(words), ONE_CALL[name]]);
  expect((await call({ tools })).notices).toEqual([expect.stringMatching(/refused mcp__tracker/)]);
  expect(await call({ tools })).not.toHaveProperty("notices");
  expect(bodies.slice(1).map(namesIn)).toEqual([left, left]);
});

test("a refusal of one of Muster's own tools is fatal", async () => {
  const { call, bodies } = await serve(CLAUDE, [refusal("tools.0.custom.input_schema: invalid")]);
  expect((await call({ tools })).failure.kind).toBe("fatal");
  expect(bodies).toHaveLength(1);
});

test.each([
  [CLAUDE, "messages.4.content.0: Could not process image"],
  [CLAUDE, "At least one of the image dimensions exceed max allowed size"],
  [CLAUDE, "Image does not match the provided media type image/png"],
  [GPT, "The image data you provided does not represent a valid image."],
  [GEMINI, "Unable to process input image."],
  [CHAT, "Failed to load image or audio file"],
])("when %s says %j, only the newest image is left out", async (name, words) => {
  const answers = [ONE_CALL[name], ONE_CALL[name], refusal(words), ONE_CALL[name]];
  const { call, bodies } = await serve(name, answers);
  const shown = (base64) => ({ text: "An image.", image: { mediaType: "image/png", base64 } });
  const first = answered((await call()).reply, [ask], shown("R09PRA=="));
  const second = answered((await call({ history: first })).reply, first, shown("QkFEQkFE"));
  expect(await call({ history: second })).toHaveProperty("reply");
  expect(JSON.stringify(bodies[3])).toMatch(/R09PRA==.*refused this image/);
  expect(JSON.stringify(bodies[3])).not.toContain("QkFEQkFE");
});

test("OpenRouter is sent an output limit, which shrinks to fit a window that it names", async () => {
  const small = refusal("This endpoint's maximum context length is 30000 tokens.");
  const { call, bodies } = await serve(ROUTER, [small, ONE_CALL[ROUTER]]);
  expect(await call()).toHaveProperty("reply");
  expect(bodies.map((body) => body.max_tokens)).toEqual([32_000, 6000]);
});

test("Gemini gets the results of one reply's calls in one turn", async () => {
  const both = gemini(
    ["a", "b"].map((command) => ({
      functionCall: { name: "bash", args: { command } },
      thoughtSignature: "SIGNED",
    })),
  );
  const { call, bodies } = await serve(GEMINI, [both]);
  await call({ history: answered((await call()).reply) });
  expect(bodies[1].contents.map(({ role, parts }) => [role, parts.length])).toEqual([
    ["user", 1],
    ["model", 2],
    ["user", 2],
  ]);
});
