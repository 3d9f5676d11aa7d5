import type {
  LanguageModelV4,
  LanguageModelV4CallOptions,
  LanguageModelV4StreamPart,
} from "@ai-sdk/provider";

interface Listener {
  signal: AbortSignal;
  stallMs: number;
  onEvent(event: LanguageModelV4StreamPart): void;
}

/** Reads one stream to its end. Rejects when it breaks, when it stalls, or when `signal` aborts. */
export async function readStream(
  model: Pick<LanguageModelV4, "doStream">,
  options: LanguageModelV4CallOptions,
  { signal, stallMs, onEvent }: Listener,
): Promise<void> {
  signal.throwIfAborted();
  const request = new AbortController();
  const abort = (): void => request.abort(signal.reason);
  const stall = setTimeout(
    () => request.abort(new Error(`The model sent nothing for ${stallMs / 1000} s.`)),
    stallMs,
  );
  // A model that a library's user supplies need not heed its signal.
  const aborted = new Promise<never>((_, reject) => {
    request.signal.addEventListener("abort", () => reject(request.signal.reason));
  });

  async function read(): Promise<void> {
    // Raw chunks are signs of life, even those that add nothing to the reply.
    const live = { abortSignal: request.signal, includeRawChunks: true };
    const { stream } = await model.doStream({ ...options, ...live });
    for await (const event of stream) {
      request.signal.throwIfAborted();
      stall.refresh();
      onEvent(event);
    }
  }

  signal.addEventListener("abort", abort);
  try {
    await Promise.race([aborted, read()]);
  } finally {
    clearTimeout(stall);
    signal.removeEventListener("abort", abort);
  }
}
