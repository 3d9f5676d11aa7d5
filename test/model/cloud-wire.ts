// Loopback stand-ins for the clouds: their services, and those that hand out credentials.
import { createHash, createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { crc32 } from "node:zlib";
import { onTestFinished } from "vitest";
import { sse } from "./wire.ts";

/** Keeps each request. An answer is a list of events or a function, and the last one repeats. */
export async function standIn(answers, create = createServer) {
  const requests = [];
  const server = create(async (incoming, response) => {
    const { url, headers } = incoming;
    const count = requests.push({ url, headers, body: await text(incoming) });
    const answer = answers[Math.min(count, answers.length) - 1];
    (Array.isArray(answer) ? sse(answer) : answer)(response, requests.at(-1));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address();
  return { url: `http://127.0.0.1:${port}`, port, requests };
}

function uint32(value) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

/** One message of AWS's binary event stream. */
export function frame(type, payload, kind = "event") {
  const fields = Object.entries({ ":message-type": kind, [`:${kind}-type`]: type });
  const headers = Buffer.concat(
    fields.flatMap(([name, value]) =>
      [[name.length], name, [7, 0, value.length], value].map((part) => Buffer.from(part)),
    ),
  );
  const body = Buffer.from(JSON.stringify(payload));
  const lengths = Buffer.concat([
    uint32(16 + headers.length + body.length),
    uint32(headers.length),
  ]);
  const message = Buffer.concat([lengths, uint32(crc32(lengths)), headers, body]);
  return Buffer.concat([message, uint32(crc32(message))]);
}

export const eventStream = (frames) => (response) =>
  response
    .writeHead(200, { "content-type": "application/vnd.amazon.eventstream" })
    .end(Buffer.concat(frames));

/** Anthropic's events, as Bedrock wraps them. */
export const chunks = (events) =>
  events.map((event) =>
    frame("chunk", { bytes: Buffer.from(JSON.stringify(event)).toString("base64") }),
  );

/** Whose key signed a request, and for what, if its SigV4 signature is right for `secret`. */
export function signer({ url, headers, body }, secret) {
  const [, id, scope, signed, signature] =
    /Credential=([^/]+)\/(\S+), SignedHeaders=(\S+), Signature=(\w+)/.exec(headers.authorization);
  const hash = (data) => createHash("sha256").update(data).digest("hex");
  const hmac = (key, data) => createHmac("sha256", key).update(data).digest();
  const canonical = [
    "POST",
    url.split("/").map(encodeURIComponent).join("/"),
    "",
    ...signed.split(";").map((name) => `${name}:${headers[name]}`),
    "",
    signed,
    hash(body),
  ];
  const toSign = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, hash(canonical.join("\n"))];
  const key = scope.split("/").reduce(hmac, `AWS4${secret}`);
  const isRight = hmac(key, toSign.join("\n")).toString("hex") === signature;
  return isRight ? `${id} ${scope.split("/").slice(1, 3).join(" ")}` : "a wrong signature";
}
