import { expect, test } from "vitest";
import { z } from "zod";
import { parseInput } from "../../src/agent/tools/arguments.ts";
import { PLAN_TOOLS } from "../../src/agent/tools/plan-tools.ts";
import { specOf } from "../../src/agent/tools/tool.ts";
import { WORKSPACE_TOOLS } from "../../src/agent/tools/workspace-tools.ts";
import { toolNamed } from "./setup.ts";

const nested = {
  name: "plan",
  description: "",
  input: z.strictObject({
    tasks: z.array(z.object({ const: z.literal("a"), size: z.int().positive().optional() })),
  }),
};

test("the four specs fit in 1,900 bytes", () => {
  expect(Buffer.byteLength(JSON.stringify(WORKSPACE_TOOLS.map(specOf)))).toBeLessThan(1900);
});

test("a schema has only keywords that every vendor takes", () => {
  const properties = { const: { type: "string", enum: ["a"] }, size: { type: "integer" } };
  const items = { type: "object", properties, required: ["const"] };
  expect(specOf(nested).input).toEqual({
    type: "object",
    properties: { tasks: { type: "array", items } },
    required: ["tasks"],
  });
});

test("null means absent at any depth, and no arguments mean an empty object", () => {
  expect(parseInput(nested, '{"tasks":[{"const":"a","size":null}]}')).toStrictEqual({
    input: { tasks: [{ const: "a" }] },
  });
  expect(parseInput({ ...nested, input: z.object({}) }, " ")).toEqual({ input: {} });
});

test("a tool with a schema of its own gets null as it was written", () => {
  const tool = { ...nested, input: z.looseObject({}), schema: { type: "object" } };
  expect(parseInput(tool, '{"owner":null}')).toStrictEqual({ input: { owner: null } });
});

test.each([
  ['{"tasks": [', /not valid JSON/],
  ["", /tasks: required/],
  ["[]", /arguments: .*expected object/],
  ['{"tasks":[{"const":"a","size":"two"}]}', /tasks\[0\]\.size: .*expected number/],
])("the fault in %j is named", (json, words) => {
  expect(parseInput(nested, json).error).toMatch(words);
});

test.each([
  [
    "bash",
    { command: "ls", timeout_seconds: "30", background: "True" },
    { timeout_seconds: 30, background: true },
  ],
  ["bash", JSON.stringify({ command: "ls" }), { command: "ls" }],
  ["write", { path: 404, content: "[1, 2]" }, { path: "404", content: "[1, 2]" }],
  [
    "edit",
    { path: "a", old: "true", new: "null", all: "false" },
    { old: "true", new: "null", all: false },
  ],
])("%s reads %j by its schema", (name, written, input) => {
  expect(parseInput(toolNamed(name), JSON.stringify(written))).toMatchObject({ input });
});

test.each([
  [{ checks: '["make", "make test"]' }, { checks: ["make", "make test"] }],
  [{ checks: "[ -f out.txt ]" }, { checks: ["[ -f out.txt ]"] }],
  [{ checks: "true" }, { checks: ["true"] }],
  [{ effort: "High" }, { effort: "high" }],
])("a list in a string is read as the list, with %j inside it", (written, read) => {
  const task = { id: "a", title: "A", description: "Do a." };
  const tasks = JSON.stringify([{ ...task, ...written }]);
  const delegate = PLAN_TOOLS.find(({ name }) => name === "delegate");
  expect(parseInput(delegate, JSON.stringify({ tasks })).input.tasks).toEqual([
    { ...task, ...read },
  ]);
});

test("a schema from a server is read too, and a value that it leaves open stays as it is", () => {
  const properties = {
    page: { anyOf: [{ type: "integer" }, { type: "null" }] },
    any: true,
    id: { type: ["string", "number"] },
  };
  const tool = { ...nested, input: z.looseObject({}), schema: { type: "object", properties } };
  expect(parseInput(tool, '{"page":"2","any":"2","id":"2"}').input).toEqual({
    page: 2,
    any: "2",
    id: "2",
  });
});

test.each(['{"tasks": "[{\\"const\\": "}', '{"tasks": [', "{}"])(
  "the error for %s shows the right form",
  (json) => {
    expect(parseInput(nested, json).error).toContain('in this form: {"tasks": [{"const": ');
  },
);

test("deeply nested arguments are refused, as they are or in a string", () => {
  const deep = `${"[".repeat(20_000)}${"]".repeat(20_000)}`;
  const schema = { type: "object", properties: { tasks: { type: "array" } } };
  const served = { ...nested, input: z.looseObject({}), schema };
  expect(parseInput(served, `{"tasks": ${deep}}`).error).toMatch(/100 levels/);
  expect(parseInput(nested, JSON.stringify({ tasks: deep })).error).toMatch(/tasks/);
});

test.each(["1.0", "3.10", "12345678901234567890"])(
  "the number %s is not read as a text with other digits",
  (number) => {
    const { error } = parseInput(toolNamed("write"), `{"path": "a", "content": ${number}}`);
    expect(error).toMatch(/content: .*expected string/);
  },
);

test("a call is described in one short line with no control characters", () => {
  const line = toolNamed("bash").describe({ command: `a\n\x1b[2Jb ${"c".repeat(500)}` });
  expect(line).toMatch(/^\$ a \[2Jb c+…$/);
  expect(line).toHaveLength(200);
});
