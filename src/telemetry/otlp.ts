// The part of OTLP's ExportTraceServiceRequest that Muster fills, in both of its encodings.

import manifest from "../../package.json" with { type: "json" };

/** One that is undefined is left out. */
export type Attributes = Record<string, string | number | undefined>;

/** Ids are in hex, and times are milliseconds since 1970. */
export interface Span {
  trace: string;
  id: string;
  parent: string | undefined;
  name: string;
  /** It is a request to another service. */
  isClient?: boolean;
  from: number;
  to: number;
  /** With `error.type` among them, the span has failed. */
  attributes: Attributes;
}

type Value = string | number | Message | Message[];
interface Message {
  [field: string]: Value | undefined;
}

const KIND = { internal: 1, client: 3 };
const STATUS_ERROR = 2;

/** In the form of OTLP's JSON. */
export function requestOf(resource: Attributes, spans: readonly Span[]): Message {
  const scope = { name: manifest.name, version: manifest.version };
  const scopeSpans = [{ scope, spans: spans.map(spanOf) }];
  return { resourceSpans: [{ resource: { attributes: keyValuesOf(resource) }, scopeSpans }] };
}

function spanOf({ trace, id, parent, name, isClient, from, to, attributes }: Span): Message {
  return {
    traceId: trace,
    spanId: id,
    parentSpanId: parent,
    name,
    kind: isClient ? KIND.client : KIND.internal,
    startTimeUnixNano: `${Math.round(Math.min(from, to))}000000`,
    endTimeUnixNano: `${Math.round(to)}000000`,
    attributes: keyValuesOf(attributes),
    status: attributes["error.type"] === undefined ? undefined : { code: STATUS_ERROR },
  };
}

function keyValuesOf(attributes: Attributes): Message[] {
  return Object.entries(attributes).flatMap(([key, value]): Message[] => {
    if (value === undefined) return [];
    if (typeof value === "string") return [{ key, value: { stringValue: value } }];
    const isWhole = Number.isSafeInteger(value);
    return [{ key, value: isWhole ? { intValue: String(value) } : { doubleValue: value } }];
  });
}

/** By the values of `OTEL_EXPORTER_OTLP_PROTOCOL`. */
export const ENCODINGS = new Map<string, { type: string; encode(request: Message): Buffer }>([
  ["http/json", { type: "application/json", encode: (body) => Buffer.from(JSON.stringify(body)) }],
  [
    "http/protobuf",
    { type: "application/x-protobuf", encode: (body) => protobufOf(body, REQUEST) },
  ],
]);

/** Each field's number and type, from opentelemetry-proto. */
interface Schema {
  [field: string]: [number, "string" | "hex" | "varint" | "fixed64" | "double" | Schema];
}

const KEY_VALUE: Schema = {
  key: [1, "string"],
  value: [2, { stringValue: [1, "string"], intValue: [3, "varint"], doubleValue: [4, "double"] }],
};
const SPAN: Schema = {
  traceId: [1, "hex"],
  spanId: [2, "hex"],
  parentSpanId: [4, "hex"],
  name: [5, "string"],
  kind: [6, "varint"],
  startTimeUnixNano: [7, "fixed64"],
  endTimeUnixNano: [8, "fixed64"],
  attributes: [9, KEY_VALUE],
  status: [15, { code: [3, "varint"] }],
};
const SCOPE_SPANS: Schema = {
  scope: [1, { name: [1, "string"], version: [2, "string"] }],
  spans: [2, SPAN],
};
const REQUEST: Schema = {
  resourceSpans: [
    1,
    { resource: [1, { attributes: [1, KEY_VALUE] }], scopeSpans: [2, SCOPE_SPANS] },
  ],
};

function protobufOf(message: Message, schema: Schema): Buffer {
  const fields = Object.entries(schema).flatMap(([name, [number, type]]) =>
    [message[name] ?? []].flat().flatMap((value) => {
      const [wireType, ...bytes] = wireOf(value, type);
      return [varint(number * 8 + wireType), ...bytes];
    }),
  );
  return Buffer.concat(fields);
}

function wireOf(value: Value, type: Schema[string][1]): [wireType: number, ...Buffer[]] {
  if (type === "varint") return [0, varint(value as string | number)];
  if (type === "fixed64" || type === "double") {
    const bytes = Buffer.alloc(8);
    if (type === "double") bytes.writeDoubleLE(value as number);
    else bytes.writeBigUInt64LE(BigInt(value as string));
    return [1, bytes];
  }
  const bytes =
    typeof type === "string"
      ? Buffer.from(value as string, type === "hex" ? "hex" : "utf8")
      : protobufOf(value as Message, type);
  return [2, varint(bytes.length), bytes];
}

function varint(value: string | number): Buffer {
  const bytes = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return Buffer.from([...bytes, Number(rest)]);
}
