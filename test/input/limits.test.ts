import { expect, test } from "vitest";
import { Updates } from "../../src/agent/outside/acp/updates.ts";
import { parseInput } from "../../src/agent/tools/arguments.ts";
import { PLAN_TOOLS } from "../../src/agent/tools/plan-tools.ts";
import { VERDICT_TOOL } from "../../src/agent/tools/verdict.ts";
import { connectModel } from "../../src/model/connect.ts";
import { makeLibrary } from "../support/library.ts";
import { fail, say, startModel, write } from "../support/model-server.ts";

const LONG = "x".repeat(100_001);

test.each([
  ["delegate", { tasks: Array(50_000).fill({}) }, /over 50000 values/],
  ["send", { to: "parent", text: LONG }, /text: is over 100000 characters/],
  ["ask", { question: "Which?", options: Array(101).fill("a") }, /options: has over 100/],
  ["give_up", { reason: LONG }, /reason: is over/],
  ["verdict", { result: "holds", reason: LONG }, /reason: is over/],
])("%s refuses arguments past its limit", (name, input, words) => {
  const tool = [...PLAN_TOOLS, VERDICT_TOOL].find((each) => each.name === name);
  expect(parseInput(tool, JSON.stringify(input))).toEqual({ error: expect.stringMatching(words) });
});

test("signs inside a text are not counted as values", () => {
  const input = { to: "parent", text: '\\",[{'.repeat(20_000) };
  const send = PLAN_TOOLS.find(({ name }) => name === "send");
  expect(parseInput(send, JSON.stringify(input))).toEqual({ input });
});

test.each([
  ["text", () => say("x".repeat(4_000_001))],
  ["a call", () => write("a", "x".repeat(4_000_001))],
  ["one event", () => say("x".repeat(17_000_000))],
  ["an error", () => fail(500, "x".repeat(17_000_000))],
])("a reply with too much in %s fails for good", async (_, answer) => {
  const { name, url } = await startModel({ unknown: answer });
  const model = await connectModel({ name, baseUrl: url, env: {} });
  const history = [{ role: "user", text: "Hello" }];
  const { signal } = new AbortController();
  const { failure } = await model.call({
    conversation: "c",
    system: "",
    tools: [],
    history,
    signal,
  });
  expect(failure).toEqual({ kind: "fatal", message: expect.stringContaining("4 million") });
});

test("a long report is cut with a mark, and its work lands", async () => {
  const { run } = await makeLibrary({
    root: [write("a", "1"), say(`Add a\n\n${LONG.repeat(10)}`)],
  });
  const { status, report, branch } = await run({ review: false });
  expect([status, report.length, report.slice(-7)]).toEqual(["done", 100_007, "… [cut]"]);
  expect(branch).not.toBeNull();
});

test("an outside agent's reply stops growing at the length of a report", () => {
  let said = "";
  const updates = new Updates({ said: (text) => (said += text) }, 0);
  const content = { type: "text", text: "x".repeat(30_000) };
  for (let n = 0; n < 10; n++) updates.take({ sessionUpdate: "agent_message_chunk", content });
  expect([updates.reply, said]).toEqual(Array(2).fill(`${"x".repeat(100_000)}… [cut]`));
});
