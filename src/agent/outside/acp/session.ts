import {
  type ClientContext,
  type ContentBlock,
  client,
  type NewSessionResponse,
  type PermissionOption,
  type PromptResponse,
  RequestError,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type Stream,
} from "@agentclientprotocol/sdk/unstable";
import type { OutsideTurn } from "../../../effects.ts";
import type { Environment } from "../../../environment.ts";
import { MusterError } from "../../../errors.ts";
import { NO_USAGE } from "../../../model/usage.ts";
import type { Preset } from "./presets.ts";
import { Updates } from "./updates.ts";

const PROTOCOL_VERSION = 1;
const AUTH_REQUIRED = -32000;
/** How long news waits for a call under way, which a cancel would cut off. */
const CALL_GRACE_MS = 10_000;
const CANCEL_MS = 3000;
const CANCELLED: RequestPermissionResponse = { outcome: { outcome: "cancelled" } };

export interface Answer {
  /** Undefined if the agent did not heed a cancel. */
  response: PromptResponse | undefined;
  reply: string;
  /** A call was denied, and the turn has news that says why. */
  wasRefused: boolean;
  isHeld: boolean;
}

/** One prompt, while it is under way. */
interface Prompting {
  hasNews: boolean;
  wasDenied: boolean;
  isHeld: boolean;
  isCancelled: boolean;
  timers: NodeJS.Timeout[];
  giveUp(): void;
}

/** One conversation with an agent, over one connection. */
export class Session {
  readonly #turn: OutsideTurn;
  readonly #preset: Preset;
  readonly #agent: ClientContext;
  #updates: Updates;
  #id = "";
  #takesImages = false;
  /** Unset between prompts, so that the replay of a loaded conversation is ignored. */
  #prompting: Prompting | undefined;
  #hasNews = false;

  constructor(stream: Stream, preset: Preset, turn: OutsideTurn) {
    this.#turn = turn;
    this.#preset = preset;
    this.#updates = new Updates(turn, 0);
    this.#agent = client({ name: "muster" })
      .onNotification("session/update", ({ params }) => {
        if (this.#prompting === undefined) return;
        this.#updates.take(params.update);
        this.#cancelForNews();
      })
      .onRequest("session/request_permission", ({ params }) => this.#permit(params))
      .connect(stream).agent;
    turn.onNews(() => {
      this.#hasNews = true;
      this.#cancelForNews();
    });
  }

  /** Says whether the agent remembers the saved conversation. `env` is Muster's own. */
  async open(env: Environment): Promise<boolean> {
    const { protocolVersion, agentCapabilities } = await this.#agent.request("initialize", {
      protocolVersion: PROTOCOL_VERSION,
      clientCapabilities: {},
    });
    if (protocolVersion !== PROTOCOL_VERSION) {
      const text = `It speaks version ${protocolVersion} of ACP, and Muster speaks ${PROTOCOL_VERSION}.`;
      throw new MusterError("failed", text);
    }
    this.#takesImages = agentCapabilities?.promptCapabilities?.image === true;
    const saved = agentCapabilities?.loadSession ? this.#turn.saved : null;
    try {
      return await this.#enter(saved);
    } catch (error) {
      const request = needsLogin(error) ? this.#preset.keyRequest?.(env) : undefined;
      if (request === undefined) throw error;
      await this.#agent.request("authenticate", request);
      return this.#enter(saved);
    }
  }

  async #enter(saved: OutsideTurn["saved"]): Promise<boolean> {
    const where = { cwd: this.#turn.shell.directory, mcpServers: [] };
    const loaded =
      saved &&
      (await this.#agent.request("session/load", { sessionId: saved.id, ...where }).then(
        () => saved,
        () => null,
      ));
    this.#id =
      loaded?.id ?? (await this.#agent.request<NewSessionResponse>("session/new", where)).sessionId;
    const { mode: modeId, cost } = this.#preset;
    if (loaded && cost === "conversation") this.#updates = new Updates(this.#turn, loaded.usd);
    if (modeId) await this.#agent.request("session/set_mode", { sessionId: this.#id, modeId });
    await this.#turn.saveId(this.#id);
    return loaded !== null;
  }

  async prompt(text: string): Promise<Answer> {
    let giveUp = (): void => {};
    const givenUp = new Promise<undefined>((resolve) => {
      giveUp = () => resolve(undefined);
    });
    const flags = { hasNews: false, wasDenied: false, isHeld: false, isCancelled: false };
    const prompting: Prompting = { ...flags, timers: [], giveUp };
    this.#prompting = prompting;
    this.#updates.reset();
    const images = this.#takesImages ? this.#turn.takeImages() : [];
    const prompt: ContentBlock[] = [
      { type: "text", text },
      ...images.map(({ mediaType, base64 }) => ({
        type: "image" as const,
        mimeType: mediaType,
        data: base64,
      })),
    ];
    const asked = this.#agent.request<PromptResponse>("session/prompt", {
      sessionId: this.#id,
      prompt,
    });
    this.#cancelForNews();
    try {
      const response = await Promise.race([asked, givenUp]).catch((error: unknown) => {
        // Some agents answer a cancel with an error.
        if (!prompting.isCancelled) throw error;
        return undefined;
      });
      this.#count(response);
      const wasRefused = prompting.wasDenied && this.#hasNews;
      return { response, reply: this.#updates.reply.trim(), wasRefused, isHeld: prompting.isHeld };
    } finally {
      this.#prompting = undefined;
      for (const timer of prompting.timers) clearTimeout(timer);
    }
  }

  hear(): Promise<string | undefined> {
    this.#hasNews = false;
    return this.#turn.hear();
  }

  readonly cancel = (): void => {
    const prompting = this.#prompting;
    if (prompting === undefined || prompting.isCancelled) return;
    prompting.isCancelled = true;
    prompting.timers.push(setTimeout(prompting.giveUp, CANCEL_MS));
    // A connection that has closed fails the prompt too.
    this.#agent.notify("session/cancel", { sessionId: this.#id }).catch(() => {});
  };

  /** Version 1 has no way to add to a prompt under way. */
  #cancelForNews(): void {
    const prompting = this.#prompting;
    if (prompting === undefined || !this.#hasNews) return;
    // Not at once, so that the answer to a request for permission goes out first.
    if (!this.#updates.isInCall) prompting.timers.push(setTimeout(this.cancel));
    else if (!prompting.hasNews) prompting.timers.push(setTimeout(this.cancel, CALL_GRACE_MS));
    prompting.hasNews = true;
  }

  async #permit({
    toolCall,
    options,
  }: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    const prompting = this.#prompting;
    if (prompting === undefined || prompting.isCancelled) return CANCELLED;
    const ruling = await this.#turn.permit(this.#updates.asked(toolCall));
    // `allow_always` would let later calls past the policy, and may be saved in the user's
    // settings.
    if (ruling === "allow") return choose(options, "allow_once");
    const text = ruling === "hold" ? "Held for a person's permission." : "Not allowed.";
    this.#updates.end(toolCall.toolCallId, { text, isError: true });
    if (ruling === "deny") {
      prompting.wasDenied = true;
      this.#cancelForNews();
      return choose(options, "reject_once");
    }
    prompting.isHeld = true;
    this.cancel();
    return CANCELLED;
  }

  #count(response: PromptResponse | undefined): void {
    if (!response?.usage) return;
    const { inputTokens, outputTokens, cachedReadTokens, cachedWriteTokens } = response.usage;
    this.#turn.used({
      ...NO_USAGE,
      input: inputTokens,
      output: outputTokens,
      cacheRead: cachedReadTokens ?? 0,
      cacheWrite: cachedWriteTokens ?? 0,
    });
  }
}

export function needsLogin(error: unknown): boolean {
  return error instanceof RequestError && error.code === AUTH_REQUIRED;
}

/** Each agent has its own ids, and they share only the kinds. */
function choose(
  options: readonly PermissionOption[],
  kind: PermissionOption["kind"],
): RequestPermissionResponse {
  const optionId = options.find((option) => option.kind === kind)?.optionId;
  return optionId === undefined ? CANCELLED : { outcome: { outcome: "selected", optionId } };
}
