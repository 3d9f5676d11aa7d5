// Servers that speak Chat Completions stray from it in ways that the provider package rejects or
// misses.
import type { MetadataExtractor } from "@ai-sdk/openai-compatible";
import type { Rewrite } from "./post.ts";

interface CallDelta {
  index?: number;
  function?: { name?: string; arguments?: unknown };
  extra_content?: { google?: { thought_signature?: string } };
}

interface Chunk {
  usage?: unknown;
  choices?: {
    usage?: unknown;
    delta?: { reasoning?: string; reasoning_content?: string; tool_calls?: CallDelta[] };
  }[];
}

type Mend = (chunk: Chunk) => void;

/** Arguments sent as an object, a fragment with no function, and usage on the choice. */
export const mendChat = mending((chunk) => {
  const choice = chunk.choices?.[0];
  chunk.usage ??= choice?.usage;
  for (const call of choice?.delta?.tool_calls ?? []) {
    call.function ??= {};
    const input = call.function.arguments;
    if (input && typeof input === "object") call.function.arguments = JSON.stringify(input);
  }
});

/**
 * OpenRouter's package loses a call that comes in one fragment and is not JSON, so each gets two.
 */
export const mendOpenRouter = mending((chunk) => {
  const delta = chunk.choices?.[0]?.delta;
  if (!delta?.tool_calls) return;
  delta.tool_calls = delta.tool_calls.flatMap((call): CallDelta[] => {
    const { name, arguments: input } = call.function ?? {};
    if (!name || !input || call.index === undefined) return [call];
    return [
      { ...call, function: { name, arguments: "" } },
      { index: call.index, function: { arguments: input } },
    ];
  });
});

function mending(mend: Mend): Rewrite {
  return (text, type) =>
    type.includes("application/json") ? asOneEvent(text) : mendLines(text, mend);
}

/** An error can come as plain JSON under status 200. */
async function* asOneEvent(pieces: AsyncIterable<string>): AsyncIterable<string> {
  let text = "";
  for await (const piece of pieces) text += piece;
  const json = text.trimStart();
  yield json.startsWith("{") ? `data: ${json.replace(/[\r\n]/g, "")}\n\n` : text;
}

async function* mendLines(pieces: AsyncIterable<string>, mend: Mend): AsyncIterable<string> {
  let unfinished = "";
  for await (const piece of pieces) {
    const lines = piece.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    yield lines.map((line) => `${mendLine(line, mend)}\n`).join("");
  }
}

function mendLine(line: string, mend: Mend): string {
  if (!/^\uFEFF?data:/.test(line) || !/"(tool_calls|usage)"/.test(line)) return line;
  try {
    const chunk: Chunk = JSON.parse(line.slice(line.indexOf(":") + 1));
    mend(chunk);
    return `data: ${JSON.stringify(chunk)}`;
  } catch {
    // The provider package reports a line that cannot be read.
    return line;
  }
}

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
