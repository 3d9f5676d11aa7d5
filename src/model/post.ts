import { type Agent, type IncomingMessage, request as plainRequest } from "node:http";
import { codeOf } from "../errors.ts";
import { noteBytes } from "./stream-watch.ts";

/** What the provider packages give their `fetch`, and the proxy to go through. */
interface Posting {
  method?: string;
  headers: Record<string, string>;
  body?: string;
  signal?: AbortSignal;
  agent: Agent | undefined;
}

/** Changes the text of a good answer as it arrives. */
export type Rewrite = (text: AsyncIterable<string>, type: string) => AsyncIterable<string>;

const MOST_REDIRECTS = 20;

/** A `fetch` for the provider packages over `node:http`, since Node's own takes no proxy agent. */
export function poster(agent?: Agent, rewrite?: Rewrite): typeof fetch {
  return async (url, init) => {
    const answer = await follow(new URL(String(url)), { ...(init as Posting), agent }).catch(
      (cause) => {
        // The packages know a server that cannot be reached by this error.
        throw init?.signal?.aborted ? cause : new TypeError("fetch failed", { cause });
      },
    );
    return responseOf(answer, init?.signal ?? undefined, rewrite);
  };
}

function responseOf(answer: IncomingMessage, signal?: AbortSignal, rewrite?: Rewrite): Response {
  const { statusCode: status = 0, statusMessage: statusText, headers } = answer;
  const body = streamOf(
    rewrite && status < 300
      ? rewrite(noting(answer.setEncoding("utf8"), signal), headers["content-type"] ?? "")
      : noting(answer, signal),
  );
  const fields = Object.entries(headers).map(([name, value]) => [name, String(value)]);
  try {
    return new Response(body, { status, statusText, headers: fields });
  } catch {
    // `Response` refuses a status above 599, and one that allows no body, such as 204.
    answer.destroy();
    throw new Error(`The server answered with HTTP ${status}, and no reply.`);
  }
}

/** The headers hold a key, so a redirect to another server is not followed. */
async function follow(url: URL, posting: Posting, left = MOST_REDIRECTS): Promise<IncomingMessage> {
  const answer = await post(url, posting);
  const { statusCode, headers } = answer;
  if ((statusCode !== 307 && statusCode !== 308) || !headers.location || left === 0) return answer;
  const next = new URL(headers.location, url);
  if (next.origin !== url.origin) return answer;
  answer.resume();
  return follow(next, posting, left - 1);
}

async function post(url: URL, posting: Posting): Promise<IncomingMessage> {
  const { method = "POST", headers, body, signal, agent } = posting;
  // TLS is slow to load.
  const request = url.protocol === "https:" ? (await import("node:https")).request : plainRequest;
  // With no such header, a server may compress its answer.
  const options = {
    method,
    headers: { ...headers, "accept-encoding": "identity" },
    signal,
    agent,
  };
  const sent = request(url, options);
  return new Promise<IncomingMessage>((resolve, reject) => {
    sent.on("response", resolve).on("error", reject).end(body);
  }).catch((error: unknown) => {
    // llama.cpp's server offers to keep a connection, and closes it after a stream all the same.
    const wasClosed = sent.reusedSocket && ["ECONNRESET", "EPIPE"].includes(codeOf(error) ?? "");
    if (wasClosed) return post(url, posting);
    throw error;
  });
}

async function* noting<Piece extends string | Buffer>(
  pieces: AsyncIterable<Piece>,
  signal: AbortSignal | undefined,
): AsyncIterable<Piece> {
  for await (const piece of pieces) {
    noteBytes(signal, piece.length);
    yield piece;
  }
}

function streamOf(body: AsyncIterable<string | Buffer>): ReadableStream<Uint8Array> {
  const pieces = body[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(stream) {
      const { done, value } = await pieces.next();
      if (done) stream.close();
      else stream.enqueue(typeof value === "string" ? Buffer.from(value) : value);
    },
    cancel: async () => void (await pieces.return?.()),
  });
}
