// What a person gives to attach is read and judged here, before anything is stored.

import { createReadStream } from "node:fs";
import { realpath, stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import * as z from "zod";
import { judgeImage, MAX_IMAGE_MB, startsAsImage } from "../agent/images.ts";
import { codeOf, MusterError, messageOf } from "../errors.ts";
import type { NewAttachment } from "../rules/attachments.ts";
import { requireFewEnough, requireRoom } from "../rules/attachments.ts";
import { decodeUserText, wordSize } from "../settings/user-file.ts";
import { TEXT } from "../store/records/attachment.ts";
import type { Attachable } from "../views/api.ts";
import type { Context } from "./context.ts";

const MAX_TEXT_BYTES = 1024 * 1024;
/** At 3 bytes a character, that is within the 255 that a file's name may have. */
const NAME_CHARACTERS = 80;

const ACCEPTED =
  `You can attach UTF-8 text of up to ${wordSize(MAX_TEXT_BYTES)}, ` +
  `or a PNG, JPEG, GIF or WebP image of up to ${MAX_IMAGE_MB} MB.`;

export const attachables: z.ZodType<Attachable[]> = z
  .array(
    z.union([z.string(), z.object({ name: z.string(), bytes: z.instanceof(Uint8Array) })], {
      error: "Give a path, or { name, bytes }.",
    }),
  )
  .default([]);

/** Rejects with an input error about the first that cannot be attached. */
export async function readAttachments(
  given: readonly Attachable[],
  cwd: string,
): Promise<NewAttachment[]> {
  requireFewEnough(given.length);
  const files: NewAttachment[] = [];
  for (const each of given) files.push(await readAttachment(each, cwd));
  requireRoom(files.map(({ bytes }) => bytes.length));
  return files;
}

/** An MCP client may itself be kept out of the person's other files, so its paths are too. */
export async function attachablesOfClient(
  context: Context,
  given: readonly (string | { name: string; base64: string })[],
): Promise<Attachable[]> {
  requireFewEnough(given.length);
  const inside = join(await realpath(await context.checkout()), "/");
  for (const path of given.filter((each) => typeof each === "string")) {
    const whole = resolve(context.cwd, path);
    if ((await realpath(whole).catch(() => whole)).startsWith(inside)) continue;
    const text = `Cannot attach ${JSON.stringify(path)}, which is outside the checkout. Give its name and base64.`;
    throw new MusterError("input", text);
  }
  return given.map((each) =>
    typeof each === "string"
      ? each
      : { name: each.name, bytes: Buffer.from(each.base64, "base64") },
  );
}

async function readAttachment(given: Attachable, cwd: string): Promise<NewAttachment> {
  const name = typeof given === "string" ? given : given.name;
  try {
    const content =
      typeof given === "string"
        ? await startOf(resolve(cwd, given))
        : { bytes: Buffer.from(given.bytes), size: given.bytes.length };
    return { name: plainName(name), ...judge(content) };
  } catch (cause) {
    const why = codeOf(cause) === "ENOENT" ? "There is no such file." : messageOf(cause);
    const text = `Cannot attach ${JSON.stringify(name)}. ${why.replace(/\.?$/, ".")} ${ACCEPTED}`;
    throw new MusterError("input", text, { cause });
  }
}

/** Throws unless the bytes are an image that a model may be shown. */
export function imageAttachment(name: string, bytes: Buffer): NewAttachment {
  const verdict = judgeImage(bytes);
  if ("fault" in verdict) throw new MusterError("input", verdict.fault);
  return { name: plainName(name), mediaType: verdict.image.mediaType, bytes };
}

/** Of a file past every limit, `bytes` is only the start. */
interface Content {
  bytes: Buffer;
  size: number;
}

async function startOf(path: string): Promise<Content> {
  const stats = await stat(path);
  if (stats.isDirectory()) throw new Error("It is a folder.");
  if (!stats.isFile()) throw new Error("It is a pipe or a device. Save its output to a file.");
  const bytes = await buffer(createReadStream(path, { end: MAX_IMAGE_MB * 1e6 }));
  return { bytes, size: Math.max(stats.size, bytes.length) };
}

function judge({ bytes, size }: Content): Omit<NewAttachment, "name"> {
  if (startsAsImage(bytes)) {
    const verdict = judgeImage(bytes, size);
    if ("fault" in verdict) throw new Error(verdict.fault);
    return { mediaType: verdict.image.mediaType, bytes };
  }
  // A PDF can be all ASCII.
  if (bytes.toString("latin1", 0, 5) === "%PDF-") throw new Error("It is a PDF.");
  if (size > MAX_TEXT_BYTES) throw new Error(`It has ${size} bytes.`);
  const text = decodeUserText(bytes, "It is not a known kind of image, and");
  return { mediaType: TEXT, bytes: Buffer.from(text.replace(/\r\n?/g, "\n")) };
}

function plainName(path: string): string {
  const end = basename(path).normalize().slice(-NAME_CHARACTERS);
  return end.replace(/[^\p{L}\p{M}\p{N}._-]+/gu, "_") || "file";
}
