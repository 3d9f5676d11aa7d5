/** A Markdown file that may start with fields between two lines of `---`. */
interface Divided {
  /** From the first `---`, so that lines keep their numbers. Empty if there is no front matter. */
  head: string[];
  body: string;
}

/** Editors and macOS leave hidden files beside the real ones. */
export function isPromptFile(name: string): boolean {
  return /^(?!\.|readme\.md$).+\.md$/i.test(name);
}

export function splitFrontMatter(text: string): Divided {
  const lines = text.trimStart().split("\n");
  const isFence = (line: string): boolean => line.trimEnd() === "---";
  const end = lines.findIndex((line, index) => index > 0 && isFence(line));
  if (!isFence(lines[0] ?? "") || end < 0) return { head: [], body: text.trim() };
  const body = lines.slice(end + 1).join("\n");
  return { head: lines.slice(0, end), body: body.trim() };
}
