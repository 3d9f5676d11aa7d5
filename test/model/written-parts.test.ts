import fc from "fast-check";
import { expect, test } from "vitest";
import { callsOf, textOf } from "../../src/model/history.ts";
import { writtenCallsIn } from "../../src/model/written-parts.ts";
import { CHAT, CLAUDE } from "./models.ts";
import { chat, messages, textBlock } from "./streams.ts";
import { answered, ask, serve } from "./wire.ts";

const saying = (content) => serve(CHAT, [chat([{ content }])]);
const resultOf = async (content) => (await saying(content)).call();
const ARGUMENTS = '{"command": "echo {}"}';
const JSON_CALL = `{"name": "bash", "arguments": ${ARGUMENTS}}`;

const WRITTEN = {
  "Qwen 2.5": `<tool_call>\n${JSON_CALL}\n</tool_call>`,
  "Qwen 2.5, with no closing tag": `<tool_call>${JSON_CALL}`,
  "Qwen3 Coder":
    "<tool_call>\n<function=bash>\n<parameter=command>\necho {}\n</parameter>\n</function>\n</tool_call>",
  GLM: "<tool_call>bash\n<arg_key>command</arg_key>\n<arg_value>echo {}</arg_value>\n</tool_call>",
  MiniMax:
    '<minimax:tool_call>\n<invoke name="bash">\n<parameter name="command">echo {}</parameter>\n</invoke>\n</minimax:tool_call>',
  "Llama, as JSON": `<|python_tag|>{"name": "bash", "parameters": ${ARGUMENTS}}`,
  "Llama, in a tag": `<function=bash>${ARGUMENTS}</function>`,
  "Mistral, as a list": `[TOOL_CALLS] [${JSON_CALL}]`,
  "Mistral, by name": `[TOOL_CALLS]bash[ARGS]${ARGUMENTS}`,
  DeepSeek: `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>bash<｜tool▁sep｜>${ARGUMENTS}<｜tool▁call▁end｜><｜tool▁calls▁end｜>`,
  Kimi: `<|tool_calls_section_begin|><|tool_call_begin|>functions.bash:0<|tool_call_argument_begin|>${ARGUMENTS}<|tool_call_end|>`,
  "gpt-oss": `<|channel|>commentary to=functions.bash <|constrain|>json<|message|>${ARGUMENTS}`,
};
const ECHO = { name: "bash", command: "echo {}" };
const read = (reply) => callsOf(reply).map(({ name, input }) => ({ name, ...JSON.parse(input) }));

test.each(Object.entries(WRITTEN))("calls written as by %s are calls", async (_, written) => {
  const { reply } = await resultOf(`I will look.\n${written}\n${written}`);
  expect(textOf(reply)).toBe("I will look.");
  expect(read(reply)).toEqual([ECHO, ECHO]);
});

test.each([
  JSON_CALL,
  `\`\`\`json\n${JSON_CALL}\n\`\`\``,
  `\`\`\`xml\n${WRITTEN["Qwen3 Coder"]}\n\`\`\``,
])("a reply that is nothing but %j is a call", async (text) =>
  expect(read((await resultOf(text)).reply)).toEqual([ECHO]),
);

test.each([
  `Parse calls in tags\n\nIt now reads:\n\n\`\`\`\n${WRITTEN["Qwen 2.5"]}\n\`\`\``,
  `Parse calls in tags\n\nIt now reads \`<tool_call>${JSON_CALL}</tool_call>\`.`,
  `Parse calls in tags\n\nIt now reads:\n\n    <tool_call>${JSON_CALL}</tool_call>`,
  `Parse calls in tags\n\nThe log had:\n\n> <tool_call>${JSON_CALL}</tool_call>`,
  `Escape <tool_call> in the log\n\n\`\`\`\n${WRITTEN["Qwen 2.5"]}\n\`\`\``,
  "Escape <tool_call> in the log\n\nThe options are now { escape: true }.",
  "Escape <tool_call> in the log",
  '{"name": "left-pad", "arguments": 2}',
  "Strip <think> and </think>\n\nBoth were shown.",
  "Close the tag\n\n```\n</think>\n```",
])("the report %j stays as it is", async (text) => {
  expect((await resultOf(text)).reply.parts).toEqual([{ type: "text", text }]);
});

test("a written call goes back as a real one, with its result", async () => {
  const { call, bodies } = await saying(WRITTEN.GLM);
  await call({ history: answered((await call()).reply) });
  const [, , reply, result] = bodies[1].messages;
  expect(reply.tool_calls).toMatchObject([{ id: result.tool_call_id, function: { name: "bash" } }]);
});

test("a written call with broken arguments is a call that cannot be run by mistake", async () => {
  const { reply } = await resultOf(
    '<tool_call>{"name": "bash", "arguments": {"command": "rm "a"}}',
  );
  const [{ name, input }] = callsOf(reply);
  expect(name).toBe("bash");
  expect(() => JSON.parse(input)).toThrow();
});

test("a call is found after a mark that is only quoted", () => {
  const { calls } = writtenCallsIn(`I will use \`<tool_call>\`.\n${WRITTEN.GLM}`, []) ?? {};
  expect(calls).toMatchObject([{ name: "bash" }]);
});

test("markup inside an argument in JSON is only that argument", () => {
  const input = { content: "<function=bash><parameter=command>ls</parameter>" };
  const written = `<tool_call>${JSON.stringify({ name: "write", arguments: input })}</tool_call>`;
  expect(writtenCallsIn(written, []).calls).toEqual([
    { name: "write", input: JSON.stringify(input) },
  ]);
});

test.each([
  `<function=write><parameter=content>Write ${WRITTEN["Qwen3 Coder"]}</parameter></function>`,
  "<function=write><parameter=content>a<parameter=path>b</parameter></parameter></function>",
  '<function=write>{"content": "<function=bash><parameter=command>ls</parameter>"}</function>',
  "<function=grep><parameter=pattern>a</parameter><parameter=path>src</function>",
])("no call is made of %j, where a value has no clear end", (written) => {
  expect(writtenCallsIn(written, []).calls).toEqual([]);
});

test("a closing tag of thinking inside an argument does not turn the call into a report", async () => {
  const { reply } = await resultOf(WRITTEN["Qwen3 Coder"].replace("echo {}", "a\n</think>\nb"));
  expect(read(reply)).toEqual([{ name: "bash", command: "a\n</think>\nb" }]);
});

test("a call with a brace too many is not run with its wrapping for arguments", () => {
  const [{ input }] = writtenCallsIn(`<tool_call>${JSON_CALL}}`, []).calls;
  expect(() => JSON.parse(input)).toThrow();
});

test("a reply of deeply nested JSON is no call, and breaks nothing", () => {
  const text = `{"name": "bash", "arguments": ${"[".repeat(20_000)}${"]".repeat(20_000)}}`;
  expect(writtenCallsIn(text, ["bash"])).toBeUndefined();
});

test("written calls count towards the limit on a reply's parts", async () => {
  const { failure } = await resultOf("<function=bash>{}".repeat(10_001));
  expect(failure).toMatchObject({ kind: "fatal", message: expect.stringContaining("10000 parts") });
});

test("a call that names no tool is tried again, with the right form", async () => {
  expect((await resultOf("<tool_call>run the tests</tool_call>")).failure).toMatchObject({
    kind: "transient",
    advice: expect.stringContaining('<tool_call>{"name": '),
  });
});

test("a vendor that signs its replies is asked for a real call", async () => {
  const { call } = await serve(CLAUDE, [messages([textBlock(WRITTEN.MiniMax)])]);
  expect((await call()).failure.advice).toContain("real tool call");
});

test.each([
  "<think>\nHmm.\n</think>\n\nDone.",
  "Hmm.\n</think>\nDone.",
  "[THINK]Hmm.[/THINK]Done.",
])("the thinking in %j is not its text, and goes back as it came", async (content) => {
  const { call, bodies } = await saying(content);
  const { reply } = await call();
  expect(textOf(reply)).toBe("Done.");
  await call({ history: [ask, reply, ask] });
  expect(bodies[1].messages[2]).toEqual({ role: "assistant", content });
});

test.each(["<think>Hmm.</think>", "<think>Hmm, and", `<think>${WRITTEN.GLM}</think>`])(
  "%j is an empty reply",
  async (content) => expect((await resultOf(content)).failure.message).toBe("The reply was empty."),
);

test("any value comes back whole from a call written as JSON or in tags", () => {
  const values = fc.array(fc.constantFrom("a", "\n", "{", "}", '"', "`", "<", ">", "</function>"));
  fc.assert(
    fc.property(values, (pieces) => {
      const command = pieces.join("");
      for (const written of [
        `<tool_call>${JSON.stringify({ name: "bash", arguments: { command } })}</tool_call>`,
        `<function=bash>\n<parameter=command>\n${command}\n</parameter>\n</function>`,
      ]) {
        expect(writtenCallsIn(written, []).calls).toEqual([
          { name: "bash", input: JSON.stringify({ command }) },
        ]);
      }
    }),
    { seed: 1 },
  );
});
