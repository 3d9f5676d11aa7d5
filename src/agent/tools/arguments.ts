// Reads a call's arguments as a model wrote them. Small models get the types wrong far more often
// than the values, so a value of the wrong type is read as the tool's schema asks.
import { z } from "zod";
import type { ToolDefinition } from "../../effects.ts";
import { messageOf } from "../../errors.ts";
import { isTooComplex, jsonOf, MAX_LEVELS, MAX_VALUES, outsideStrings } from "../../json.ts";
import { clip } from "../../text.ts";
import { specOf } from "./tool.ts";

const MAX_PROBLEMS = 5;
const PROBLEM_CHARACTERS = 500;

export function parseInput<Input>(
  tool: ToolDefinition<Input>,
  json: string,
): { input: Input } | { error: string } {
  const schema = Schema.parse(specOf(tool).input);
  const retry = (how: string): string =>
    `Nothing was done. Call ${tool.name} again with ${how}, in this form: ${formOf(schema)}`;
  if (isTooComplex(json)) {
    const limits = `${MAX_VALUES} values or ${MAX_LEVELS} levels`;
    return { error: `The arguments hold over ${limits}. ${retry("fewer")}` };
  }
  let value: unknown;
  try {
    // Some models write null for each field that they mean to leave out. To a tool that is not
    // Muster's, null may mean something.
    const withoutNulls = (_key: string, field: unknown): unknown => field ?? undefined;
    value = JSON.parse(json.trim() || "{}", tool.schema ? undefined : withoutNulls) ?? {};
  } catch (error) {
    return {
      error: `The arguments are not valid JSON (${messageOf(error)}). ${retry("one JSON object")}`,
    };
  }
  const parsed = tool.input.safeParse(readAs(schema, value, keepsItsDigits(json)), {
    error: (issue) => (issue.input === undefined ? "required, and missing" : undefined),
  });
  if (parsed.success) return { input: parsed.data };
  const problems = parsed.error.issues
    .slice(0, MAX_PROBLEMS)
    .map(
      ({ path, message }) =>
        `- ${z.core.toDotPath(path) || "arguments"}: ${clip(message, PROBLEM_CHARACTERS)}`,
    );
  return { error: `The arguments are wrong:\n${problems.join("\n")}\n${retry("these put right")}` };
}

/** Parsing makes 1 of `1.0`, which as a text is not what was written. */
function keepsItsDigits(json: string): boolean {
  return [...outsideStrings(json, /\d[\d.eE+-]*/)].every(
    ([digits]) => String(Number(digits)) === digits,
  );
}

/** One level of a JSON Schema. An MCP server may have written it, so any of it can be amiss. */
const Schema = z
  .object({
    type: z.union([z.array(z.string()), z.string().transform((type) => [type])]).catch([]),
    enum: z.array(z.unknown()).catch([]),
    properties: z.record(z.string(), z.unknown()).catch({}),
    required: z.array(z.string()).catch([]),
    items: z.unknown().optional(),
    anyOf: z.array(z.unknown()).catch([]),
  })
  .catch({ type: [], enum: [], properties: {}, required: [], anyOf: [] });
type Schema = z.infer<typeof Schema>;

/** An optional field is often written as a choice between its schema and null. */
function schemaOf(written: unknown): Schema {
  const schema = Schema.parse(written);
  const [only, other] = schema.anyOf
    .map((choice) => Schema.parse(choice))
    .filter(({ type }) => type[0] !== "null");
  return only && !other ? only : schema;
}

/** A value that cannot be read as the schema's type stays as it is, for the check to name. */
function readAs(schema: Schema, written: unknown, hasExactNumbers: boolean): unknown {
  if (typeof written === "number" && !hasExactNumbers) return written;
  const value = fits(schema, written) ? written : converted(schema, written);
  const isExact =
    typeof written === "string" && value !== written ? keepsItsDigits(written) : hasExactNumbers;
  if (Array.isArray(value)) {
    const items = schemaOf(schema.items);
    return value.map((item) => readAs(items, item, isExact));
  }
  if (typeof value === "string" && !schema.enum.includes(value)) {
    return schema.enum.find((choice) => choice === value.trim().toLowerCase()) ?? value;
  }
  if (typeof value !== "object" || value === null) return value;
  const fields = Object.entries(value).map(([name, field]) => [
    name,
    Object.hasOwn(schema.properties, name)
      ? readAs(schemaOf(schema.properties[name]), field, isExact)
      : field,
  ]);
  return Object.fromEntries(fields);
}

function fits({ type }: Schema, value: unknown): boolean {
  if (type.length === 0 || value === null || value === undefined) return true;
  if (typeof value === "number" && type.includes("integer")) return true;
  return type.includes(Array.isArray(value) ? "array" : typeof value);
}

function converted(schema: Schema, written: unknown): unknown {
  if (typeof written !== "object" && schema.type.includes("string")) return String(written);
  const value = typeof written === "string" ? (valueIn(written) ?? written) : written;
  if (fits(schema, value)) return value;
  // One item stands for a list of one. A list that is not valid JSON is no item.
  const isOneItem = !(typeof written === "string" && /^\s*(\[\s*["'{]|$)/.test(written));
  return schema.type.includes("array") && isOneItem ? [written] : written;
}

function valueIn(text: string): unknown {
  if (isTooComplex(text)) return undefined;
  return jsonOf(/^\s*(true|false)\s*$/i.test(text) ? text.toLowerCase() : text);
}

const FORM_DEPTH = 3;
const PLACEHOLDERS: Record<string, string> = { integer: "1", number: "1", boolean: "true" };

/** An example of what is required, as JSON. */
function formOf(schema: Schema, depth = 0): string {
  const [type = "string"] = schema.type;
  const inner = (written: unknown): string =>
    depth < FORM_DEPTH ? formOf(schemaOf(written), depth + 1) : "...";
  if (schema.enum.length > 0) return schema.enum.map((each) => JSON.stringify(each)).join(" or ");
  if (type === "array") return `[${inner(schema.items)}]`;
  if (type !== "object") return PLACEHOLDERS[type] ?? '"..."';
  const names = schema.required.length > 0 ? schema.required : Object.keys(schema.properties);
  const fields = names.map((name) => `${JSON.stringify(name)}: ${inner(schema.properties[name])}`);
  return `{${fields.join(", ")}}`;
}
