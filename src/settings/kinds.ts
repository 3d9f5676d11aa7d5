import * as z from "zod";
import { jsonOf } from "../json.ts";
import { durationMs, parseDuration } from "./duration.ts";

/** A kind of value that settings take. */
export interface Kind<T> {
  schema: z.ZodType<T>;
  /** Completes the sentence "It takes ...". */
  accepts: string;
  /** What a flag's or a variable's text stands for. Text that it cannot read is left as it is. */
  fromText?: (text: string) => unknown;
  /** The value is a path, or a list of them, and may be relative to where it was written. */
  isPath?: true;
  /** The value may hold a key, so no message repeats it. */
  isSecret?: true;
}

// No program can be given a NUL in an argument.
const anyText = z.string().regex(/^[^\0]*$/);
const someText = anyText.trim().min(1);

export function text(accepts: string): Kind<string> {
  return { schema: someText, accepts };
}

export function textOrEmpty(accepts: string): Kind<string> {
  return { schema: anyText.trim(), accepts };
}

export function oneOf<const T extends string>(words: readonly T[]): Kind<T> {
  return { schema: z.enum(words), accepts: `one of ${words.join(", ")}` };
}

export function count(least: number): Kind<number> {
  return {
    schema: z.int().min(least),
    accepts: `a whole number, ${least} or more`,
    fromText: readNumber,
  };
}

export function listOf(item: Kind<string>): Kind<string[]> {
  return {
    ...item,
    schema: z.array(item.schema),
    accepts: `${item.accepts}, or a list of them`,
    fromText: readList,
  };
}

export const path: Kind<string> = { ...text("a path"), isPath: true };

export const variableName: Kind<string> = {
  schema: z.string().regex(/^[A-Za-z_]\w*$/),
  accepts: "the name of a variable (without a value)",
  isSecret: true,
};

export const dollars: Kind<number> = {
  schema: z.number().positive(),
  accepts: "a number of US dollars above 0, such as 5 or 2.50",
  fromText: readNumber,
};

export const onOrOff: Kind<boolean> = {
  schema: z.boolean(),
  accepts: "true or false",
  fromText: (word) => z.stringbool().safeParse(word.trim()).data ?? word,
};

export const duration: Kind<string> = {
  schema: someText.refine((value) => {
    const ms = parseDuration(value) ?? 0;
    // A Node timer set past 24.8 days fires at once.
    return ms > 0 && ms <= durationMs("24d");
  }),
  accepts: 'a duration above 0 and up to "24d", such as "90s", "30m" or "1h30m"',
};

export const webAddress: Kind<string> = {
  schema: someText.refine(isPlainWebAddress),
  accepts:
    "an http or https URL such as http://127.0.0.1:8080/v1, with no credentials in it: a run " +
    "stores its settings, so put a key in MUSTER_API_KEY or the vendor's usual variable",
  isSecret: true,
};

function isPlainWebAddress(address: string): boolean {
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) return false;
  const { username, password, searchParams } = new URL(address);
  const namesKey = (name: string): boolean => /key|token|secret|password|auth|^sig/i.test(name);
  return username === "" && password === "" && ![...searchParams.keys()].some(namesKey);
}

function readNumber(digits: string): number | string {
  return /^-?(\d+(_\d+)*(\.\d+)?|\.\d+)$/.test(digits.trim())
    ? Number(digits.replaceAll("_", ""))
    : digits;
}

/**
 * A JSON array, or else one item: commands and globs may hold any separator, and start with `[`.
 */
export function readList(items: string): unknown {
  if (!/^\s*\[\s*["\]]/.test(items)) return [items];
  return jsonOf(items) ?? [items];
}
