// Turns `/name arguments` into the words that it stands for. It runs nothing, and opens no file.

import { distance } from "fastest-levenshtein";
import { MusterError } from "../../errors.ts";
import { firstLine, paragraphs } from "../../text.ts";
import { mentionsIn, withoutCodeBlocks } from "../rule-file.ts";
import { type Broken, isBroken, type Skill } from "./skill.ts";

const MAX_CHARACTERS = 1024 ** 2;
const AS_A_PATH = "If you meant a path, put a word before it.";

/** The start of an ask or a message that may name a skill or a command. */
interface SlashCall {
  name: string;
  /** All that follows the name. */
  given: string;
}

/** Undefined for other text, such as a path with a second slash. */
export function slashCallIn(text: string): SlashCall | undefined {
  const [start, name] = /^\/([\p{L}\p{N}_][^\s/]{0,199})(?=\s|$)/u.exec(text) ?? [];
  return start && name ? { name, given: text.slice(start.length).trim() } : undefined;
}

/** Undefined if the call is a sentence about a path, such as `/login returns 500`. */
export function skillCalled(call: SlashCall, all: readonly (Skill | Broken)[]): Skill | undefined {
  const found = lookUp(call.name, all);
  if (found === undefined) return requireSentence(call, all);
  if (isBroken(found)) throw new MusterError("input", found.fault);
  if (found.isForPeople) return found;
  const text = `/${found.name} is only for agents to choose: ${found.path} says user-invocable: false. Ask in your own words.`;
  throw new MusterError("input", text);
}

function lookUp(name: string, all: readonly (Skill | Broken)[]): Skill | Broken | undefined {
  const isSame = (other: string): boolean => other.toLowerCase() === name.toLowerCase();
  const named = all.find((each) => isSame(each.name));
  if (named !== undefined) return named;
  const aliased = all.filter((each) => isSame(aliasOf(each)));
  return new Set(aliased.map((each) => each.name)).size === 1 ? aliased[0] : undefined;
}

function aliasOf(found: Skill | Broken): string {
  return isBroken(found) ? found.name.replace(/.*:/, "") : found.alias;
}

function requireSentence({ name, given }: SlashCall, all: readonly (Skill | Broken)[]): undefined {
  const slipsTo = (other: string): number => distance(name.toLowerCase(), other.toLowerCase());
  const ranked = all
    .filter((each) => !isBroken(each) && each.isForPeople)
    .map((each) => ({
      name: each.name,
      slips: Math.min(slipsTo(each.name), slipsTo(aliasOf(each))),
    }))
    .sort((a, b) => a.slips - b.slips);
  const isSlip = ranked.some(({ slips }) => slips <= (name.length > 3 ? 2 : 1));
  const looksLikeCall = isSlip || /:./.test(name) || given === "";
  if (ranked.length === 0 || !looksLikeCall) return undefined;
  const nearest = [...new Set(ranked.map((each) => `/${each.name}`))].slice(0, 3);
  const advice = `The nearest: ${nearest.join(", ")}. \`muster skills\` lists them all.`;
  const text = `There is no command or skill /${firstLine(name)}. ${advice} ${AS_A_PATH}`;
  throw new MusterError("input", text);
}

const SHELL_FORM = /(^|\s)!`[^`\n]+`|^[ \t]*```!/m;

/**
 * What was typed stays the first line, since titles and commit subjects are taken from that.
 * `folder` is where the agent finds the file's own folder, if it can.
 */
export function expand(skill: Skill, { name, given }: SlashCall, folder?: string): string {
  const text = filled(skill, given, folder);
  const notes = [
    `The ${skill.kind} /${skill.name} stands for the text below.`,
    skill.kind === "skill" &&
      (folder === undefined
        ? "The skill's other files are not on this machine."
        : `The skill's own files are in ${folder}, at exactly that path.`),
    SHELL_FORM.test(text) &&
      "No command marked with ! has been run: run each first, and take its output in its place.",
    mentionsIn(text).some((path) => /[./]/.test(path)) && "Where @PATH names a file, read it.",
  ];
  return paragraphs(
    firstLine(`/${name} ${given}`, 200),
    notes.filter(Boolean).join(" "),
    text,
    given !== "" && !ALL_ARGUMENTS.test(skill.body) && `ARGUMENTS: ${given}`,
  );
}

/** An ask or a message, less what `expand` added to it. */
export function asTyped(text: string): string {
  return /^\/.*(?=\n\nThe \w+ \/.+ stands for the text below\.)/.exec(text)?.[0] ?? text;
}

const ALL_ARGUMENTS = /\$ARGUMENTS(?!\w|\[\d+\])|\$\{ARGUMENTS\}/;
/** A digit that goes on, as in `$5.00` or `$10`, is a price. */
const PLACEHOLDER = /\$(ARGUMENTS\[\d+\]|\{\w+\}|\d(?!\w|[.,]\d)|[A-Za-z_]\w*)/g;

/** In one pass, so that an argument which looks like a placeholder stays as it is. */
function filled(skill: Skill, given: string, folder: string | undefined): string {
  const words = wordsOf(given);
  const first = firstPositionOf(skill);
  const values = new Map([
    ...skill.argumentNames.map((name, at) => [name, words[at] ?? ""] as const),
    ["ARGUMENTS", given],
    ["CLAUDE_SKILL_DIR", folder],
    ["CLAUDE_PROJECT_DIR", "."],
  ]);
  const lookUpValue = (key: string): string | undefined => {
    if (key.startsWith("ARGUMENTS[")) return words[Number(key.slice("ARGUMENTS[".length, -1))];
    if (/^\d$/.test(key)) return first === undefined ? undefined : words[Number(key) - first];
    return values.get(key.replace(/[{}]/g, ""));
  };
  let added = 0;
  return skill.body.replace(PLACEHOLDER, (placeholder, key: string) => {
    const value = lookUpValue(key) ?? placeholder;
    added += value.length;
    if (added <= MAX_CHARACTERS) return value;
    const text = `With these arguments, /${skill.name} is over 1 MiB. Put the long part in a file, and name the file.`;
    throw new MusterError("input", text);
  });
}

/**
 * Claude Code counted from `$1`, and now counts from `$0`, so the file must show which it means.
 * Undefined if its `$1` belongs to a sample of shell or SQL.
 */
function firstPositionOf({ body, argumentHint }: Skill): number | undefined {
  const takesPositions = argumentHint !== "" && !ALL_ARGUMENTS.test(body);
  const keys = [withoutCodeBlocks(body), takesPositions ? body : ""].map((text) =>
    [...text.matchAll(PLACEHOLDER)].map(([, key]) => key),
  );
  const telling = keys.find((some) => some.includes("0") || some.includes("1"));
  return telling && (telling.includes("0") ? 0 : 1);
}

/** Split at spaces, but not within quotes. An apostrophe inside a word is no quote. */
function wordsOf(given: string): string[] {
  const words = given.matchAll(/"([^"]*)"(?!\S)|'([^']*)'(?!\S)|\S+/g);
  return [...words].map(([word, double, single]) => double ?? single ?? word);
}
