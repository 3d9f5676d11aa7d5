import { isUtf8 } from "node:buffer";
import { type FileHandle, open } from "node:fs/promises";
import { StringDecoder } from "node:string_decoder";
import { z } from "zod";
import type { ToolResult } from "../../model/history.ts";
import { judgeImage, MAX_IMAGE_MB, startsAsImage } from "../images.ts";
import { decode, encodingOf, hasUtf16Mark, MAX_WHOLE_BYTES, shown } from "./file-text.ts";
import { existingFile } from "./regular-file.ts";
import { workspaceTool } from "./tool.ts";

const DEFAULT_LINES = 2000;
const MAX_TEXT_BYTES = 50_000;
const SNIFFED_BYTES = 8000;
const LF = 0x0a;
const NOT_UTF8 = "[The file is not UTF-8: each � stands for other bytes. Change it with edit.]\n";

/** Gives up to `length` bytes of a text, from `position`. */
type Source = (position: number, length: number) => Promise<Buffer>;

export const read = workspaceTool({
  name: "read",
  description:
    `Read a text file (at most 50 kB a call), or see a PNG, JPEG, GIF or WebP image of up to ` +
    `${MAX_IMAGE_MB} MB. Paths are relative to the workspace.`,
  input: z.object({
    path: z.string(),
    offset: z.int().min(0).optional().describe("First line, from 1"),
    limit: z.int().min(1).optional().describe(`Lines, default ${DEFAULT_LINES}`),
  }),
  readsOnly: true,
  describe: ({ path, offset }) => `read ${path}${offset ? ` from line ${offset}` : ""}`,

  async run({ path, offset, limit = DEFAULT_LINES }, { shell, signal }) {
    const real = await shell.locate(path, "read");
    const { size } = await existingFile(real);
    const file = await open(real);
    try {
      const start = await bytesAt(file, 0, SNIFFED_BYTES);
      if (start.length === 0) return { text: "[The file is empty.]" };
      if (startsAsImage(start)) return await imageOf(file, size);
      const isUtf16 = hasUtf16Mark(start) && size <= MAX_WHOLE_BYTES;
      const source: Source = isUtf16 ? await asUtf8(file) : (...range) => bytesAt(file, ...range);
      if ((isUtf16 ? await source(0, SNIFFED_BYTES) : start).includes(0)) {
        throw new Error(
          `${path} is binary, or UTF-16 that is too large or has no byte-order mark. ` +
            "Use bash: file, xxd or iconv.",
        );
      }
      const first = offset || 1;
      const position = await positionOfLine(source, first, signal);
      return { text: pageOf(await source(position, MAX_TEXT_BYTES + 1), first, limit) };
    } finally {
      await file.close();
    }
  },
});

async function imageOf(file: FileHandle, size: number): Promise<ToolResult> {
  const verdict = judgeImage(await bytesAt(file, 0, Math.min(size, MAX_IMAGE_MB * 1e6)), size);
  if ("fault" in verdict)
    throw new Error(
      `${verdict.fault} Make a copy that is whole and within the limits, and read that.`,
    );
  return { text: `[${verdict.image.mediaType}, ${size} bytes]`, image: verdict.image };
}

async function bytesAt(file: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}

async function asUtf8(file: FileHandle): Promise<Source> {
  const stored = await file.readFile();
  const bytes = Buffer.from(decode(stored, encodingOf(stored)));
  return async (position, length) => bytes.subarray(position, position + length);
}

async function positionOfLine(source: Source, line: number, signal: AbortSignal): Promise<number> {
  if (line === 1) return 0;
  let lines = 0;
  let atLineStart = true;
  for (let position = 0; ; ) {
    signal.throwIfAborted();
    const chunk = await source(position, 1 << 18);
    if (chunk.length === 0) throw new Error(`offset ${line} is past the last line, ${lines}.`);
    for (let at = 0; at < chunk.length; ) {
      if (atLineStart && ++lines === line) return position + at;
      const lineEnd = chunk.indexOf(LF, at);
      atLineStart = lineEnd >= 0;
      at = atLineStart ? lineEnd + 1 : chunk.length;
    }
    position += chunk.length;
  }
}

/** The whole lines that fit. `bytes` starts at line `first`, and runs past the limit if it can. */
function pageOf(bytes: Buffer, first: number, limit: number): string {
  let end = 0;
  let lines = 0;
  for (; lines < limit && end < bytes.length; lines++) {
    const next = bytes.indexOf(LF, end) + 1 || bytes.length;
    if (next > MAX_TEXT_BYTES) break;
    end = next;
  }
  if (lines === 0) {
    const start = shown(new StringDecoder().write(bytes.subarray(0, MAX_TEXT_BYTES)));
    return (
      `${start}\n[Line ${first} is cut at 50 kB. See its rest with bash (sed, cut -b), ` +
      `and any later lines with offset ${first + 1}.]`
    );
  }
  const page = bytes.subarray(0, end);
  const text = (isUtf8(page) ? "" : NOT_UTF8) + shown(page.toString());
  if (end === bytes.length) return text;
  const next = first + lines;
  return `${text}[Lines ${first} to ${next - 1}. Read on with offset ${next}.]`;
}
