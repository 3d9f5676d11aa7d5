// Text from users, models and commands passes through here on its way to a person's screen.

// biome-ignore lint/suspicious/noControlCharactersInRegex: the colour codes that commands print
const COLOUR_CODE = /\x1b\[[\d;:]*m/g;

/** Control characters but tab and newline, and those that break lines or reorder text. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

export function escaped(character: string): string {
  return `\\u${(character.codePointAt(0) ?? 0).toString(16).padStart(4, "0")}`;
}

/** Spells each unsafe character as an escape, so that nothing in the text can hide. */
export function revealed(text: string): string {
  return text.replace(UNSAFE, escaped);
}

/** Like `revealed`, but drops colour codes and reads a carriage return as the end of a line. */
export function printable(text: string): string {
  return revealed(text.replace(COLOUR_CODE, "").replace(/\r\n?/g, "\n"));
}

export function oneLine(text: string): string {
  return printable(text).replace(/\s+/g, " ").trim();
}

export function linesOf(text: string): string[] {
  const trimmed = printable(text).trimEnd();
  return trimmed === "" ? [] : trimmed.split("\n");
}

/** `JSON.stringify` leaves C1 controls as they are, and some terminals obey them. */
export function printableJson(value: unknown): string {
  return revealed(JSON.stringify(value));
}
