import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";

const { ExportTraceServiceRequest } = createRequire(import.meta.url)(
  "@opentelemetry/otlp-transformer/build/src/generated/root.js",
).opentelemetry.proto.collector.trace.v1;

const IDS = ["traceId", "spanId", "parentSpanId"];

/** Reads protobuf by OpenTelemetry's own definitions, into the form of OTLP's JSON. */
export function decode(bytes) {
  const message = ExportTraceServiceRequest.decode(bytes);
  const plain = ExportTraceServiceRequest.toObject(message, { longs: String, bytes: String });
  return JSON.parse(JSON.stringify(plain), (key, value) =>
    IDS.includes(key) ? Buffer.from(value, "base64").toString("hex") : value,
  );
}

export const valuesOf = (attributes) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

/** It answers with its `status`, and not at all while that is null. */
export async function startCollector(status: number | null = 200) {
  const collector = { status, url: "", requests: [], spans: [] };
  const server = createServer(async (request, response) => {
    const { url, headers } = request;
    const bytes = await buffer(request);
    const body = headers["content-type"] === "application/json" ? JSON.parse(bytes) : decode(bytes);
    const [{ resource, scopeSpans }] = body.resourceSpans;
    collector.requests.push({ url, headers, resource: valuesOf(resource.attributes) });
    if (collector.status === 200) {
      for (const span of scopeSpans[0].spans)
        collector.spans.push({ ...span, attributes: valuesOf(span.attributes) });
    }
    if (collector.status !== null) response.writeHead(collector.status).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  collector.url = `http://127.0.0.1:${server.address().port}`;
  return collector;
}
