// Servers that speak Chat Completions stray from it in ways that the provider package rejects or misses.
import type { MetadataExtractor } from "@ai-sdk/openai-compatible";

interface CallDelta {
  function?: { arguments?: unknown };
  extra_content?: { google?: { thought_signature?: string } };
}

interface Chunk {
  usage?: unknown;
  choices?: {
    usage?: unknown;
    delta?: { reasoning?: string; reasoning_content?: string; tool_calls?: CallDelta[] };
  }[];
}

/** Arguments sent as an object, a fragment with no function, and usage on the choice. */
function mendLine(line: string): string {
  if (!line.startsWith("data:") || !/"(tool_calls|usage)"/.test(line)) return line;
  try {
    const chunk: Chunk = JSON.parse(line.slice("data:".length));
    const choice = chunk.choices?.[0];
    chunk.usage ??= choice?.usage;
    for (const call of choice?.delta?.tool_calls ?? []) {
      call.function ??= {};
      const input = call.function.arguments;
      if (input && typeof input === "object") call.function.arguments = JSON.stringify(input);
    }
    return `data: ${JSON.stringify(chunk)}`;
  } catch {
    // The provider package reports a line that cannot be read.
    return line;
  }
}

function mendLines(): TransformStream<string, string> {
  let unfinished = "";
  return new TransformStream({
    transform(text, output) {
      const lines = text.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      output.enqueue(lines.map((line) => `${mendLine(line)}\n`).join(""));
    },
  });
}

/** OpenRouter and some proxies send an error as plain JSON under status 200. It becomes one event. */
export const eventFetch: typeof fetch = async (url, init) => {
  const response = await fetch(url, init);
  if (!response.ok || !response.headers.get("content-type")?.includes("application/json")) {
    return response;
  }
  const text = await response.text();
  const isObject = text.trimStart().startsWith("{");
  return new Response(isObject ? `data: ${text.replace(/[\r\n]/g, "")}\n\n` : text, response);
};

export const mendingFetch: typeof fetch = async (url, init) => {
  const response = await eventFetch(url, init);
  if (!response.ok || !response.body) return response;
  const body = response.body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(mendLines())
    .pipeThrough(new TextEncoderStream());
  return new Response(body, response);
};

/** Notes which field held the reasoning, and a Gemini signature that came apart from its call. */
export const chatNotes: MetadataExtractor = {
  extractMetadata: async () => undefined,
  createStreamExtractor() {
    const chat: { reasoningField?: string; thoughtSignature?: string } = {};
    return {
      processChunk(chunk) {
        const delta = (chunk as Chunk).choices?.[0]?.delta;
        if (delta?.reasoning && !delta.reasoning_content) chat.reasoningField = "reasoning";
        for (const call of delta?.tool_calls ?? []) {
          chat.thoughtSignature ??= call.extra_content?.google?.thought_signature;
        }
      },
      buildMetadata: () => ({ chat }),
    };
  },
};
