// MCP allows any JSON Schema, and a provider refuses a whole request for one that it dislikes. So a
// server's schema is rewritten in the small part that all of them take. What that cannot say goes
// into descriptions, and the server still checks the arguments by its own.

import { isRecord } from "../json.ts";

type Schema = Record<string, unknown>;

const TYPES = ["object", "array", "string", "number", "integer", "boolean", "null"];
const BOUNDS: Record<string, string[]> = {
  array: ["minItems", "maxItems"],
  string: ["minLength", "maxLength"],
  number: ["minimum", "maximum"],
  integer: ["minimum", "maximum"],
};
const SAID_IN_WORDS = ["format", "pattern", "default", "exclusiveMinimum", "exclusiveMaximum"];
/** Anthropic's rule, which it applies at the top only. */
const PROPERTY_NAME = /^[\w.-]{1,64}$/;
/** References that are written out can multiply a schema's size at each level. */
const MAX_PARTS = 5000;
const MAX_DEPTH = 40;

interface PortableSchema {
  schema: Schema;
  /** Gives renamed arguments the names that the server knows. */
  restore(input: Record<string, unknown>): Record<string, unknown>;
}

/** Throws, with the reason, for one that cannot be rewritten. */
export function portableSchema(given: unknown): PortableSchema {
  const root = objectOf(given);
  const top = asOneObject(new Rewriter(root).rewrite(root, []));
  const names = portableNames(Object.keys(objectOf(top.properties)));
  const originals = new Map([...names].map(([original, name]) => [name, original]));
  const required = listOf(top.required).map((name) => names.get(String(name)));
  return {
    schema: {
      ...top,
      properties: renamed(objectOf(top.properties), names),
      ...(required.length > 0 && { required }),
    },
    restore: (input) => renamed(input, originals),
  };
}

class Rewriter {
  readonly #root: Schema;
  #parts = 0;

  constructor(root: Schema) {
    this.#root = root;
  }

  /** `within` holds the references that were followed to come here. */
  rewrite(given: unknown, within: readonly string[], depth = 0): Schema {
    if (depth > MAX_DEPTH) throw new Error("its schema is nested too deeply");
    const followed = [...within];
    const node = this.#flatten(given, within, followed);
    const inner = (child: unknown): Schema => this.rewrite(child, followed, depth + 1);
    const choices = [...listOf(node.anyOf), ...listOf(node.oneOf)];
    const { anyOf, oneOf, description, ...shared } = node;
    // Gemini takes no `type` beside `anyOf`, so each choice gets what they share.
    const forms =
      choices.length > 0
        ? choices.map((choice) => inner({ allOf: [shared, choice] }))
        : typesOf(node).map((type) => ({ type, ...keywordsFor(type, node, inner) }));
    const words = describe(node);
    return { ...anyOfThese(forms), ...(words && { description: words }) };
  }

  /** Writes out `$ref` and `allOf`, and adds each reference to `followed`. A cycle is cut. */
  #flatten(given: unknown, within: readonly string[], followed: string[]): Schema {
    if (++this.#parts > MAX_PARTS) throw new Error("its schema is too large");
    const { $ref, allOf, ...own } = objectOf(given);
    const parts = listOf(allOf).map((part) => this.#flatten(part, within, followed));
    if (typeof $ref === "string") {
      const target = objectOf(this.#find($ref));
      const isCycle = within.includes($ref);
      followed.push($ref);
      parts.push(
        isCycle
          ? { type: target.type, description: "Nested in the same form." }
          : this.#flatten(target, [...within, $ref], followed),
      );
    }
    return [...parts, own].reduce(both);
  }

  /** A reference that leads nowhere, or to another file, allows any value. */
  #find(reference: string): unknown {
    const [start, ...keys] = decodeURIComponent(reference).split("/");
    if (start !== "#") return undefined;
    return keys.reduce<unknown>(
      (node, key) => Object(node)[key.replaceAll("~1", "/").replaceAll("~0", "~")],
      this.#root,
    );
  }
}

function both(first: Schema, second: Schema): Schema {
  const merged = { ...first, ...second };
  if (first.properties && second.properties) {
    const [ours, theirs] = [objectOf(first.properties), objectOf(second.properties)];
    merged.properties = mapped({ ...ours, ...theirs }, (schema, name) =>
      Object.hasOwn(ours, name) ? { allOf: [ours[name], schema] } : schema,
    );
  }
  return { ...merged, required: [...listOf(first.required), ...listOf(second.required)] };
}

function typesOf(node: Schema): string[] {
  const stated = TYPES.filter((type) => [node.type].flat().includes(type));
  if (stated.length > 0) return stated;
  if (node.properties) return ["object"];
  if (node.items || node.prefixItems) return ["array"];
  return TYPES.filter((type) => type !== "object" && valuesOf(node).some((v) => typeof v === type));
}

/** OpenAI needs `properties` and `items`. Gemini refuses a keyword of another type's. */
function keywordsFor(type: string, node: Schema, inner: (child: unknown) => Schema): Schema {
  if (type === "object") {
    const properties = mapped(objectOf(node.properties), inner);
    const required = Object.keys(properties).filter((name) => listOf(node.required).includes(name));
    return { properties, ...(required.length > 0 && { required }) };
  }
  const stated = (BOUNDS[type] ?? []).filter((key) => typeof node[key] === "number");
  const bounds = Object.fromEntries(stated.map((key) => [key, node[key]]));
  if (type === "array") {
    const items = [...listOf(node.prefixItems), node.items ?? []].flat().filter(Boolean);
    return { items: anyOfThese(items.map(inner)), ...bounds };
  }
  return { ...(type === "string" && hasPlainValues(node) && { enum: valuesOf(node) }), ...bounds };
}

function valuesOf(node: Schema): unknown[] {
  return "const" in node ? [node.const] : [...new Set(listOf(node.enum))];
}

/** Gemini takes only an `enum` of words. */
function hasPlainValues(node: Schema): boolean {
  const values = valuesOf(node);
  return values.length > 0 && values.every((value) => typeof value === "string" && value !== "");
}

function describe(node: Schema): string {
  const notes = SAID_IN_WORDS.filter((key) => (node[key] ?? undefined) !== undefined).map(
    (key) => `${key}: ${JSON.stringify(node[key])}`,
  );
  if (valuesOf(node).length > 0 && !hasPlainValues(node))
    notes.push(`one of ${JSON.stringify(valuesOf(node))}`);
  const { type } = objectOf(node.additionalProperties);
  if (type !== undefined || node.additionalProperties === true)
    notes.push(`takes other keys too${type ? `, each of type ${type}` : ""}`);
  const own = typeof node.description === "string" ? node.description : "";
  return notes.length > 0 ? `${own} (${notes.join("; ")})`.trim() : own;
}

function anyOfThese(forms: readonly Schema[]): Schema {
  const distinct = [...new Map(forms.map((form) => [JSON.stringify(form), form])).values()];
  return distinct.length > 1 ? { anyOf: distinct } : (distinct[0] ?? {});
}

/** Anthropic and OpenAI take only one plain object at the top. */
function asOneObject(top: Schema): Schema {
  const forms = formsOf(top).filter(({ type = "object" }) => type === "object");
  if (forms.length === 0) throw new Error("its arguments are not an object");
  const choices = new Map<string, Schema[]>();
  for (const [name, schema] of forms.flatMap((form) => Object.entries(objectOf(form.properties))))
    choices.set(name, [...(choices.get(name) ?? []), objectOf(schema)]);
  const needs = forms.map((form) => listOf(form.required));
  const required = [...choices.keys()].filter((name) => needs.every((all) => all.includes(name)));
  const either = new Set(needs.map((names) => names.join(" and ") || "nothing"));
  const description = [top.description, either.size > 1 && `Give ${[...either].join(", or ")}.`]
    .filter(Boolean)
    .join(" ");
  return {
    type: "object",
    properties: mapped(Object.fromEntries(choices), anyOfThese),
    ...(required.length > 0 && { required }),
    ...(description && { description }),
  };
}

function formsOf(schema: Schema): Schema[] {
  return schema.anyOf ? listOf(schema.anyOf).map(objectOf).flatMap(formsOf) : [schema];
}

/** By the server's name for each property, the one that a model is told. */
function portableNames(originals: readonly string[]): Map<string, string> {
  const taken = new Set(originals);
  const nameFor = (original: string): string => {
    if (PROPERTY_NAME.test(original)) return original;
    const plain = original.replace(/[^\w.-]/g, "_").slice(0, 58) || "_";
    const name = taken.has(plain) ? `${plain}_${taken.size}` : plain;
    taken.add(name);
    return name;
  };
  return new Map(originals.map((original) => [original, nameFor(original)]));
}

function renamed(fields: Schema, names: ReadonlyMap<string, string>): Schema {
  return Object.fromEntries(Object.entries(fields).map(([key, it]) => [names.get(key) ?? key, it]));
}

function mapped<T>(fields: Record<string, T>, change: (field: T, key: string) => unknown): Schema {
  return Object.fromEntries(Object.entries(fields).map(([key, it]) => [key, change(it, key)]));
}

function objectOf(value: unknown): Schema {
  return isRecord(value) ? value : {};
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}
