// How a file's bytes become the text that an agent is shown, and how its text becomes bytes again.
import { isUtf8 } from "node:buffer";

/** For what must hold a whole file in memory. */
export const MAX_WHOLE_BYTES = 16_000_000;

/**
 * Only a byte-order mark makes a file UTF-16. `unknown` is any other that is not UTF-8: it is read
 * as a character for each byte, which keeps its bytes and says nothing of what they mean.
 */
type Encoding = "UTF-8" | "UTF-16LE" | "UTF-16BE" | "unknown";

const MARK = "\uFEFF";
const UTF16_MARKS: Record<string, Encoding> = { fffe: "UTF-16LE", feff: "UTF-16BE" };

export function hasUtf16Mark(start: Buffer): boolean {
  return start.toString("hex", 0, 2) in UTF16_MARKS;
}

export function encodingOf(bytes: Buffer): Encoding {
  const marked = bytes.length % 2 === 0 ? UTF16_MARKS[bytes.toString("hex", 0, 2)] : undefined;
  return marked ?? (isUtf8(bytes) ? "UTF-8" : "unknown");
}

/** A byte-order mark stays in the text, so `encode` gives the same bytes back. */
export function decode(bytes: Buffer, encoding: Encoding): string {
  if (encoding === "UTF-16BE") return Buffer.from(bytes).swap16().toString("utf16le");
  return bytes.toString(NODE_NAMES[encoding]);
}

export function encode(text: string, encoding: Encoding): Buffer {
  if (encoding === "UTF-16BE") return Buffer.from(text, "utf16le").swap16();
  return Buffer.from(text, NODE_NAMES[encoding]);
}

const NODE_NAMES = { "UTF-8": "utf8", "UTF-16LE": "utf16le", unknown: "latin1" } as const;

/** Drops what the tools put back by themselves: a byte-order mark, and the CR of a CRLF. */
export function shown(text: string): string {
  return text.replace(/^\uFEFF|\r(?=\n)/g, "").replaceAll("\0", "␀");
}

/** What `shown` leaves out of a file. */
export interface Form {
  encoding: Encoding;
  hasMark: boolean;
  hasCrlf: boolean;
}

export const PLAIN: Form = { encoding: "UTF-8", hasMark: false, hasCrlf: false };

/** The form in which what an agent is shown gives these bytes again, or why there is none. */
export function formOf(bytes: Buffer): Form | { fault: string } {
  const encoding = encodingOf(bytes);
  if (encoding === "unknown") return { fault: "is not UTF-8, and does not name its encoding" };
  const text = decode(bytes, encoding);
  if (/[\0\p{Cs}]/u.test(text)) return { fault: "holds bytes that are not text" };
  const form = { encoding, hasMark: text.startsWith(MARK), hasCrlf: text.includes("\r\n") };
  return inForm(shown(text), form).equals(bytes) ? form : { fault: "mixes kinds of line end" };
}

export function inForm(text: string, { encoding, hasMark, hasCrlf }: Form): Buffer {
  const lines = hasCrlf ? text.replace(/\r?\n/g, "\r\n") : text;
  return encode(hasMark && !lines.startsWith(MARK) ? MARK + lines : lines, encoding);
}
