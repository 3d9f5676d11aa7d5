/** Undefined for text that is not JSON. */
export function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Parsing and checking a value can take a thousand times the memory of its text. */
export const MAX_VALUES = 50_000;
/** Whatever walks a value takes a frame of the stack for each level. */
export const MAX_LEVELS = 100;

/** Each value but the outermost follows a comma or a bracket that is in no string. */
export function isTooComplex(json: string): boolean {
  let values = 0;
  let levels = 0;
  for (const [sign] of outsideStrings(json, /[[\]{},]/)) {
    if (sign === "]" || sign === "}") levels -= 1;
    else if (++values > MAX_VALUES || (sign !== "," && ++levels > MAX_LEVELS)) return true;
  }
  return false;
}

/** The matches of `pattern` that are in no string. The text need not be valid JSON. */
export function* outsideStrings(json: string, pattern: RegExp): Generator<RegExpExecArray> {
  let isInString = false;
  for (const match of json.matchAll(new RegExp(String.raw`\\.|"|${pattern.source}`, "gs"))) {
    if (match[0] === '"') isInString = !isInString;
    else if (!isInString && !match[0].startsWith("\\")) yield match;
  }
}
