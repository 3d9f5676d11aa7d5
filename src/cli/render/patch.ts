import { revealed } from "../../printable.ts";
import type { Page, Tone } from "../terminal/style.ts";

const TONES: Record<string, Tone> = { "+": "green", "-": "red", "@": "cyan" };

/** A patch for a terminal: coloured, and with its control characters spelled out. */
export function renderPatch(patch: string, { style }: Page): string[] {
  let isHeader = false;
  return revealed(patch.replaceAll("\r\n", "\n").replace(/\n$/, ""))
    .split("\n")
    .map((line) => {
      isHeader = line.startsWith("diff ") || (isHeader && !line.startsWith("@@"));
      return style[isHeader ? "bold" : (TONES[line.charAt(0)] ?? "plain")](line);
    });
}

/** What `git diff --stat` printed, with its bars coloured. */
export function renderStat(text: string, { style, isTerminal }: Page): string[] {
  if (text === "") return isTerminal ? ["No changes."] : [];
  const coloured = (_: string, added: string, removed: string): string =>
    style.green(added) + style.red(removed);
  return revealed(text.trimEnd())
    .split("\n")
    .map((line) => line.replace(/(?<=\d )(\+*)(-*)$/, coloured));
}
