// How many tokens a model can take at once. A server of the user's own has the window that it was
// started with, which no price list knows.

import { z } from "zod";
import type { Entry } from "./history.ts";
import type { ModelRequest } from "./model.ts";
import type { Route } from "./route.ts";
import { StreamWatch } from "./stream-watch.ts";

export interface Window {
  tokens: number;
  /** Its server drops the start of a prompt that is too long, and says nothing. */
  cutsInSilence?: boolean;
}

/** Where one kind of server states its window. */
interface Source {
  /** From the base URL, which ends in the version. */
  path(id: string): string;
  read(answer: unknown, id: string): Window | undefined;
}

const Tokens = z.int().positive().optional().catch(undefined);
const windowOf = (tokens: number | undefined): Window | undefined =>
  tokens === undefined ? undefined : { tokens };

const Running = z.object({
  models: z.array(z.object({ name: z.string(), context_length: Tokens })),
});

/** Ollama lists a model only once it is loaded, and `/api/show` gives the most that it could take. */
const ollama: Source = {
  path: () => "../api/ps",
  read(answer, id) {
    const names = [id, `${id}:latest`].map((name) => name.toLowerCase());
    const models = Running.safeParse(answer).data?.models;
    const tokens = models?.find(({ name }) => names.includes(name.toLowerCase()))?.context_length;
    return tokens === undefined ? undefined : { tokens, cutsInSilence: true };
  },
};

const Properties = z.object({ default_generation_settings: z.object({ n_ctx: Tokens }) });

const llamaCpp: Source = {
  path: (id) => `../props?${new URLSearchParams({ model: id })}`,
  read: (answer) => windowOf(Properties.safeParse(answer).data?.default_generation_settings.n_ctx),
};

const Listed = z.object({ data: z.array(z.looseObject({ id: z.string() })) });

/** A list of models, in which the first of `fields` that the model has is its window. */
function listAt(path: string, fields: readonly string[]): Source {
  return {
    path: () => path,
    read(answer, id) {
      const model = Listed.safeParse(answer).data?.data.find((listed) => listed.id === id);
      return windowOf(fields.map((field) => Tokens.parse(model?.[field])).find(Boolean));
    },
  };
}

/** The first that knows is believed. */
const SOURCES = [
  ollama,
  llamaCpp,
  // LM Studio.
  listAt("../api/v0/models", ["loaded_context_length"]),
  // vLLM and SGLang, Groq, Together, and Mistral.
  listAt("models", ["max_model_len", "context_window", "context_length", "max_context_length"]),
];

const ASK_MS = 3000;

/** Undefined where the server does not say. */
export async function askWindow(
  { baseUrl, key, id }: Route,
  get: typeof fetch,
): Promise<Window | undefined> {
  const headers: Record<string, string> = key ? { authorization: `Bearer ${key}` } : {};
  async function ask(source: Source): Promise<Window | undefined> {
    const watch = new StreamWatch({ stallMs: ASK_MS, replyMs: ASK_MS });
    try {
      const url = new URL(source.path(id), `${baseUrl}/`);
      const answer = await get(url, { method: "GET", headers, signal: watch.signal });
      return source.read(await answer.json(), id);
    } catch {
      // It is another kind of server.
      return undefined;
    } finally {
      watch.end();
    }
  }
  return (await Promise.all(SOURCES.map(ask))).find(Boolean);
}

const STATED_WINDOWS = [
  /"n_ctx":\s*(\d{4,})/,
  /tokens > (\d{4,}) maximum/,
  /\b(\d{4,}) maximum context length/,
  // A length of the input that is no maximum is what was sent.
  /(?:context|model|max(?:imum)? (?:allowed )?(?:prompt|input)) (?:length|size|window) (?:is |of |\()(?:only )?(\d{4,})/i,
  /(?:tokens allowed \(|model token limit: |exceeds the limit of )(\d{4,})/,
];

/** The window that the words of an overflow name, if they do. */
export function windowStatedIn(words: string): number | undefined {
  const stated = STATED_WINDOWS.map((pattern) => pattern.exec(words)?.[1]).find(Boolean);
  return stated === undefined ? undefined : Number(stated);
}

/** Prose runs to 4 characters a token, and code to fewer, so this errs low. */
const CHARACTERS_A_TOKEN = 4;

/** For what no provider has counted yet. */
export function estimateTokens({
  system = "",
  tools = [],
  history,
}: Pick<ModelRequest, "history"> & Partial<Pick<ModelRequest, "system" | "tools">>): number {
  const opening = system.length + JSON.stringify(tools).length;
  const characters = history.reduce((sum, entry) => sum + charactersOf(entry), opening);
  return Math.round(characters / CHARACTERS_A_TOKEN);
}

/** Servers leave most earlier thinking out of a prompt. */
function charactersOf(entry: Entry): number {
  if (entry.role !== "assistant") return entry.text.length;
  return entry.parts.reduce((sum, part) => {
    if (part.type === "reasoning") return sum;
    return sum + (part.type === "call" ? part.input : part.text).length;
  }, 0);
}
