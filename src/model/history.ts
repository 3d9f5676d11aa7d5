// The stored form of a conversation. It only ever grows, so that a vendor sees the same prefix.

export type Json = null | string | number | boolean | Json[] | { [key: string]: Json | undefined };

/** A provider's own fields, such as a thinking signature. Stored and sent back unread. */
export type Extra = Record<string, Record<string, Json | undefined>>;

export interface ToolCall {
  type: "call";
  /** Ours, and unique within the conversation. Providers repeat and omit theirs. */
  id: string;
  /** What the provider called it. */
  providerId: string;
  name: string;
  /** The arguments as the model wrote them, which need not be valid JSON. */
  input: string;
  extra?: Extra;
}

export type ReplyPart =
  | { type: "text"; text: string; extra?: Extra }
  /** With `inTags` it came as text, tags included, and goes back as text. */
  | { type: "reasoning"; text: string; extra?: Extra; inTags?: true }
  | ToolCall;

export interface Image {
  mediaType: string;
  base64: string;
}

/** What an agent is told: its brief, a message, or a notice. */
export interface Told {
  role: "user";
  text: string;
  /** Set if it tells of files that a person attached. */
  attached?: { images: Image[] };
}

export interface ToolResult {
  text: string;
  isError?: boolean;
  image?: Image;
}

export interface Reply {
  role: "assistant";
  /** The model that wrote it, as `provider/name`. Only that model is sent the `extra` fields. */
  model: string;
  parts: ReplyPart[];
  /** The output limit ended it, so its calls may be incomplete. */
  cutOff?: boolean;
}

export type Entry = Told | Reply | ({ role: "tool"; callId: string } & ToolResult);

export type History = readonly Entry[];

/** A tool as a model is told of it. */
export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema. */
  input: Record<string, unknown>;
}

export function callsOf(reply: Reply): ToolCall[] {
  return reply.parts.filter((part) => part.type === "call");
}

export function imagesOf(entry: Entry): Image[] {
  if (entry.role === "user") return entry.attached?.images ?? [];
  return entry.role === "tool" && entry.image ? [entry.image] : [];
}

export function textOf(reply: Reply): string {
  return reply.parts
    .filter((part) => part.type === "text")
    .map((part) => part.text)
    .join("\n")
    .trim();
}

/** The id of a reply's call. `position` is the reply's index in its history. */
export function callId(position: number, index: number): string {
  return `c${position}_${index}`;
}
