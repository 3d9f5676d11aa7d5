import { expect, test } from "vitest";
import { portableSchema } from "../../src/mcp/schema.ts";

const text = { type: "string" };
const object = (properties, more = {}) => ({ type: "object", properties, ...more });
const fieldOf = (field, more = {}) =>
  portableSchema(object({ field }, more)).schema.properties.field;

test.each([
  ["nothing", undefined, object({})],
  [
    "no type",
    { properties: { a: text }, required: ["a", "b"] },
    object({ a: text }, { required: ["a"] }),
  ],
  [
    "oneOf beside its properties",
    object({ id: text, title: text }, { oneOf: [{ required: ["id"] }, { required: ["title"] }] }),
    object({ id: text, title: text }, { description: "Give id, or title." }),
  ],
  [
    "anyOf of whole objects",
    {
      anyOf: [
        object({ kind: { const: "a" }, x: text }, { required: ["kind", "x"] }),
        object({ kind: { const: "b" } }, { required: ["kind"] }),
      ],
    },
    object(
      {
        kind: {
          anyOf: [
            { ...text, enum: ["a"] },
            { ...text, enum: ["b"] },
          ],
        },
        x: text,
      },
      { required: ["kind"], description: "Give kind and x, or kind." },
    ),
  ],
  [
    "allOf and a reference",
    {
      allOf: [{ $ref: "#/$defs/a" }, object({ b: text }, { required: ["b"] })],
      $defs: { a: object({ a: text }, { required: ["a"] }) },
      not: { required: ["c"] },
    },
    object({ a: text, b: text }, { required: ["a", "b"] }),
  ],
  [
    "names that Anthropic refuses",
    object({ $top: text, _top: text }, { required: ["$top"] }),
    object({ _top_2: text, _top: text }, { required: ["_top_2"] }),
  ],
])("a schema with %s at the top becomes one plain object", (_, given, schema) => {
  expect(portableSchema(given).schema).toEqual(schema);
});

test.each([
  [{ type: "array" }, { type: "array", items: {} }],
  [
    { type: "array", items: [text, text] },
    { type: "array", items: text },
  ],
  [{ type: "object", required: true }, object({})],
  [{ type: ["string", "null"], properties: {} }, { anyOf: [text, { type: "null" }] }],
  [
    { type: "integer", enum: [1, 2] },
    { type: "integer", description: "(one of [1,2])" },
  ],
  [
    { ...text, format: "uri", description: "A page" },
    { ...text, description: 'A page (format: "uri")' },
  ],
  [
    { type: "number", minimum: 1, maxLength: 2 },
    { type: "number", minimum: 1 },
  ],
  [{ type: "any" }, {}],
  [true, {}],
  [{ $ref: "https://example.com/schema.json" }, {}],
])("the property %j is offered as %j", (given, offered) => {
  expect(fieldOf(given)).toEqual(offered);
});

test("a schema that refers to itself is written out once", () => {
  const $defs = { node: object({ next: { $ref: "#/$defs/node" } }) };
  expect(fieldOf({ $ref: "#/$defs/node" }, { $defs })).toEqual(
    object({ next: object({}, { description: "Nested in the same form." }) }),
  );
});

test("references that double at each level are refused", () => {
  const next = (level) => ({ $ref: `#/$defs/${level + 1}` });
  const $defs = Array.from({ length: 30 }, (_, at) => object({ a: next(at), b: next(at) }));
  expect(() => fieldOf(next(-1), { $defs })).toThrow("too large");
});
