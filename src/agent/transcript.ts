import type { Entry, History } from "../model/history.ts";
import { clip, paragraphs, tail } from "../text.ts";

const ENTRY_CHARACTERS = { user: 20_000, assistant: 4000, tool: 2000 };

/**
 * A conversation as plain text of about `most` characters: its start, and as much of its end as
 * fits.
 */
export function transcriptOf(history: History, most: number): string {
  const [first, ...rest] = history;
  const start = first?.role === "user" ? ends(first.text, Math.floor(most / 3)) : "";
  const kept: string[] = [];
  let room = most - start.length;
  for (const entry of rest.toReversed()) {
    const text = ends(
      wordEntry(entry),
      Math.min(ENTRY_CHARACTERS[entry.role], Math.floor(most / 3)),
    );
    room -= text.length;
    if (room < 0) break;
    kept.push(text);
  }
  const gap = kept.length < rest.length && `[${rest.length - kept.length} entries are left out.]`;
  return paragraphs(start, gap, kept.reverse().join("\n\n"));
}

function wordEntry(entry: Entry): string {
  if (entry.role !== "assistant")
    return `[${entry.role === "user" ? "Told" : "Result"}] ${entry.text}`;
  const parts = entry.parts.map((part) => {
    if (part.type === "call") return `[Called ${part.name}] ${clip(part.input, 1500)}`;
    return part.type === "text" ? `[Said] ${part.text}` : "";
  });
  return parts.filter(Boolean).join("\n");
}

function ends(text: string, most: number): string {
  return text.length <= most ? text : `${clip(text, most / 2)}\n${tail(text, most / 2)}`;
}
