/** The start of `text`, with a mark if there was more. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${wellFormed(text.slice(0, length))}… [cut]`;
}

/** The end of `text`, with a mark if there was more. */
export function tail(text: string, length: number): string {
  return text.length <= length ? text : `[cut] …${wellFormed(text.slice(-length))}`;
}

/** The start and the end of `text`, with marks if there was more. */
export function ends(text: string, length: number): string {
  return text.length <= length ? text : `${clip(text, length / 2)}\n${tail(text, length / 2)}`;
}

export function firstLine(text: string, length = 100): string {
  const line =
    text
      .trimStart()
      .slice(0, length + 1)
      .split(/[\r\n]/, 1)[0] ?? "";
  const plain = line.replace(/\p{Cc}/gu, " ").trimEnd();
  return plain.length <= length ? plain : `${wellFormed(plain.slice(0, length - 1))}…`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** The first few, and how many more there are. */
export function someOf(items: readonly string[], most = 10): string {
  const more = items.length > most ? ` and ${items.length - most} more` : "";
  return items.slice(0, most).join(", ") + more;
}

export function bullets(items: readonly string[]): string {
  return items.map((item) => `- ${item}`).join("\n");
}

/** A Markdown code block that nothing in `text` can close. */
export function fenced(text: string): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${text.replace(/\n$/, "")}\n${fence}`;
}

/** Joins those that are not empty. */
export function paragraphs(...parts: readonly (string | false | null | undefined)[]): string {
  return parts.filter((part) => part && part.trim() !== "").join("\n\n");
}

/** A cut can split a surrogate pair, and providers reject the half. */
function wellFormed(text: string): string {
  return text.replace(/\p{Cs}/gu, "");
}
