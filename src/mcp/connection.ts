import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { stripVTControlCharacters } from "node:util";
import { Client, SseError, type Transport } from "@modelcontextprotocol/client";
import * as z from "zod";
import manifest from "../../package.json" with { type: "json" };
import type { Environment } from "../environment.ts";
import { codeOf, messageOf } from "../errors.ts";
import type { ToolResult } from "../model/history.ts";
import { clip, paragraphs, tail } from "../text.ts";
import { fillIn, type HttpServer, type ServerEntry } from "./config.ts";
import { httpTransport, isSessionGone, statusOf, wantsSse } from "./http.ts";
import { launchOf, type Places } from "./launch.ts";
import { callResult, resultOf } from "./result.ts";
import { Secrets } from "./secrets.ts";
import { ProcessTransport } from "./stdio.ts";

const START_MS = 60_000;
const CALL_MS = 600_000;
const SHOWN_CHARACTERS = 2000;
const UNREACHABLE = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "ETIMEDOUT", "EHOSTUNREACH"];
const STARTED_AGAIN = "[The server was started again, and has lost what it held in memory.]";

const listed = z.object({
  name: z.string(),
  description: z.string().catch(""),
  inputSchema: z.unknown().optional(),
  annotations: z.object({ readOnlyHint: z.boolean() }).catch({ readOnlyHint: false }),
});
/** Looser than the protocol, by which one tool's bad schema would cost the server all the others. */
const toolPage = z.object({ tools: z.array(listed), nextCursor: z.string().nullish() });

export type ListedTool = z.infer<typeof listed>;

/** One task's use of one server. It is started when it is needed, and again if it has ended. */
export class Connection {
  readonly name: string;
  isSandboxed = false;
  readonly #entry: ServerEntry;
  readonly #places: Places;
  readonly #env: Environment;
  readonly #secrets = new Secrets();
  #client: Client | undefined;
  /** The newest, which may have ended. */
  #transport: Transport | undefined;
  #tools: ListedTool[] | undefined;
  #lastCalled: Client | undefined;

  constructor(name: string, entry: ServerEntry, places: Places, env: Environment) {
    this.name = name;
    this.#entry = entry;
    this.#places = places;
    this.#env = env;
  }

  /** Here and below, an error says what went wrong and what the server printed, with no secret. */
  async tools(signal: AbortSignal): Promise<ListedTool[]> {
    this.#tools ??= await this.#starting(signal, async (limit) =>
      listTools(await this.#connect(limit), limit),
    );
    return this.#tools;
  }

  async call(name: string, input: object, signal: AbortSignal): Promise<ToolResult> {
    for (let isLastTry = false; ; isLastTry = true) {
      const client = this.#client ?? (await this.#starting(signal, (it) => this.#connect(it)));
      try {
        const request = { method: "tools/call", params: { name, arguments: input } };
        const answer = await client.request(request, callResult, { signal, timeout: CALL_MS });
        return this.#withNews(client, resultOf(answer));
      } catch (error) {
        if (isLastTry || !isSessionGone(error)) throw this.#explained(error);
        await this.close();
      }
    }
  }

  async close(): Promise<void> {
    this.#client = undefined;
    await this.#transport?.close();
  }

  #withNews(client: Client, result: ToolResult): ToolResult {
    const isAnother = (this.#lastCalled ?? client) !== client;
    this.#lastCalled = client;
    return isAnother ? { ...result, text: paragraphs(result.text, STARTED_AGAIN) } : result;
  }

  async #starting<T>(signal: AbortSignal, start: (limit: Limit) => Promise<T>): Promise<T> {
    const timeout = Math.min(Number(this.#env.MCP_TIMEOUT) || START_MS, CALL_MS);
    const timeUp = new AbortController();
    const late = `It was not ready within ${timeout / 1000} s. MCP_TIMEOUT sets that, in milliseconds.`;
    const timer = setTimeout(() => timeUp.abort(new Error(late)), timeout);
    const limit = { signal: AbortSignal.any([signal, timeUp.signal]), timeout: CALL_MS };
    try {
      limit.signal.throwIfAborted();
      // The SDK heeds no signal while it opens an SSE stream.
      return await Promise.race([start(limit), whenAborted(limit.signal)]);
    } catch (error) {
      const explained = this.#explained(timeUp.signal.reason ?? error);
      await this.close();
      throw explained;
    } finally {
      clearTimeout(timer);
    }
  }

  async #connect(limit: Limit): Promise<Client> {
    this.#transport = undefined;
    const server = await fillIn(this.#entry, {
      env: this.#env,
      checkout: this.#places.checkout,
      onValue: (name, value) => this.#secrets.add(name, value),
    });
    this.#secrets.addFrom(server);
    if ("url" in server) return this.#connectOverHttp(server, limit);
    const launch = await launchOf(server, this.#places);
    this.isSandboxed = launch.isSandboxed;
    // The filesystem server, for one, would put roots in place of the folders that it was given.
    return this.#greet(new ProcessTransport(launch), limit, !launch.namesFolder);
  }

  async #connectOverHttp(server: HttpServer, limit: Limit): Promise<Client> {
    try {
      return await this.#greet(httpTransport(server, this.#env), limit);
    } catch (error) {
      if (!wantsSse(server, error)) throw error;
      const older = httpTransport({ ...server, type: "sse" }, this.#env);
      return this.#greet(older, limit).catch(() => Promise.reject(error));
    }
  }

  async #greet(transport: Transport, limit: Limit, hasRoots = true): Promise<Client> {
    limit.signal.throwIfAborted();
    const { directory } = this.#places.shell;
    const capabilities = hasRoots ? { roots: {} } : {};
    const client = new Client({ name: "muster", version: manifest.version }, { capabilities });
    const roots = [{ uri: pathToFileURL(directory).href, name: basename(this.#places.checkout) }];
    if (hasRoots) client.setRequestHandler("roots/list", () => ({ roots }));
    client.onclose = () => {
      if (this.#client === client) this.#client = undefined;
    };
    this.#transport = transport;
    await client.connect(transport, limit);
    // Over SSE a session is its stream, and the SDK would open another without a greeting.
    client.onerror = (error) => {
      if (error instanceof SseError) void client.close();
    };
    this.#client = client;
    return client;
  }

  #explained(error: unknown): Error {
    const program = this.#transport instanceof ProcessTransport ? this.#transport : undefined;
    const shown = (text: string): string => this.#secrets.hiddenIn(stripVTControlCharacters(text));
    const printed = tail(shown(program?.printed ?? "").trim(), SHOWN_CHARACTERS);
    return new Error(
      paragraphs(
        program?.ending ?? clip(shown(reasonOf(error)), SHOWN_CHARACTERS),
        printed && `It printed:\n${printed}`,
      ),
    );
  }
}

interface Limit {
  signal: AbortSignal;
  timeout: number;
}

async function listTools(client: Client, limit: Limit): Promise<ListedTool[]> {
  if (client.getServerCapabilities()?.tools === undefined) return [];
  const tools: ListedTool[] = [];
  let cursor: string | undefined;
  do {
    const page = await client.request(
      { method: "tools/list", params: { cursor } },
      toolPage,
      limit,
    );
    tools.push(...page.tools);
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
  return tools;
}

function reasonOf(error: unknown): string {
  const status = statusOf(error);
  const code = codeOf(error);
  if (code !== undefined && UNREACHABLE.includes(code))
    return `It cannot be reached (${code}). Check its url, and that it is running.`;
  if (status === undefined) return messageOf(error);
  const advice = status === 401 ? " Muster cannot log in for you: put a token in its headers." : "";
  return `It answered with HTTP ${status}.${advice} ${messageOf(error)}`;
}

function whenAborted(signal: AbortSignal): Promise<never> {
  return new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
}
