// A model writes its thinking and its tool calls in a markup of its own, which its server is meant to
// take apart. Where the server does not, they arrive as text, and would pass for a report.
import { z } from "zod";
import { isTooComplex, jsonOf, outsideStrings } from "../json.ts";
import type { ReplyPart } from "./history.ts";

const THINKING_TAGS = [
  ["<think>", "</think>"],
  ["<thinking>", "</thinking>"],
  ["<thought>", "</thought>"],
  ["<seed:think>", "</seed:think>"],
  ["[THINK]", "[/THINK]"],
  ["◁think▷", "◁/think▷"],
] as const;

/** Thinking in tags at the start of the text becomes a part of its own. */
export function withThinkingApart(parts: readonly ReplyPart[]): ReplyPart[] {
  const first = parts.find(({ type }) => type === "text");
  return parts.flatMap((part): ReplyPart[] => {
    const end = part === first && part.type === "text" ? endOfThinking(part.text) : 0;
    if (end === 0 || part.type !== "text") return [part];
    return [
      { type: "reasoning", text: part.text.slice(0, end), inTags: true },
      { ...part, text: part.text.slice(end) },
    ];
  });
}

function endOfThinking(text: string): number {
  for (const [opening, closing] of THINKING_TAGS) {
    const at = text.indexOf(closing);
    const end = at + closing.length;
    if (text.trimStart().startsWith(opening)) return at < 0 ? text.length : end;
    // Some templates put the opening tag in the prompt, so the reply has only the closing one.
    if (at < 0 || text.includes(opening)) continue;
    const rest = text.slice(end);
    const endsItsLine = /^[ \t]*(\r?\n|$)/.test(rest);
    const isInArgument = /<(\/?)(?:parameter|arg_value)/.exec(rest)?.[1] === "/";
    if (endsItsLine && !isInArgument && withoutQuotes(text).startsWith(closing, at)) return end;
  }
  return 0;
}

/** A tag that stands as a word in a sentence. */
const MENTION = /(?<=\w )(?:<[\w:]+>|\[TOOL_CALLS\])(?= [a-z]|[.,;:)])/g;

/** A report may show any markup as Markdown code or a quotation. Spaces take the place of those. */
function withoutQuotes(text: string): string {
  const blank = (quoted: string): string => " ".repeat(quoted.length);
  let isFenced = false;
  const lines = text.split("\n").map((line) => {
    if (/^\s*(```|~~~)/.test(line)) isFenced = !isFenced;
    if (isFenced || /^( {4}|\t| *>)/.test(line)) return blank(line);
    return line.replace(/`+[^`]*`*/g, blank).replace(MENTION, blank);
  });
  return lines.join("\n");
}

interface WrittenCall {
  name: string;
  /** As for any call, this need not be valid JSON. */
  input: string;
}

interface WrittenCalls {
  /** What the model said first. */
  text: string;
  /** Empty where the text is plainly meant as a call, and cannot be read as one. */
  calls: WrittenCall[];
}

export const CALL_FORM = '<tool_call>{"name": "TOOL", "arguments": {"NAME": "VALUE"}}</tool_call>';

/** How the calls of Qwen, GLM, Llama, Claude, Mistral, DeepSeek, Kimi and gpt-oss begin. */
const CALL_MARK =
  /<(?:[a-z]+:)?(?:tool_call|function_calls?)>|<function=|<(?:[a-z]+:)?invoke name=|\[TOOL_CALLS\]|<[|｜](?:python_tag|tool[_▁]call)|<\|channel\|>\w+ to=/;
/** What follows a mark that is more than a mention of it. */
const CALL_BODY =
  /[{]|<(?:[a-z]+:)?(?:parameter|arg_key)|<\/(?:[a-z]+:)?(?:tool_call|function|invoke)/;

/** The calls that a reply's text stands for, if it is no plain text. `tools` are their names. */
export function writtenCallsIn(text: string, tools: readonly string[]): WrittenCalls | undefined {
  const at = withoutQuotes(text).search(CALL_MARK);
  const markup = text.slice(at);
  if (at >= 0 && CALL_BODY.test(markup)) {
    return { text: text.slice(0, at), calls: callsInMarkup(markup) };
  }
  // With no mark, only a reply that is nothing but calls of known tools is taken for them.
  const [, code = text] = /^```\w*\r?\n(.*)```$/s.exec(text) ?? [];
  const bare = code.trim();
  const calls = CALL_MARK.exec(bare)?.index === 0 ? callsInMarkup(bare) : callsInJson(bare);
  const areKnown = calls.length > 0 && calls.every(({ name }) => tools.includes(name));
  return areKnown ? { text: "", calls } : undefined;
}

/** One way of writing a call. Each `start` names the tool, and begins a call's `body`. */
interface Markup {
  start: RegExp;
  /** Undefined where it is unclear what belongs to the call. */
  input(body: string): string | undefined;
}

const MARKUPS: readonly Markup[] = [
  {
    start: /<function=([\w.-]+)>/,
    input: (body) =>
      /^\s*\{/.test(body) ? objectIn(body) : fieldsIn(body, /<parameter=([\w-]+)>/, "</parameter>"),
  },
  {
    start: /<invoke name="([\w.-]+)">/,
    input: (body) => fieldsIn(body, /<parameter name="([\w-]+)"[^<>]{0,40}>/, "</parameter>"),
  },
  {
    start: /<tool_call>([\w.-]+)\s*(?=<)/,
    input: (body) => fieldsIn(body, /<arg_key>([\w-]+)<\/arg_key>\s*<arg_value>/, "</arg_value>"),
  },
  { start: /\[TOOL_CALLS\]([\w.-]+)(?:\[ARGS\])?(?=\{)/, input: objectIn },
  { start: /(?:<\|tool_call_begin\|>\s?| to=)functions\.([\w-]+)/, input: objectIn },
  { start: /<｜tool▁call▁begin｜>(?:function<｜tool▁sep｜>)?([\w.-]+)/, input: objectIn },
];

function callsInMarkup(text: string): WrittenCall[] {
  const [marks = ""] = text.slice(0, MARK_CHARACTERS).split(/(?<=\{)/, 1);
  const markup = MARKUPS.find(({ start }) => start.test(marks));
  if (markup === undefined) return piecesAfterMarks(text).flatMap(callsAfterMark);
  const calls = pairsOf(text, markup.start).map(([name, body]) => ({
    name,
    input: markup.input(body),
  }));
  // What looks like the next call may be a part of a value that has not ended.
  const isClear = (call: (typeof calls)[number], at: number): call is WrittenCall =>
    call.input !== undefined && (at === calls.length - 1 || jsonOf(call.input) !== undefined);
  return calls.every(isClear) ? calls : [];
}

function piecesAfterMarks(text: string): string[] {
  const marks = [...outsideStrings(text, CALL_MARK)];
  return marks.map((mark, at) => text.slice(mark.index + mark[0].length, marks[at + 1]?.index));
}

/** Room for the marks before a tool's name. Further on, or in JSON, a mark may be an argument. */
const MARK_CHARACTERS = 140;

/** JSON that cannot be read is still a call if it names a tool, whose result then shows the form. */
function callsAfterMark(text: string): WrittenCall[] {
  const json = text.trimStart().startsWith("[") ? between(text, "[", "]") : objectIn(text);
  const calls = callsInJson(json);
  const [, name] = /^\{\s*"name":\s*"([\w.-]+)"/.exec(json) ?? [];
  // With no opening brace, it cannot pass for arguments.
  return calls.length > 0 || name === undefined ? calls : [{ name, input: json.slice(1) }];
}

const JsonCall = z.union([
  z.looseObject({ name: z.string(), arguments: z.json() }),
  z
    .looseObject({ name: z.string(), parameters: z.json() })
    .transform(({ name, parameters }) => ({ name, arguments: parameters })),
]);

function callsInJson(text: string): WrittenCall[] {
  if (isTooComplex(text)) return [];
  const calls = z.array(JsonCall).safeParse([jsonOf(text)].flat()).data ?? [];
  return calls.map(({ name, arguments: input }) => ({
    name,
    input: typeof input === "string" ? input : JSON.stringify(input),
  }));
}

/** Each value is a string, which the tool's schema then reads as what it should be. */
function fieldsIn(body: string, start: RegExp, end: string): string | undefined {
  const fields = pairsOf(body, start).map(([name, rest]) => {
    const at = rest.lastIndexOf(end);
    return [name, at < 0 ? undefined : rest.slice(0, at).replace(/^\n|\n$/g, "")];
  });
  const areClosed = fields.every(([, value]) => value !== undefined);
  return areClosed ? JSON.stringify(Object.fromEntries(fields)) : undefined;
}

/** What each match of `start` captures, with the text up to the next. */
function pairsOf(text: string, start: RegExp): [string, string][] {
  const [, ...pieces] = text.split(start);
  return pieces.flatMap((name, at) => (at % 2 === 0 ? [[name, pieces[at + 1] ?? ""]] : []));
}

function objectIn(text: string): string {
  return between(text, "{", "}");
}

function between(text: string, opening: string, closing: string): string {
  const [from, to] = [text.indexOf(opening), text.lastIndexOf(closing)];
  return from < 0 ? "" : text.slice(from, to < from ? undefined : to + 1);
}
