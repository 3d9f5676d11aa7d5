import type {
  LanguageModelV4,
  LanguageModelV4CallOptions,
  LanguageModelV4StreamPart,
} from "@ai-sdk/provider";
import type { Refusable } from "./causes.ts";
import type { Login } from "./clouds/login.ts";
import { type Dialect, dialectOf, takesEffort } from "./dialects.ts";
import type { History } from "./history.ts";
import type { Failure, Model, ModelRequest, ModelResult } from "./model.ts";
import { Omissions, suspectAttached } from "./omissions.ts";
import { Draft, type Outcome, outcomeOf } from "./outcome.ts";
import type { Listing } from "./prices.ts";
import { Prompt, type Recipient } from "./prompt.ts";
import { PATIENCE, type Patience, StreamWatch } from "./stream-watch.ts";
import { NO_USAGE, tokensOf, type Usage } from "./usage.ts";
import { estimateTokens, type Window } from "./window.ts";

const LONGEST_MESSAGE = 500;

interface Options {
  name: string;
  findListing(): Promise<Listing | undefined>;
  /** Asks a server of the user's own. */
  askWindow?(): Promise<Window | undefined>;
  /** Kept out of failures' messages. */
  secrets?: readonly string[];
  login?: Login<object>;
  patience?: Partial<Patience>;
}

/** A `Model` over one of the AI SDK's. */
export class SdkModel implements Model {
  readonly name: string;
  readonly #model: LanguageModelV4;
  readonly #options: Options;
  readonly #recipient: Recipient;
  #prompts = new WeakMap<History, Prompt>();
  /** The listing and the window are found while the model writes its first reply. */
  #finding: Promise<void> | undefined;
  #listing: Listing | undefined;
  #window: Window | undefined;

  constructor(model: LanguageModelV4, options: Options) {
    this.name = options.name;
    this.#model = model;
    this.#options = options;
    this.#recipient = {
      name: options.name,
      id: model.modelId,
      dialect: dialectOf(model.provider),
      specification: model.specificationVersion,
      omissions: new Omissions({ effort: !takesEffort(model.modelId) }),
    };
  }

  /** Known from the first call on. */
  get contextTokens(): number | undefined {
    return this.#window?.tokens ?? this.#listing?.contextTokens;
  }

  /** A request that is turned down for a part that it can do without goes again at once. */
  async call(request: ModelRequest): Promise<ModelResult> {
    const notices: string[] = [];
    for (;;) {
      const form = this.#formOf(request);
      const result = await this.#send(request);
      if ("reply" in result) return { ...result, ...(notices.length > 0 && { notices }) };
      const { refused: named, windowTokens, ...failure } = result.failure;
      const refused = named ?? suspectAttached(failure, request);
      if (windowTokens !== undefined && windowTokens < (this.contextTokens ?? Infinity))
        this.#window = { ...this.#window, tokens: windowTokens };
      // Agents share a model, so another's refusal may have been dealt with meanwhile.
      if (refused && form === this.#formOf(request))
        notices.push(...this.#omit(refused, failure, request));
      const mayGetThrough = (refused || windowTokens) && form !== this.#formOf(request);
      if (!mayGetThrough || tokensOf(result.usage) > 0) {
        return { failure: this.#forPerson(failure), usage: result.usage };
      }
    }
  }

  /** Changes when the same request would be sent in another way. */
  #formOf(request: ModelRequest): string {
    return `${this.#recipient.omissions.count} ${this.#settingsOf(request).maxOutputTokens}`;
  }

  #omit(refused: Refusable, failure: Failure, request: ModelRequest): string[] {
    const what = this.#recipient.omissions.add(refused, failure.message, request);
    this.#prompts = new WeakMap();
    const { message } = this.#forPerson(failure);
    return what ? [`${this.name} refused ${what}, so the agent goes on without. ${message}`] : [];
  }

  async #send(request: ModelRequest): Promise<Outcome & { usage: Usage }> {
    const { signal, onText, history } = request;
    const refusal = await this.#options.login?.renew(signal);
    if (refusal) return { failure: this.#forPerson(refusal), usage: NO_USAGE };
    const options = this.#callOptions(request);
    const draft = new Draft(history.length);
    try {
      await readStream(this.#model, options, {
        signal,
        patience: { ...PATIENCE, ...this.#options.patience },
        onEvent: (event) => {
          this.#finding ??= this.#find();
          draft.add(event);
          if (event.type === "text-delta" && event.delta) onText?.(event.delta);
        },
      });
    } catch (error) {
      signal.throwIfAborted();
      draft.errors.push(error);
    }
    await this.#finding;
    const cut = draft.errors.length === 0 ? this.#silentOverflow(request, draft) : undefined;
    // A server that failed may be started again, with another window.
    if (cut || draft.errors.length > 0) this.#finding = undefined;
    const outcome = cut ?? outcomeOf(draft, this.#recipient, request);
    return { ...outcome, usage: this.#usageOf(draft) };
  }

  async #find(): Promise<void> {
    const { findListing, askWindow } = this.#options;
    const [listing, window] = await Promise.all([
      this.#listing ?? findListing().catch(() => undefined),
      askWindow?.(),
    ]);
    this.#listing = listing;
    this.#window = window ?? this.#window;
  }

  /** A reply to a prompt that was cut is a reply to something else, and is not kept. */
  #silentOverflow(request: ModelRequest, draft: Draft): Outcome | undefined {
    if (!this.#window?.cutsInSilence) return undefined;
    const { tokens } = this.#window;
    // It counts what is left: a full window, or less where it dropped whole messages.
    const { input = 0, cacheRead = 0 } = draft.tokens ?? {};
    if (Math.max(input + cacheRead, estimateTokens(request)) < tokens) return undefined;
    const message =
      `Ollama cut the prompt to its window of ${tokens} tokens. ` +
      "Start it with OLLAMA_CONTEXT_LENGTH=65536.";
    return { failure: { kind: "overflow", message } };
  }

  #settingsOf({ conversation, effort }: ModelRequest): ReturnType<Dialect["settings"]> {
    const { dialect, id, omissions } = this.#recipient;
    const windowTokens = this.contextTokens;
    return dialect.settings({
      id,
      conversation,
      effort: omissions.effort ? undefined : effort,
      windowTokens,
    });
  }

  #callOptions(request: ModelRequest): LanguageModelV4CallOptions {
    const { system, history } = request;
    const prompt = this.#prompts.get(history) ?? new Prompt(history, this.#recipient);
    this.#prompts.set(history, prompt);
    const tools = this.#recipient.omissions.toolsOf(request);
    return {
      ...this.#settingsOf(request),
      prompt: prompt.messages(system),
      tools: tools.map(({ input, ...tool }) => ({ type: "function", ...tool, inputSchema: input })),
    };
  }

  #usageOf({ tokens, ending }: Draft): Usage {
    if (!tokens) return NO_USAGE;
    const billed = ending?.providerMetadata?.openrouter?.usage as { cost?: number } | undefined;
    return { ...tokens, usd: billed?.cost ?? this.#listing?.usd(tokens) ?? null };
  }

  #forPerson(failure: Failure): Failure {
    const { secrets = [], login } = this.#options;
    // A local server's key can be a word such as "none", which is no secret.
    const safe = [...secrets, ...(login?.secrets ?? [])]
      .filter((secret) => secret.length >= 8)
      .reduce((text, secret) => text.replaceAll(secret, "[key]"), failure.message);
    const line = safe.replace(/[\s\p{Cc}]+/gu, " ").trim();
    const message = line.length > LONGEST_MESSAGE ? `${line.slice(0, LONGEST_MESSAGE)}…` : line;
    const advice = failure.kind === "auth" ? login?.drop() : undefined;
    return { ...failure, message: advice ? `${message} ${advice}` : message };
  }
}

interface Listener {
  signal: AbortSignal;
  patience: Patience;
  onEvent(event: LanguageModelV4StreamPart): void;
}

/** Reads one stream to its end. Rejects when it breaks, when it stalls, or when `signal` aborts. */
async function readStream(
  model: Pick<LanguageModelV4, "doStream">,
  options: LanguageModelV4CallOptions,
  { signal, patience, onEvent }: Listener,
): Promise<void> {
  signal.throwIfAborted();
  const watch = new StreamWatch(patience);
  const abort = (): void => watch.abort(signal.reason);
  // A model that a library's user supplies need not heed its signal.
  const aborted = new Promise<never>((_, reject) => {
    watch.signal.addEventListener("abort", () => reject(watch.signal.reason));
  });

  async function read(): Promise<void> {
    // Raw chunks are signs of life, even those that add nothing to the reply.
    const live = { abortSignal: watch.signal, includeRawChunks: true };
    const { stream } = await model.doStream({ ...options, ...live });
    for await (const event of stream) {
      watch.signal.throwIfAborted();
      watch.noteEvent();
      onEvent(event);
    }
  }

  signal.addEventListener("abort", abort);
  try {
    await Promise.race([aborted, read()]);
  } finally {
    watch.end();
    signal.removeEventListener("abort", abort);
  }
}
