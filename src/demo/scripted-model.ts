import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type {
  LanguageModelV4,
  LanguageModelV4CallOptions,
  LanguageModelV4Prompt,
  LanguageModelV4StreamPart,
  LanguageModelV4Usage,
} from "@ai-sdk/provider";

export type Call = [tool: string, input: object];

interface Reply {
  text: string;
  calls?: Call[];
  /** Held back until this agent has started, so that the order of events is not left to timing. */
  after?: string;
}

/** Each agent's replies in order, under the start of its brief: `Task <id>` or `Review <id>`. */
export type Script = Record<string, Reply[]>;

const PAST_THE_END: Reply = { text: "The demo's script has no more replies." };

/** A reply starts after as long as this many words take. */
const PAUSE_IN_WORDS = 8;

function agentOf(prompt: LanguageModelV4Prompt): string {
  const brief = prompt.find((message) => message.role === "user")?.content[0];
  return (brief?.type === "text" && brief.text.match(/^# ((?:Task|Review) \S+): /)?.[1]) || "";
}

function replyTo(prompt: LanguageModelV4Prompt, script: Script): Reply {
  const replies = prompt.filter((message) => message.role === "assistant").length;
  return script[agentOf(prompt)]?.[replies] ?? PAST_THE_END;
}

/** An estimate, at four characters a token. */
function usageOf(prompt: LanguageModelV4Prompt, reply: Reply): LanguageModelV4Usage {
  const tokensIn = (value: object): number => Math.ceil(JSON.stringify(value).length / 4);
  const [input, output] = [tokensIn(prompt), tokensIn(reply)];
  return {
    inputTokens: { total: input, noCache: input, cacheRead: 0, cacheWrite: 0 },
    outputTokens: { total: output, text: output, reasoning: 0 },
  };
}

async function* partsOf(
  reply: Reply,
  { prompt, abortSignal: signal }: LanguageModelV4CallOptions,
  msPerWord: number,
): AsyncGenerator<LanguageModelV4StreamPart> {
  const { text, calls = [] } = reply;
  yield { type: "stream-start", warnings: [] };
  await sleep(PAUSE_IN_WORDS * msPerWord, undefined, { signal });
  yield { type: "text-start", id: "text" };
  for (const word of text.split(/(?<= )/)) {
    yield { type: "text-delta", id: "text", delta: word };
    await sleep(msPerWord, undefined, { signal });
  }
  yield { type: "text-end", id: "text" };
  for (const [index, [toolName, input]] of calls.entries()) {
    const toolCallId = `call-${prompt.length}-${index}`;
    yield { type: "tool-call", toolCallId, toolName, input: JSON.stringify(input) };
  }
  const unified = calls.length > 0 ? "tool-calls" : "stop";
  yield {
    type: "finish",
    finishReason: { unified, raw: undefined },
    usage: usageOf(prompt, reply),
  };
}

/** An AI SDK language model that streams the script's replies. */
export function scriptedModel(script: Script, msPerWord: number): LanguageModelV4 {
  const started = new Set<string>();
  const starts = new EventEmitter();
  return {
    specificationVersion: "v4",
    provider: "demo",
    modelId: "scripted",
    supportedUrls: {},
    doGenerate: () => Promise.reject(new Error("The scripted model only streams.")),
    async doStream(options) {
      started.add(agentOf(options.prompt));
      starts.emit("start");
      const reply = replyTo(options.prompt, script);
      while (reply.after !== undefined && !started.has(reply.after)) {
        await once(starts, "start", { signal: options.abortSignal });
      }
      const parts = partsOf(reply, options, msPerWord);
      const stream = new ReadableStream<LanguageModelV4StreamPart>({
        async pull(controller) {
          const { done, value } = await parts.next();
          if (done) controller.close();
          else controller.enqueue(value);
        },
      });
      return { stream };
    },
  };
}
